import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sampled } from '../support/depth.ts';
import { openLab, sh, statusesOf, taskOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';
import { fingerprint, git } from '../support/repo.ts';

/** Does `first`, or `later` once the prompt carries a message. */
const revisable = (id: string, first: string, later: string, more = {}) =>
  sh(id, `case $prompt in *"has ad"ded*) ${later} ;; *) ${first} ;; esac`, more);

test.each(sampled(['claude', 'codex'], 1))(
  'a message to a running real %s reaches its session, with the work so far in place',
  async (agent) => {
    await using lab = await openLab({ real: true });
    const prompt = script(
      [{ run: 'echo early > work.txt; sleep 300', input: agent === 'codex' ? { yield_time_ms: 300_000 } : {} }],
      'Remember MARMALADE.',
    );
    const run = lab.startRun([{ id: 'a', agent, prompt }, sh('next', 'cat work.txt', { depends_on: 'a' })]);
    const workSoFar = () =>
      readFileSync(join(lab.events().find((event) => event.workspace).workspace, 'work.txt'), 'utf8');
    await expect.poll(() => lab.requests().length).toBe(1);
    await expect.poll(workSoFar).toBe('early\n');

    const message = script([{ run: 'echo late >> work.txt' }, { say: 'Changed course.' }], 'Change course.');
    expect((await lab.fanfold('revise', 'last', 'a', message)).code).toBe(0);
    const { json } = await run.ended;

    expect(json.tasks.map((task: any) => task.receipt.text.trim())).toEqual(['Changed course.', 'early\nlate']);
    const sent = JSON.stringify(lab.requests().at(-1)!.body);
    expect(sent.match(/Remember MARMALADE|Change course/g)).toEqual(['Remember MARMALADE', 'Change course']);
    const [first, second] = (await lab.fanfold('trace', 'last', '--json')).json.leaves;
    expect([first.status, second.purpose, second.session_id]).toEqual(['cancelled', 'revision', first.session_id]);
    expect(json.spend.input_tokens - taskOf(json, 'next').receipt.spend.input_tokens).toBe(3000);
    expect(lab.strays()).toEqual([]);
  },
);

test('a revision replaces the applied result, and its dependents are stale until a resume', async () => {
  await using lab = await openLab();
  await lab.run([
    revisable('a', 'echo 1 > kept; touch dropped; echo First answer', 'echo 2 >> kept; rm dropped'),
    sh('b', 'cat kept > copy', { depends_on: 'a' }),
    sh('other', 'true'),
  ]);
  await lab.fanfold('apply', 'last');

  const { code, json } = await lab.fanfold('revise', 'last', 'a', 'Drop that file.', '--json');
  expect([code, taskOf(json, 'a').receipt.patch.files, taskOf(json, 'b').stale]).toEqual([0, ['kept'], true]);
  expect(lab.promptOf('a')).toMatch(/^SH .*First answer.*Drop that file\.$/s);
  expect(lab.launches().sort()).toEqual(['a', 'a', 'b', 'other']);
  const refused = await lab.fanfold('apply', 'last');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/b is stale.*fanfold resume/s)]);

  expect(taskOf((await lab.resume()).json, 'b').stale).toBeUndefined();
  expect(lab.launches().slice(4)).toEqual(['b']);
  const part = await lab.fanfold('apply', 'last', '--file', 'kept');
  expect([part.code, lab.read('kept'), lab.read('copy')]).toEqual([0, '1\n2\n', '1\n']);
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect([lab.read('kept'), lab.read('copy'), existsSync(join(lab.repo, 'dropped'))]).toEqual([
    '1\n2\n',
    '1\n2\n',
    false,
  ]);
});

test('applying a revision that drops every edit takes the applied one back', async () => {
  await using lab = await openLab();
  const before = fingerprint(lab.repo);
  await lab.run([revisable('a', 'touch x', 'rm x')]);
  await lab.fanfold('apply', 'last');
  await lab.fanfold('revise', 'last', 'a', 'Never mind.');
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toEqual(['x']);
  expect(fingerprint(lab.repo)).toEqual(before);
});

test('a BLOCKED question waits for its answer with exit status 3, while other branches finish', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run([
    revisable('asks', 'touch half; echo Started.; echo "**BLOCKED:** Which port?"', 'mv half whole'),
    sh('after', 'ls whole', { depends_on: 'asks' }),
    sh('other', 'echo "BLOCKED: is a word here"; echo Done.'),
  ]);
  expect([code, json.status, statusesOf(json)]).toEqual([
    3,
    'waiting',
    { asks: 'waiting', after: 'pending', other: 'done' },
  ]);
  expect(taskOf(json, 'asks').waiting).toEqual({ reason: 'question', message: 'Which port?' });
  expect((await lab.fanfold('status', 'last')).stdout).toMatch(/asks asks: Which port\?.*fanfold revise \w+ asks/s);
  expect((await lab.resume()).code).toBe(3);

  const answered = await lab.fanfold('revise', 'last', 'asks', '8080', '--json');
  expect([answered.code, answered.json.status]).toEqual([0, 'completed']);
  expect(lab.launches().sort()).toEqual(['after', 'asks', 'asks', 'other']);
});

