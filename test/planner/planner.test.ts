import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { type Lab, openLab, sh } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';
import { fingerprint, git, writeFiles } from '../support/repo.ts';

const files = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'package-lock.json': '{}',
  'src/app.js': 'export const routes = [];\n',
};
const task = (id: string, more: object = {}) => ({
  id,
  role: null,
  agent: 'coder',
  depends_on: [],
  prompt: `Do ${id}.`,
  run: null,
  approval: null,
  for_each: null,
  when: null,
  verify: null,
  review: null,
  best_of: null,
  ...more,
});
const answer = (tasks: unknown[], more: object = {}) => ({
  name: 'Add rate limiting',
  notes: null,
  setup: null,
  max_tokens: 6_000_000,
  tasks,
  ...more,
});
const FILE = '.fanfold/add-rate-limiting.yaml';

/** Drafts with the shell agent, which answers with exactly this. */
function draft(lab: Lab, said: unknown, ...args: string[]) {
  const file = lab.write('answer.txt', typeof said === 'string' ? said : JSON.stringify(said));
  return lab.fanfold('plan', `Limit requests.\nSH cat ${file}`, '--agent', 'sh', ...args);
}

test.for(['claude', 'codex'])('the real %s drafts a plan, and nothing of it runs', async (agent) => {
  await using lab = await openLab({ files, real: true });
  const before = fingerprint(lab.repo);
  const check = `touch ${lab.path('ran')}`;
  const planned = answer([
    task('api', { role: 'Middleware', prompt: 'Add the limiter.\n\nOwn only src/limit.js.' }),
    task('docs'),
    task('check', { agent: null, prompt: null, run: check, depends_on: ['api', 'docs'] }),
  ]);
  const goal = script([{ run: 'echo changed > src/app.js' }, { say: planned }], 'Limit {{args.request}} a minute.');
  const { code, json } = await lab.fanfold('plan', goal, '--agent', agent, '--json');

  expect(json).toMatchObject({ file: join(lab.repo, FILE), repairs: [], problems: [], error: null });
  expect(code).toBe(0);
  expect(json.waves).toEqual([['api', 'docs'], ['check']]);
  expect(json.commands).toEqual([
    { purpose: 'setup', command: 'npm ci', from: 'project' },
    { purpose: 'check', command: check, from: 'model' },
  ]);
  expect(lab.read(FILE)).toContain(`
version: 1
name: Add rate limiting
budget:
  max_tokens: 6M # cached tokens count too, and a real task reads millions
setup: npm ci # prepares each clone; what it writes is in no patch
context_limit: 20000

tasks:
  - id: api
    role: Middleware
    agent: coder
    prompt: |-
      Add the limiter.

      Own only src/limit.js.

  - id: docs
`);
  expect(fingerprint(lab.repo, { skip: ['.fanfold'] })).toEqual(before);
  expect(readdirSync(join(lab.repo, '.fanfold'))).toEqual(['add-rate-limiting.yaml']);
  expect(existsSync(lab.path('ran'))).toBe(false);

  const { body } = lab.requests().find(({ step }) => step.say)!;
  const native =
    body.text?.format.schema ?? body.tools.find(({ name }: any) => name === 'StructuredOutput').input_schema;
  expect(native.required).toContain('tasks');
  for (const words of ['Limit {{args.request}} a minute.', '`npm test`', '- reviewer: read-only', 'at most 12']) {
    expect(JSON.stringify(body)).toContain(words);
  }
  expect(json.spend).toMatchObject({ input_tokens: 2000, output_tokens: 100 });
  expect(await lab.status()).toMatchObject({ run_id: json.run_id, status: 'completed', spend: json.spend });
});

