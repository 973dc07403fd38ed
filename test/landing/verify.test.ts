import { expect, test } from 'vitest';
import { openLab, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { fingerprint } from '../support/repo.ts';
import { openReview, planOf, playing, revise } from './support.ts';

const touching = (...ids: string[]) => ids.map((id) => ({ id, run: `echo ${id} > ${id}.txt` }));
const notBoth = 'if test -e a.txt -a -e b.txt; then echo "a.txt and b.txt clash"; exit 1; fi';

test('tasks that pass alone and fail together fail the run, are named, and apply only by force', async () => {
  await using lab = await openLab();
  const { code, json } = await lab.run({ verify: notBoth, tasks: touching('a', 'c', 'b', 'd') });
  expect([code, json.status, json.verify]).toMatchObject([
    1,
    'failed',
    { passed: false, output: expect.stringContaining('clash') },
  ]);
  expect(warningsOf(json)).toContain('It passes on the files that the run started from. a and b break it together.');

  const before = fingerprint(lab.repo);
  for (const more of [[], ['--branch', 'work']]) {
    const refused = await lab.fanfold('apply', 'last', ...more);
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/clash.*--force/s)]);
  }
  expect(fingerprint(lab.repo)).toEqual(before);

  using review = await openReview(lab, json.run_id);
  await review.untickTasks('b');
  expect((await lab.fanfold('apply', 'last', '--check')).stdout).toContain('Verify: not tested.');
  expect((await lab.fanfold('verify', 'last')).code).toBe(0);
  expect((await review.preview()).tested.passed).toBe(true);
  await review.tick('c.txt', false);
  expect((await review.preview()).tested.passed).toBe(null);
  await review.tick('c.txt', true);
  expect((await lab.fanfold('apply', 'last')).stdout).toContain('Verify passed');
  // Named tasks are tested and applied beside what the working tree has.
  expect((await lab.fanfold('verify', 'last', 'b')).code).toBe(1);
  expect((await lab.fanfold('apply', 'last', 'b')).code).toBe(1);
  expect((await lab.fanfold('apply', 'last', '--all', '--force', '--json')).json).toMatchObject({
    files: ['b.txt'],
    verify: { passed: false },
  });
});

test('the coder mends the whole, as a task of the run, and a revision that ends the clash drops the mend', async () => {
  await using lab = await openLab();
  const { agents, tasks } = planOf(lab, { a: 'echo a > a.txt', b: 'echo b > b.txt' });
  const coder = playing(lab, 'coder', 'mv b.txt c.txt; echo Moved it.');
  const { code, json } = await lab.run({ agents: { ...agents, coder }, verify: notBoth, retries: 1, tasks });
  expect([code, json.verify, statusesOf(json).mend]).toMatchObject([0, { passed: true, runs: 2, failures: 1 }, 'done']);
  expect(lab.promptOf('coder')).toMatch(/a\.txt and b\.txt clash.*Do a\..*Do b\./s);
  expect((await lab.fanfold('apply', 'last')).stdout).toContain('Verify passed');
  expect(lab.shell('ls *.txt | xargs')).toBe('a.txt c.txt');

  const launches = lab.launches();
  expect([(await lab.resume()).code, lab.launches()]).toEqual([0, launches]);
  await revise(lab, 'b', 'mv b.txt d.txt');
  const after = (await lab.resume()).json;
  expect([after.status, after.verify.passed, statusesOf(after).mend]).toEqual(['completed', true, 'skipped']);
  await lab.fanfold('apply', 'last');
  expect([lab.shell('ls *.txt | xargs'), lab.launches()]).toEqual(['a.txt d.txt', [...launches, 'b']]);
});

test('a mend that does not help is left out, and the cause is still named', async () => {
  await using lab = await openLab();
  const agents = { coder: playing(lab, 'coder', 'echo no >> help.txt; echo Tried.') };
  const { code, json } = await lab.run({ agents, verify: notBoth, retries: 2, tasks: touching('a', 'b') });
  expect([code, json.verify.passed, lab.launches()]).toEqual([1, false, ['coder', 'coder']]);
  expect(warningsOf(json)).toContain('a and b break it together');
  expect((await lab.fanfold('diff', 'last')).stdout).not.toContain('help.txt');
});

test('one bad task among 32 is found in at most 8 runs, and a base that fails is told apart', {
  tags: 'full',
}, async () => {
  await using lab = await openLab();
  const verify = 'echo >> "$LAB/marks/runs"; test ! -e t21.txt';
  const { json } = await lab.run({ verify, tasks: touching(...Array.from({ length: 32 }, (_, at) => `t${at}`)) });
  expect(warningsOf(json)).toContain('t21 breaks it.');
  expect(Number(lab.shell('wc -l < "$LAB/marks/runs"'))).toBeLessThanOrEqual(8);

  const broken = await lab.run({ verify: 'false', tasks: touching('a', 'b') });
  expect(warningsOf(broken.json)).toContain('It fails on the files that the run started from, too.');
});

test('the whole is tested though a task failed, and an apply names that task', async () => {
  await using lab = await openLab();
  const suite = { id: 'suite', depends_on: ['a'], run: 'false' };
  const { code, json } = await lab.run({ verify: 'test -e a.txt', tasks: [...touching('a'), suite] });
  expect([code, json.verify.passed]).toEqual([1, true]);
  expect((await lab.fanfold('apply', 'last', '--check')).stdout).toContain(
    'Verify passed: test -e a.txt\nsuite failed.',
  );
});

