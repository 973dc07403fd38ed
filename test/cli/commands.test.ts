import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLab, sh, taskOf } from '../support/lab.ts';
import { commitFiles, fingerprint, git, makeRepo, writeFiles } from '../support/repo.ts';

test('the demo runs with no agent and no account, says that it is scripted, and gives code whose tests pass', async () => {
  await using lab = await openLab();
  const home = { env: { FANFOLD_HOME: lab.path('new data') }, node: process.env.FANFOLD_TEST_NODE };
  const { code, json, stderr } = await lab.start(['demo', '--json'], home).ended;
  expect([code, json.status, json.warnings]).toEqual([0, 'completed', []]);
  expect(stderr).toContain('scripted');
  expect(statSync(lab.path('new data')).mode & 0o777).toBe(0o700);

  const applied = await lab.start(['apply', json.run_id, '--json'], home).ended;
  expect(applied.json.files).toEqual(['README.md', 'src/app.js', 'src/limit.js', 'test/limit.test.js']);
  const [{ repo }] = (await lab.start(['runs', '--all', '--json'], home).ended).json;
  expect(execFileSync(process.execPath, ['--test'], { cwd: repo, env: lab.env, encoding: 'utf8' })).toMatch(/pass 2\b/);
});

test('validate prints waves, what is stuck and the problems, and runs nothing', async () => {
  await using lab = await openLab();
  const valid = await lab.fanfold(
    'validate',
    lab.plan([sh('a', 'true'), sh('b', 'true', { depends_on: 'a' })]),
    '--json',
  );
  expect([valid.code, valid.json]).toEqual([0, { waves: [['a'], ['b']], stuck: [], problems: [] }]);

  const tasks = [sh('a', 'true'), sh('b', 'true', { depends_on: 'c' }), sh('c', 'true', { depends_on: 'b' })];
  expect((await lab.fanfold('validate', lab.plan(tasks), '--json')).json).toMatchObject({
    waves: [['a']],
    stuck: ['b', 'c'],
    problems: [{ severity: 'error', message: expect.stringContaining('b → c → b'), line: expect.any(Number) }],
  });
  const config = lab.write('repo/.flow.yaml', 'other_tool: 1\nagents:\n  sh: { timeout: 5 }\n');
  expect((await lab.fanfold('validate', config, '--json')).json.problems).toMatchObject([{ line: 3 }]);
  expect(lab.launches()).toEqual([]);
});

test('run and status print the same report, with results on stdout and progress on stderr', async () => {
  await using lab = await openLab();
  const { json, stderr } = await lab.run({ name: 'Sample', tasks: [sh('a', 'echo x > x.txt; printf 12345678')] });
  expect(json).toMatchObject({
    run_dir: join(lab.home, 'runs', json.run_id),
    status: 'completed',
    spend: { output_tokens: 2, usd: 0, estimated: true },
    warnings: [],
    tasks: [{ id: 'a', status: 'done', reused: false, error: null }],
  });
  expect(json.tasks[0].receipt).toEqual({
    value: '12345678',
    text: '12345678',
    session_id: null,
    patch: { changed: true, files: ['x.txt'], patch: expect.stringMatching(/^artifacts\/\w+\.patch$/) },
    workspace: expect.stringContaining(lab.home),
    worker: null,
    leaf_id: expect.any(String),
    agent: 'sh',
    spend: json.spend,
  });
  expect(stderr).toMatch(/^a: done/m);
  expect((await lab.fanfold('status', json.run_id.slice(0, 4), '--json')).json).toEqual(json);
  expect((await lab.fanfold('status', 'last')).stdout).toMatch(
    /Sample[\s\S]*a .*1 file[\s\S]*not priced[\s\S]*fanfold apply/,
  );
});

test('runs and `last` keep to the repository, newest first', async () => {
  await using lab = await openLab();
  const other = makeRepo(lab.path('other'));
  await lab.run({ name: 'one', tasks: [sh('a', 'true')] });
  await lab.run({ name: 'two', tasks: [sh('a', 'false')] });
  await lab.run({ name: 'elsewhere', tasks: [sh('a', 'true')] }, '--repo', other);

  expect((await lab.fanfold('runs', '--json')).json).toMatchObject([
    { name: 'two', status: 'failed' },
    { name: 'one', status: 'completed' },
  ]);
  expect((await lab.fanfold('runs', '--all', '--json')).json).toHaveLength(3);
  expect((await lab.fanfold('status', 'last', '--json')).json.name).toBe('two');
});

test('binary files make the round trip, through apply and through diff on a pipe', async () => {
  await using lab = await openLab({ files: { 'old.bin': Uint8Array.of(0, 1, 2, 255), 'latin.txt': 'a\n' } });
  const line = String.raw`printf '\000\376' >> old.bin; printf '\211PNG\000' > new.bin; printf '\351\r\n' >> latin.txt`;
  const { json } = await lab.run([sh('a', line)]);
  const diff = await lab.fanfold('diff', 'last', 'a');
  expect(diff.bytes.equals(readFileSync(join(json.run_dir, taskOf(json, 'a').receipt.patch.patch)))).toBe(true);
  expect((await lab.fanfold('diff', 'last', '--stat')).stdout).toMatch(/added +new\.bin +binary[\s\S]*3 files/);

  git(lab.path(), 'clone', '-q', lab.repo, 'copy');
  git(lab.path('copy'), 'apply', join(json.run_dir, taskOf(json, 'a').receipt.patch.patch));
  await lab.fanfold('apply', 'last');
  expect([...readFileSync(join(lab.repo, 'old.bin'))]).toEqual([0, 1, 2, 255, 0, 254]);
  expect(fingerprint(lab.repo, { skip: ['.git'] })).toEqual(fingerprint(lab.path('copy'), { skip: ['.git'] }));
});