test('a question in a script ends its run as waiting, and the answer replays it', async () => {
  await using lab = await openLab();
  const { prompt } = revisable('', 'echo "BLOCKED: Which?"', 'printf answered');
  const source = `export default async (wf) => (await wf.code(${JSON.stringify(prompt)}, { agent: 'sh', label: 'a', required: false })).text`;
  expect((await lab.fanfold('run', lab.write('flow.mjs', source))).code).toBe(3);
  expect((await lab.fanfold('revise', 'last', 'a', 'That one.', '--json')).json.result).toBe('answered');
});

test('a message to a failed task reopens what it cut off, and one to a finished task works while the run is live', async () => {
  await using lab = await openLab();
  const run = lab.startRun([
    revisable('bad', 'touch half; exit 1', 'mv half whole'),
    sh('child', 'ls whole; mark child', { depends_on: 'bad' }),
    sh('slow', 'await child'),
  ]);
  await expect.poll(async () => (await lab.status()).tasks?.[1].status).toBe('skipped');
  expect((await lab.fanfold('revise', 'last', 'child', 'Go.', '--json')).json.error.message).toContain('needs bad');
  expect((await lab.fanfold('revise', 'last', 'bad', 'Try again.')).code).toBe(0);
  expect((await run.ended).json.status).toBe('completed');
});

test('a revision that the budget cannot cover, or one for a command, is refused and changes nothing', async () => {
  await using lab = await openLab();
  const { json } = await lab.run({ budget: { max_tokens: 1000 }, tasks: [sh('a', 'true'), { id: 'c', run: 'true' }] });
  for (const [task, message, code] of [
    ['a', 'More.', 'budget'],
    ['c', 'More.', 'refused'],
    ['a', ' ', 'bad_input'],
  ]) {
    expect((await lab.fanfold('revise', 'last', task, message, '--json')).json.error.code).toBe(code);
  }
  expect(await lab.status()).toEqual(json);
  expect((await lab.fanfold('revise', 'last', 'a', 'More.', '--max-tokens', '5k')).code).toBe(0);
});

test('if the CLI has lost the session, the agent gets the task and the feedback on its own result', async () => {
  await using lab = await openLab();
  const { bin } = JSON.parse(lab.read('../data/config.yaml')).agents.fake;
  const lost = 'case "$*" in *resume*) echo "Error: no rollout found for thread id" >&2; exit 1 ;; esac';
  const agents = { fake: { bin: lab.write('codex.sh', `#!/bin/sh\n${lost}\nexec ${bin}`, 0o755) } };
  const task = revisable('a', 'thread; touch x; answer ok 5', 'thread; mv x y; answer ok 5', { agent: 'fake' });
  await lab.run({ agents, tasks: [task] });
  const { json } = await lab.fanfold('revise', 'last', 'a', 'Rename it.', '--json');
  expect(taskOf(json, 'a')).toMatchObject({ status: 'done', receipt: { patch: { files: ['y'] } } });
  expect(lab.promptOf('a')).toMatch(/^SH .*Rename it\.$/s);
});

test('checkout makes a clone of the result with copy and setup done, and leaves the repository alone', async () => {
  await using lab = await openLab({ files: { '.gitignore': '.env\nbuilt\n' } });
  lab.write('repo/.env', 'secret\n');
  const tasks = [
    sh('a', 'echo a > a.txt'),
    sh('b', 'thread 9; touch b.txt; answer ok 5', { agent: 'fake', depends_on: 'a' }),
    sh('c', 'touch c.txt'),
  ];
  await lab.run({ copy: ['.env'], setup: 'pwd > built', tasks });
  const before = fingerprint(lab.repo);

  const { json } = await lab.fanfold('checkout', 'last', 'b', '--json');
  const read = (name: string) => readFileSync(join(json.dir, name), 'utf8');
  expect(['a.txt', 'b.txt', '.env', 'built'].map(read)).toEqual(['a\n', '', 'secret\n', `${json.dir}\n`]);
  expect(existsSync(join(json.dir, 'c.txt'))).toBe(false);
  expect(json.resume.slice(1)).toEqual(['resume', '-C', json.dir, '00000000-0000-7000-8000-000000000009']);
  expect([git(json.dir, 'status', '--short'), git(json.dir, 'diff', '--name-only', 'main')]).toEqual([
    '',
    'a.txt\nb.txt',
  ]);

  const all = (await lab.fanfold('checkout', 'last')).stdout.trim();
  await lab.fanfold('gc');
  expect([existsSync(join(all, 'c.txt')), read('a.txt')]).toEqual([true, 'a\n']);
  expect(fingerprint(lab.repo)).toEqual(before);
});