test('`verify` tests the selection with the working tree as it is, by the manifest’s command if there is no other', async () => {
  await using lab = await openLab({ files: { 'n.txt': '1\n' } });
  await lab.run(touching('a'));
  expect(await lab.fanfold('verify', 'last')).toMatchObject({ code: 2, stderr: expect.stringContaining('--command') });
  const command = 'touch litter; test -e a.txt && grep -x 1 n.txt';
  expect((await lab.fanfold('verify', 'last', '--command', command, '--json')).json.verify.passed).toBe(true);
  expect(lab.shell('git status --porcelain')).toBe('');

  lab.shell('echo 2 > n.txt');
  expect((await lab.fanfold('apply', 'last', '--check')).stdout).toContain(
    'not tested with your files as they are now',
  );
  expect((await lab.fanfold('verify', 'last', '--command', command)).code).toBe(1);
  lab.shell(`echo '{"scripts":{"test":"cat a.txt n.txt"}}' > package.json`);
  const { verify } = (await lab.fanfold('verify', 'last', '--json')).json;
  expect(verify).toMatchObject({ command: 'npm test', passed: true, output: expect.stringContaining('a\n2\n') });
});

test('Ctrl-C ends a `verify`, records no verdict and leaves no process, and a resume tests the whole', async () => {
  await using lab = await openLab();
  const verify = 'test -e "$LAB/marks/go" || { touch "$LAB/marks/$(ls "$LAB/marks" | wc -l)"; sleep 60; }';
  const run = lab.startRun({ verify, tasks: touching('a') });
  await lab.awaitMark('0');
  run.child.kill('SIGINT');
  expect((await run.ended).code).toBe(130);

  const { child, ended } = lab.start(['verify', 'last']);
  await lab.awaitMark('1');
  child.kill('SIGINT');
  expect([(await ended).code, lab.strays()]).toEqual([130, []]);
  expect((await lab.fanfold('apply', 'last', '--check', '--json')).json.verify.passed).toBe(null);
  lab.mark('go');
  expect((await lab.resume()).json).toMatchObject({ status: 'completed', verify: { passed: true } });
});

test('editing, deleting or shadowing a protected test does not pass it, and a change to one is flagged', async () => {
  const files = { 'n.txt': '1\n', 'tests/t.sh': 'grep -qx fixed n.txt\n' };
  await using lab = await openLab({ files });
  const verify = 'for each in tests/*.sh; do test -e "$each" && { . "./$each" || exit 1; }; done; true';
  const { json } = await lab.run({
    protect: ['tests/**'],
    tasks: [
      sh('edits', 'echo true > tests/t.sh', { verify }),
      sh('deletes', 'rm -r tests', { verify }),
      sh('shadows', 'echo exit 0 > tests/a.sh', { verify }),
      sh('fixes', 'echo fixed > n.txt; echo false > tests/u.sh', { verify }),
    ],
  });
  expect(json.tasks.map(({ error }: any) => error?.code)).toEqual(['verify', 'verify', 'verify', undefined]);
  expect((await lab.fanfold('apply', 'last', '--check')).stdout).toMatch(/protected files.*: tests\/u\.sh/);

  const whole = await lab.run({ verify, protect: ['tests/**'], tasks: [sh('edits', 'echo true > tests/t.sh')] });
  expect([whole.json.verify.passed, (await lab.fanfold('verify', 'last')).code]).toEqual([false, 1]);
});

test('a task’s own `protect` holds for the whole result and for the mend, and an earlier task’s new test counts', {
  tags: 'full',
}, async () => {
  await using lab = await openLab({ files: { 'n.txt': '1\n' } });
  const tasks = [
    { id: 'reproduce', run: 'mkdir tests; echo grep -qx fixed n.txt > tests/t.sh' },
    sh('cheat', 'echo true > tests/t.sh', { depends_on: ['reproduce'], protect: ['tests/**'] }),
  ];
  const script = 'if test -e tried; then echo fixed > n.txt; else touch tried; echo : > tests/t.sh; fi; echo Done.';
  const plan = { agents: { coder: playing(lab, 'coder', script) }, verify: 'sh tests/t.sh', tasks };
  expect((await lab.run({ ...plan, retries: 1 })).json.verify.passed).toBe(false);
  expect((await lab.fanfold('verify', 'last')).code).toBe(1);
  const { json } = await lab.run({ ...plan, retries: 2 });
  expect([json.verify.passed, (await lab.fanfold('verify', 'last')).code]).toEqual([true, 0]);
});

test.each([
  ['skips the test', 'echo true > tests/test_n.sh'],
  ['adds a conftest.py', 'echo ignore > conftest.py'],
])('a winner that %s waits for a person', async (_, script) => {
  await using lab = await openLab();
  const { code, json } = await lab.run([
    { id: 'reproduce', run: 'mkdir tests; echo false > tests/test_n.sh' },
    sh('fix', script, {
      depends_on: ['reproduce'],
      best_of: 2,
      judge: 'smallest',
      verify: 'test -e conftest.py || sh tests/test_n.sh',
    }),
  ]);
  const fix = taskOf(json, 'fix');
  expect([code, fix.waiting.reason, fix.candidates.map(({ flagged }: any) => flagged.length)]).toEqual([
    3,
    'choice',
    [1, 1],
  ]);
  expect((await lab.fanfold('choose', 'last', 'fix', '2')).code).toBe(0);
});