test('apply lands unstaged beside the user’s later commits and edits, and does nothing the second time', async () => {
  await using lab = await openLab({ files: { 'agent.txt': '1\n', 'staged.txt': '1\n', 'edited.txt': '1\n' } });
  await lab.run([sh('a', 'echo 2 > agent.txt')]);
  commitFiles(lab.repo, { 'committed.txt': 'new\n' });
  writeFiles(lab.repo, { 'staged.txt': '2\n', 'edited.txt': '2\n' });
  git(lab.repo, 'add', 'staged.txt');
  const before = fingerprint(lab.repo);

  expect((await lab.fanfold('apply', 'last', '--check', '--json')).json).toMatchObject({
    applied: false,
    files: ['agent.txt'],
  });
  expect(fingerprint(lab.repo)).toEqual(before);
  expect((await lab.fanfold('apply', 'last', '--json')).json).toMatchObject({ applied: true, files: ['agent.txt'] });
  expect(fingerprint(lab.repo)).toEqual({ ...before, 'agent.txt': expect.any(String) });
  expect(git(lab.repo, 'status', '--short')).toBe(' M agent.txt\n M edited.txt\nM  staged.txt');
  expect(await lab.fanfold('apply', 'last', '--json')).toMatchObject({ code: 0, json: { applied: false, files: [] } });
});

test('a conflict refuses the whole apply, names the file, and keeps the work', async () => {
  await using lab = await openLab({ files: { 'f.txt': 'old\n' } });
  await lab.run([sh('a', 'echo agent > f.txt; echo clean > clean.txt')]);
  writeFiles(lab.repo, { 'f.txt': 'mine\n' });
  const before = fingerprint(lab.repo);

  const refused = await lab.fanfold('apply', 'last');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('f.txt')]);
  expect(fingerprint(lab.repo)).toEqual(before);
  writeFiles(lab.repo, { 'f.txt': 'old\n' });
  expect((await lab.fanfold('apply', 'last', '--json')).json.files).toEqual(['clean.txt', 'f.txt']);
});

test('logs -f follows a task from another terminal until it ends, and trace has its leaf', async () => {
  await using lab = await openLab();
  const run = lab.startRun([sh('a', 'echo ear""ly; mark started; await go; echo la""te; touch x')]);
  await lab.awaitMark('started');
  const logs = lab.start(['logs', 'last', 'a', '-f']);
  await expect.poll(logs.stdout).toContain('early');
  expect(logs.stdout()).not.toContain('late');
  lab.mark('go');
  expect((await logs.ended).stdout).toContain('early\nlate\n');

  const { receipt } = taskOf((await run.ended).json, 'a');
  expect((await lab.fanfold('trace', 'last', '--json')).json.leaves).toMatchObject([
    {
      leaf_id: receipt.leaf_id,
      task: 'a',
      agent: 'sh',
      status: 'done',
      attempts: 1,
      spend: receipt.spend,
      files: ['x'],
    },
  ]);
});

test('terminal control codes from an agent never reach the terminal', async () => {
  await using lab = await openLab();
  const codes = String.raw`printf 'seen\033]0;title\007\033[2J\302\233A\rover'`;
  const outputs = [
    await lab.fanfold('run', lab.plan([sh('a', `touch "$(${codes})"; ${codes}; ${codes} >&2; exit 1`)])),
    await lab.fanfold('logs', 'last', 'a'),
    await lab.fanfold('status', 'last', '--json'),
    await lab.fanfold('diff', 'last', 'a', '--stat'),
  ];
  for (const { stdout, stderr } of outputs) {
    expect(stdout).toContain('seen');
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n\t]/u);
  }
});

test('init writes a config and a plan that fit the project and validate, and overwrites nothing', async () => {
  await using lab = await openLab({
    files: { 'package.json': '{ "scripts": { "test": "node --test" } }', 'package-lock.json': '{}' },
  });
  const { json } = await lab.fanfold('init', '--json');
  expect(json).toMatchObject({ setup: 'npm ci', kept: [] });
  expect(json.created.map(existsSync)).toEqual([true, true]);
  expect((await lab.fanfold('validate', json.plan, '--json')).json).toEqual({
    waves: [['design'], ['code', 'docs']],
    stuck: [],
    problems: [],
  });
  expect(lab.read('.flow.yaml')).toMatch(/^fanfold:\n {2}setup: npm ci .*\n {2}verify: npm test /m);

  writeFiles(lab.repo, { '.flow.yaml': '# mine\n' });
  expect((await lab.fanfold('init', '--json')).json).toMatchObject({ created: [], kept: json.created });
  expect(lab.read('.flow.yaml')).toBe('# mine\n');
});

test('doctor reports each agent, with a fix for one that is missing', async () => {
  await using lab = await openLab({ real: true });
  lab.write('repo/.flow.yaml', 'agents: { fake: { bin: /bin/true } }');
  const { code, json } = await lab.fanfold('doctor', '--json');
  const check = (name: string) => json.checks.find((each: any) => each.name === name);
  expect(code).toBe(1);
  expect(check('git')).toMatchObject({ status: 'ok' });
  expect(check('agent claude')).toMatchObject({ status: 'ok', message: expect.stringContaining('2.1.358') });
  expect(check('agent codex')).toMatchObject({ status: 'ok', message: expect.stringContaining('0.177.3') });
  expect(check('agent coder')).toMatchObject({ status: 'error', fix: expect.stringMatching(/install/i) });
  expect(lab.requests()).toEqual([]);
});