test.for(['claude', 'codex'])('a sloppy answer of the real %s is repaired with no further call', async (agent) => {
  await using lab = await openLab({ files, real: true });
  const sloppy = {
    agents: [
      { id: 'api', role: 'API', task: 'First.', depends_on: ['ghost', 'api', 'extra'], isolation: 'none' },
      { role: 'no id' },
      { id: 'api', task: 'Second.' },
      { id: 'write docs', agent: 'poet', task: 'Document it.', depends_on: 'api' },
      { id: 'extra', task: 'Too many.' },
    ],
  };
  // Claude Code asks once more by itself when it gets prose.
  const say = `Here you go:\n\`\`\`json\n${JSON.stringify(sloppy)}\n\`\`\`\nGood luck!`;
  const { code, json } = await lab.fanfold(
    'plan',
    script([{ say, repeat: 2 }]),
    '--agent',
    agent,
    '--max-tasks',
    '2',
    '--json',
  );
  expect(json.repairs).toEqual([
    'Read the plan out of the text around it.',
    'Dropped entry 2: it has no string id.',
    'Dropped entry 3: "api" is a duplicate id.',
    'Cut the plan at the limit of 2 tasks. Dropped: extra.',
    'Dropped the dependency of "api" on the unknown task "ghost".',
    'Dropped the dependency of "api" on itself.',
    'Dropped the dependency of "api" on the cut task "extra".',
    'Dropped the key "isolation" from task "api".',
    'Gave "write docs" to coder: there is no agent "poet".',
    'Renamed "write docs", which cannot be an id, to "write-docs".',
    'Added no check at the end: the plan is at its limit of tasks. `npm test` would be one.',
  ]);
  expect([code, json.problems]).toEqual([0, []]);
  expect(parse(lab.read(json.file.slice(lab.repo.length))).tasks).toEqual([
    { id: 'api', role: 'API', agent: 'coder', prompt: 'First.' },
    { id: 'write-docs', agent: 'coder', depends_on: ['api'], prompt: 'Document it.' },
  ]);
  expect(lab.events().filter(({ type }) => type === 'attempt.launched')).toHaveLength(1);
});

test('a cycle is reported with the stuck ids, and the draft is kept to mend', async () => {
  await using lab = await openLab({ files });
  const cyclic = answer([
    task('a', { depends_on: ['b'] }),
    task('b', { depends_on: ['a'] }),
    task('c', { depends_on: ['b'] }),
  ]);
  const { code, stdout } = await draft(lab, cyclic);
  expect(stdout).toMatch(
    /add-rate-limiting\.yaml:\d+: error: The plan has circular dependencies: a → b → a\. Stuck: a, b, c\./,
  );
  expect(stdout).toContain(`It cannot run yet. Mend it, then: fanfold run ${FILE}`);
  expect(code).toBe(1);
  writeFiles(lab.repo, { [FILE]: lab.read(FILE).replace('    depends_on: [b]\n', '') });
  expect((await lab.fanfold('validate', FILE)).code).toBe(0);
});

test('an answer with no JSON fails after two format-only repairs, and writes nothing', async () => {
  await using lab = await openLab({ files });
  const { code, json, stderr } = await draft(lab, 'I would start with the routes.', '--json');
  expect([code, json.file, json.error.code]).toEqual([1, null, 'schema']);
  expect(stderr).toContain('held no plan');
  expect(stderr).toContain(`fanfold logs ${json.run_id} plan`);
  expect(lab.launches()).toHaveLength(3);
  expect(git(lab.repo, 'status', '--porcelain')).toBe('');
});

test('a question of the planner waits for a person, and the answer brings the plan', async () => {
  await using lab = await openLab({ files });
  const file = lab.write('answer.txt', JSON.stringify(answer([task('a')])));
  const goal = `Limit.\nSH case $prompt in *"By "key*) cat ${file} ;; *) echo 'BLOCKED: Per key or by address?' ;; esac`;
  const asked = await lab.fanfold('plan', goal, '--agent', 'sh');
  expect([asked.code, git(lab.repo, 'status', '--porcelain')]).toEqual([3, '']);
  expect(asked.stdout).toMatch(/^The planner asks: Per key or by address\?\nTo answer: fanfold revise \w{8} plan/);
  expect((await lab.fanfold('revise', 'last', 'plan', 'By key.', '--json')).json.file).toBe(join(lab.repo, FILE));
});

