import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { type Lab, openLab, sh, statusesOf } from '../support/lab.ts';
import { launcher } from '../support/launcher.ts';
import { PNG } from '../support/png.ts';
import { script } from '../support/real-agents.ts';
import { fingerprint, writeFiles } from '../support/repo.ts';

const doing = (lab: Lab, ...args: string[]) => lab.fanfold('do', '--agent', 'sh', '--json', ...args);

test('prompts run in order under a stated budget, write nothing, and can be saved as a plan that asks the same', async () => {
  await using lab = await openLab();
  const before = fingerprint(lab.repo);
  const literal = 'Fix the typo\nSH echo one > one.txt\nKeep {{args.x}} and {{item}} as they are.';
  const prompts = [literal, '-', 'Fix the typo\nSH echo three > three.txt'];
  const args = ['do', ...prompts, '--agent', 'sh', '--concurrency', '1', '--json'];
  const { json, code, stderr } = await lab.start(args, { input: '\uFEFFÜbersetze 東京\r\nSH echo two > two.txt\r\n' })
    .ended;
  expect(code).toBe(0);
  expect(json).toMatchObject({
    name: 'Fix the typo (+2 more)',
    status: 'completed',
    budget: { max_tokens: 30_000_000 },
  });
  expect(stderr).toContain('It may spend 30M tokens');
  expect(lab.launches()).toEqual(['fix-typo', 'übersetze-東京', 'fix-typo-2']);
  expect(json.tasks.map((task: any) => task.receipt.patch.files)).toEqual([['one.txt'], ['two.txt'], ['three.txt']]);
  expect(lab.promptOf('fix-typo')).toBe(literal);
  expect(fingerprint(lab.repo)).toEqual(before);

  const { file } = (await lab.fanfold('save', 'last', '--json')).json;
  expect(file).toBe(`${lab.repo}/.fanfold/fix-the-typo-2-more.yaml`);
  writeFileSync(lab.path('prompts', 'fix-typo'), '');
  expect(statusesOf((await lab.fanfold('run', file, '--json')).json)).toEqual(statusesOf(json));
  expect(lab.promptOf('fix-typo')).toBe(literal);
});

test("prompts and scripts start from the project's defaults, and the prompt's own agent mends the whole", async () => {
  const defaults = {
    setup: 'echo made > made.tmp',
    verify: 'test -e made.tmp && test -e mended',
    budget: { max_tokens: '2M' },
  };
  await using lab = await openLab({
    files: { '.flow.yaml': JSON.stringify({ fanfold: defaults }), '.gitignore': '*.tmp\n' },
  });
  const line =
    'echo "$FANFOLD_TASK" >> "$LAB/launches"; if [ "$FANFOLD_TASK" = mend ]; then echo y > mended; else cp made.tmp work; fi; echo Done.';
  lab.configure({ agents: { sh: { cmd_template: ['sh', '-c', line] } } });
  const { json } = await doing(lab, 'Work');
  expect(json).toMatchObject({ status: 'completed', budget: { max_tokens: 2_000_000 }, verify: { passed: true } });
  expect(lab.launches()).toEqual(['work', 'mend']);

  const file = lab.write(
    'flow.mjs',
    "export default (wf) => wf.code('Work', { agent: 'sh', isolation: 'worktree' }).then(() => 'played');",
  );
  const played = (await lab.fanfold('run', file, '--json', '--max-usd', '3')).json;
  expect(played).toMatchObject({
    status: 'failed',
    result: 'played',
    budget: { max_tokens: 2_000_000, max_usd: 3 },
    verify: { passed: false },
  });
});

test('bad input is refused before anything runs, and text from stdin is kept', async () => {
  await using lab = await openLab();
  const text = lab.write('notes.png', 'no image');
  const image = lab.path('shot.png');
  writeFileSync(image, Buffer.from(PNG, 'base64'));
  const cases: [string[], string][] = [
    [['do', ' \n'], 'The prompt is empty'],
    [['do', 'fix', 'the', 'typo'], "fanfold do 'fix the typo'"],
    [['do', 'Reject', 'a', 'cart'], '3 tasks of one word each'],
    [['do', 'fix', 'login'], '2 tasks of one word each'],
    [['do', 'Lösche', 'alle', 'alten', 'Dateien'], '4 tasks of one word each'],
    [['do', 'Work', '--image', 'gone.png'], 'There is no image gone.png'],
    [['do', 'Work', '--image', text], 'is not a PNG'],
    [['do', 'Work', '--agent', 'sh', '--image', image], 'takes no images'],
    [['run', lab.write('workflow.py', 'def run(wf):\n  pass\n')], 'scripts are TypeScript or JavaScript'],
    [['run', lab.plan([sh('a', 'true')]), '--approve', 'a'], 'The plan has no approval "a"'],
  ];
  for (const [args, words] of cases)
    expect(await lab.fanfold(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  const { stderr, code } = await lab.start(['do', '-', '--agent', 'codre'], { input: 'A long prompt.' }).ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining('Did you mean "coder"?')]);
  expect(readFileSync(/kept in (.*)\.\n/.exec(stderr)![1], 'utf8')).toBe('A long prompt.');
  expect(lab.query('SELECT id FROM runs')).toEqual([]);
});

test.for(['claude', 'codex'])(
  'the real %s gets an image once, and its session goes on in a follow-up',
  async (agent) => {
    await using lab = await openLab({ real: true });
    const image = lab.path('a, b.png');
    writeFileSync(image, Buffer.from(PNG, 'base64'));
    const steps = [{ run: 'echo first > f.txt' }, { say: 'The secret is plum.' }];
    const first = (await lab.fanfold('do', script(steps), '--agent', agent, '--image', image, '--json')).json;
    expect(first.status).toBe('completed');
    const imagesSent = () => JSON.stringify(lab.requests().at(-1)!.body).match(/"type":"(input_)?image"/g)?.length;
    expect(imagesSent()).toBe(1);

    const next = script([{ run: 'echo second >> f.txt' }, { say: 'More.' }], 'Add a line.');
    const second = (await lab.fanfold('followup', 'last', next, '--image', image, '--json')).json;
    expect(second).toMatchObject({
      status: 'completed',
      follows: first.run_id,
      spend: { input_tokens: 2000, output_tokens: 100 },
    });
    expect(second.tasks[0].receipt.session_id).toBe(first.tasks[0].receipt.session_id);
    expect(JSON.stringify(lab.requests().at(-1)!.body)).toContain('The secret is plum.');
    expect(imagesSent()).toBe(2);
    expect(lab.patchOf(second, 'add-line')).toContain('+first\n+second\n');
  },
);

test('--plan shows the graph and waits, and with --yes runs it within what the planner has left', async () => {
  await using lab = await openLab();
  const tasks = [
    { id: 'api', agent: 'coder', depends_on: [], prompt: 'SH echo a > a.txt' },
    { id: 'docs', agent: 'coder', depends_on: ['api'], prompt: 'SH cp a.txt b.txt' },
  ];
  const answer = lab.write('answer.json', JSON.stringify({ name: 'Two steps', tasks }));
  lab.configure({ agents: { planner: { harness: 'generic', bin: undefined, cmd_template: ['cat', answer] } } });
  const before = fingerprint(lab.repo);
  const asked = await doing(lab, 'Do both', '--plan', '--verify', 'test -e b.txt');
  expect(asked.code).toBe(3);
  expect(asked.stderr).toMatch(/1\. +api +sh.*2\. +docs +sh.*after api.*test -e b\.txt.*None of it has run/s);
  expect(parse(readFileSync(asked.json.file, 'utf8'))).toMatchObject({ verify: 'test -e b.txt', retries: 2 });
  // A goal that is typed at the terminal, and ended with Ctrl-D, leaves it open for the question.
  const command = `'${process.execPath}' '${launcher}' do - --plan --agent sh`;
  const terminal = spawn('script', ['-qec', command, '/dev/null'], {
    cwd: lab.repo,
    env: { ...lab.env, TERM: 'xterm' },
  });
  using _ended = { [Symbol.dispose]: () => void terminal.kill('SIGKILL') };
  const closed = once(terminal, 'close');
  let screen = '';
  terminal.stdout.on('data', (chunk) => (screen += chunk));
  await expect.poll(() => screen).toContain('Ctrl-D');
  terminal.stdin.write('Do both\n\x04');
  await expect.poll(() => screen).toContain('Run it?');
  terminal.stdin.write('n\n');
  expect([(await closed)[0], screen]).toEqual([0, expect.stringContaining('None of it has run')]);
  expect(lab.launches()).toEqual([]);

  const { json } = await doing(lab, 'Do both', '--plan', '--yes', '--max-tokens', '1M');
  expect(statusesOf(json)).toEqual({ api: 'done', docs: 'done' });
  expect(json.budget.max_tokens).toBe(1e6 - asked.json.spend.input_tokens - asked.json.spend.output_tokens);
  expect(fingerprint(lab.repo)).toEqual(before);
});

test('an approval is answered in advance, and the Markdown summary keeps what was written inert', async () => {
  await using lab = await openLab();
  const hostile = '```\n@octocat closes #1 ![x](http://127.0.0.1/x) </details>';
  writeFiles(lab.repo, { said: hostile });
  const tasks = [
    sh('work', 'echo w > "a|b\\`@x.txt"; cat said', { verify: 'true' }),
    { id: 'gate', approval: 'Go on?', depends_on: ['work'] },
    { id: 'after', run: 'true', depends_on: ['gate'] },
  ];
  const { code } = await lab.run({ name: '@team `#2', verify: 'true', tasks }, '--approve', 'gate');
  expect(code).toBe(0);
  const { stdout } = await lab.fanfold('status', 'last', '--markdown');
  expect(stdout).toMatch(/What was asked.*What changed.*1 file, \+1 −0.*These changes together: `true` passed.*Cost/s);
  expect(stdout).toContain(hostile);
  const outsideCode = stdout.replace(/^(`{3,})text\n.*?\n\1$/gms, '').replace(/(?<!`)(`+)(?!`).*?[^`]\1(?!`)/g, '');
  expect(outsideCode).not.toMatch(/@|#\d|!\[|`/);

  const script = (await lab.fanfold('completion', 'bash')).stdout;
  const fanfold = `fanfold() { '${process.execPath}' '${process.cwd()}/bin/fanfold.js' "$@"; }`;
  const tab = (line: string) =>
    `COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _fanfold; echo "\${COMPREPLY[*]}"`;
  const lines = ['fanfold fol', 'fanfold do --be', "fanfold logs last ''", 'fanfold do --agent s'];
  const file = lab.write('complete.bash', [fanfold, script, ...lines.map(tab)].join('\n'));
  expect(lab.shell(`bash ${file}`).split('\n')).toEqual(['followup', '--best-of', 'work gate after', 'sh']);
});