test('a budget that cannot cover the call starts nothing, and resume with more writes the plan once', async () => {
  await using lab = await openLab({ files });
  const out = join(lab.repo, 'plans/limit.json');
  const refused = await draft(
    lab,
    answer([task('a')], { max_tokens: 900 }),
    '--max-tokens',
    '999',
    '--out',
    out,
    '--json',
  );
  expect([refused.code, refused.json.error.code, lab.launches()]).toEqual([1, 'budget', []]);
  expect(git(lab.repo, 'status', '--porcelain')).toBe('');

  const { json } = await lab.resume('--max-tokens', '1M');
  expect(json.file).toBe(out);
  expect(json.repairs).toEqual([
    'Added "check", which runs `npm test` at the end.',
    'Set the budget to 3M tokens: 900 is too little for these tasks.',
  ]);
  expect(JSON.parse(lab.read('plans/limit.json')).tasks[1]).toEqual({
    id: 'check',
    depends_on: ['a'],
    run: 'npm test',
  });
  expect((await lab.resume()).json.file).toBe(out);
  expect(lab.launches()).toHaveLength(1);
});

test('Ctrl-C ends the agent and writes nothing, and resume goes on', async () => {
  await using lab = await openLab({ files });
  const file = lab.write('answer.txt', JSON.stringify(answer([task('a')])));
  const { child, ended } = lab.start(['plan', `Limit.\nSH mark began; await go; cat ${file}`, '--agent', 'sh']);
  await lab.awaitMark('began');
  child.kill('SIGINT');
  const { code, stderr } = await ended;
  expect([code, lab.strays(), git(lab.repo, 'status', '--porcelain')]).toEqual([130, [], '']);
  expect(stderr).toMatch(/To go on: fanfold resume \w{8}/);
  lab.mark('go');
  expect((await lab.resume()).json.file).toBe(join(lab.repo, FILE));
});

test('no file is replaced, bad input costs nothing, and `diff last` passes over the planner', async () => {
  await using lab = await openLab({ files: { ...files, [FILE]: 'mine' } });
  const refusals: [string[], string][] = [
    [['goal', '--out', FILE], 'exists already'],
    [['goal', '--out', 'package.json/plan.yaml'], 'cannot be written'],
    [['goal', '--agent', 'poet'], 'Known agents: coder'],
    [['  '], 'The goal is empty'],
  ];
  for (const [args, words] of refusals) {
    expect(await lab.fanfold('plan', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  }
  expect(lab.events()).toEqual([]);

  const worked = await lab.run([sh('edit', 'echo new > new.txt')]);
  const { stdout } = await draft(lab, answer([task('a'), task('b', { prompt: null, run: 'make \u001b[2Kall' })]));
  expect(stdout).toContain('b (written by the model): make \\u{1b}[2Kall');
  expect(stdout).not.toContain('\u001b');
  expect(stdout).toContain('Wrote .fanfold/add-rate-limiting-2.yaml.');
  expect(lab.read(FILE)).toBe('mine');
  expect((await lab.fanfold('diff', 'last', '--json')).json.run_id).toBe(worked.json.run_id);
});

test('a draft keeps its checks, lists and approvals, shows each verify, and budgets for every item', async () => {
  await using lab = await openLab();
  const planned = answer(
    [
      task('ask', { agent: null, prompt: null, approval: 'Go on?', review: true }),
      task('each', { depends_on: ['ask'], for_each: ['a', 'b'], verify: 'make {{item}}', review: true, best_of: 1 }),
      task('hard', { depends_on: ['each'], when: '{{each.patch}}', best_of: 3, review: false, for_each: [] }),
    ],
    { max_tokens: 1 },
  );
  const { json } = await draft(lab, planned, '--json');
  expect([json.problems, json.commands]).toEqual([
    [],
    [{ purpose: 'verify of each', command: 'make {{item}}', from: 'model' }],
  ]);
  expect(json.repairs).toEqual(['Dropped the key "review" from task "ask".', expect.stringContaining('21M tokens')]);
  const common = (id: string, after: string) => ({ id, agent: 'coder', depends_on: [after], prompt: `Do ${id}.` });
  expect(parse(lab.read(FILE)).tasks).toEqual([
    { id: 'ask', approval: 'Go on?' },
    { ...common('each', 'ask'), for_each: ['a', 'b'], verify: 'make {{item}}', retries: 2, review: true },
    { ...common('hard', 'each'), when: '{{each.patch}}', best_of: 3 },
  ]);
});
