import { expect, test } from 'vitest';
import { sampled } from '../support/depth.ts';
import { type Lab, openLab, sh } from '../support/lab.ts';
import { fingerprint } from '../support/repo.ts';
import { numbered } from '../workspaces/support.ts';
import { openReview, planOf, playing, revise } from './support.ts';

const files = { 'lib.txt': numbered(), 'app.txt': numbered() };
const tops = (lab: Lab) => lab.shell('head -qn 1 lib.txt app.txt | xargs');
const apiAndUse = [
  { id: 'api', run: 'sed -i 1s/.*/API/ lib.txt; echo new > api.txt' },
  { id: 'use', depends_on: ['api'], run: 'sed -i 1s/.*/USE/ app.txt' },
];

test('what the user reverted, by a stash, a restore or a deletion, is restored and said to be', async () => {
  await using lab = await openLab({ files });
  const { json } = await lab.run(apiAndUse);
  using review = await openReview(lab, json.run_id);
  await lab.fanfold('apply', 'last', 'api');
  lab.shell('git stash -q');
  expect(await review.preview()).toMatchObject({ restores: ['lib.txt'], adds: ['app.txt'], held: [{ isPart: true }] });

  for (const revert of ['git restore .', 'git stash -qu', 'rm api.txt', 'git restore lib.txt']) {
    expect([(await lab.fanfold('apply', 'last')).code, tops(lab), lab.read('api.txt')]).toEqual([
      0,
      'API USE',
      'new\n',
    ]);
    lab.shell(revert);
  }
  expect((await lab.fanfold('apply', 'last', '--check')).stdout).toMatch(
    /Restores what was reverted in:\n {2}lib\.txt\n$/,
  );
  lab.shell('git stash -qu');
  expect((await review.preview()).held).toEqual([]);
});

test('a revision over a part replaces that part, and keeps what the user did on top', async () => {
  await using lab = await openLab({ files });
  await lab.run(planOf(lab, { x: 'sed -i "1s/.*/keep/; 10s/.*/drop/" lib.txt; echo junk > junk.txt' }));
  await lab.fanfold('apply', 'last', '--file', 'lib.txt');
  lab.shell('sed -i "1s/$/ mine/" lib.txt');
  await revise(lab, 'x', 'sed -i "10s/.*/line 10/" lib.txt; echo more >> lib.txt');
  expect((await lab.fanfold('apply', 'last', '--file', 'lib.txt')).code).toBe(0);
  expect(lab.shell('grep -v ^line lib.txt | xargs; ls | xargs')).toBe('keep mine more\napp.txt lib.txt');
});

test('another winner replaces the one that was applied in part, and what was built on it', async () => {
  await using lab = await openLab({ files });
  const agents = {
    one: playing(lab, 'one', 'sed -i 1s/.*/ONE/ lib.txt; echo 1 | tee one.txt > notes.txt; echo ok'),
    two: playing(lab, 'two', 'sed -i 1s/.*/TWO/ lib.txt; echo 2 | tee two.txt > notes.txt; echo ok'),
  };
  const tasks = [
    { id: 'fix', prompt: 'Fix it.', best_of: ['one', 'two'], judge: 'me' },
    { id: 'use', depends_on: ['fix'], run: 'sed -i "1s/.*/uses $(head -n 1 lib.txt)/" app.txt' },
  ];
  const { json } = await lab.run({ agents, tasks });
  using review = await openReview(lab, json.run_id);
  await lab.fanfold('choose', 'last', 'fix', '1');
  await review.tick('notes.txt', false);
  await lab.fanfold('apply', 'last');
  expect([tops(lab), lab.shell('ls | xargs')]).toEqual(['ONE uses ONE', 'app.txt lib.txt one.txt']);

  await lab.fanfold('choose', 'last', 'fix', '2');
  expect(await review.preview('fix')).toMatchObject({ takenBack: ['use'], held: [{ taskId: 'use' }] });
  const { stdout } = await lab.fanfold('apply', 'last', 'fix');
  expect(stdout).toMatch(/Takes back earlier work, that of use too, in:\n {2}app\.txt\n.*one\.txt\nAdds:/s);
  expect([tops(lab), lab.shell('ls | xargs')]).toEqual(['TWO line 1', 'app.txt lib.txt notes.txt two.txt']);
});

test('a run that reuses an applied one moves on from what that wrote', async () => {
  await using lab = await openLab({ files });
  const first = (await lab.run(apiAndUse)).json.run_id;
  await lab.fanfold('apply', 'last');
  await lab.run([apiAndUse[0], { ...apiAndUse[1], run: 'sed -i 1s/.*/OTHER/ app.txt' }], '--reuse', first);
  expect([(await lab.fanfold('apply', 'last', '--json')).json.files, tops(lab)]).toEqual([['app.txt'], 'API OTHER']);
  expect([(await lab.fanfold('apply', first)).code, tops(lab)]).toEqual([0, 'API USE']);
});

test('a rename counts as one file, in an apply and in its undo', async () => {
  await using lab = await openLab({ files });
  await lab.run([sh('move', 'mv lib.txt core.txt; echo new > new.txt')]);
  expect((await lab.fanfold('apply', 'last')).stdout).toContain('Applied 2 files');
  expect((await lab.fanfold('undo')).stdout).toContain('2 files');
});

test('a signal in the middle of an apply leaves all of it or none', { tags: 'full' }, async () => {
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, at) => [`f${1000 + at}`, 'old\n']));
  await using lab = await openLab({ files: many });
  await lab.run([{ id: 'a', run: 'sed -i s/old/new/ f*' }]);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    const { child, ended } = lab.start(['apply', 'last'], { isJob: true });
    await expect.poll(() => lab.read('f1005'), { interval: 1 }).toBe('new\n');
    process.kill(-child.pid!, signal);
    await ended;
    expect(lab.shell('grep -l new f* | wc -l; ls -A | wc -l')).toMatch(/^(0|400)\n401$/);
    lab.shell('git restore .');
  }
});

test('a conflict with a commit advises a redo, which keeps the selection and the checks', async () => {
  await using lab = await openLab({ files });
  const script = 'sed -i 1s/.*/API/ lib.txt; echo junk > junk.txt';
  const { json } = await lab.run(planOf(lab, { x: script }, { x: { verify: 'grep -q API lib.txt', retries: 1 } }));
  using review = await openReview(lab, json.run_id);
  await review.tick('junk.txt', false);
  lab.shell('sed -i 1s/.*/MINE/ lib.txt; git -c user.name=Me -c user.email=me@example.invalid commit -qam Mine');
  const before = fingerprint(lab.repo);
  for (const more of [[], ['--branch', 'work']]) {
    expect((await lab.fanfold('apply', 'last', ...more)).stderr).toContain(`fanfold resolve ${json.run_id}`);
  }

  // Its first try loses the change, which the check that came along notices.
  lab.write('x.sh', 'case $prompt in *"did not pass"*) echo MINE API ;; *) echo MINE ;; esac > lib.txt; echo ok');
  const redo = await lab.fanfold('resolve', 'last', '--json');
  expect([redo.code, redo.json.tasks[0].verify]).toMatchObject([0, { passed: true, runs: 2 }]);
  expect(fingerprint(lab.repo)).toEqual(before);
  await lab.fanfold('apply', redo.json.run_id);
  expect(lab.shell('head -n 1 lib.txt; ls | xargs')).toBe('MINE API\napp.txt lib.txt');
});

const commit = 'git add -A; git -c user.name=Me -c user.email=me@example.invalid commit -qm Mine';

test.each(
  sampled(
    [
      ['a merged branch', [['apply', 'last', '--branch', 'pr'], 'git merge -q pr'], []],
      ['a stash that was popped after an undo', [['apply', 'last'], 'git stash -qu', ['undo'], 'git stash pop'], []],
      ['a commit under the new branch', [['apply', 'last'], commit], ['--branch', 'next']],
      ['a copy of the branch', [['apply', 'last', '--branch', 'pr'], 'git branch next pr'], ['--onto', 'next']],
    ],
    0,
    3,
  ),
)('a revision replaces the work that came by %s', async (_, steps, flags) => {
  await using lab = await openLab({ files });
  await lab.run(planOf(lab, { x: 'sed -i 1s/.*/ONE/ lib.txt app.txt; echo 1 > one.txt' }));
  for (const step of steps) await (typeof step === 'string' ? lab.shell(step) : lab.fanfold(...step));
  await revise(lab, 'x', 'sed -i 1s/.*/TWO/ lib.txt; sed -i "1s/.*/line 1/" app.txt; rm one.txt; echo 2 > two.txt');
  expect((await lab.fanfold('apply', 'last', ...flags)).code).toBe(0);
  if (flags.length > 0) lab.shell('git checkout -q next');
  expect([tops(lab), lab.shell('ls | xargs')]).toEqual(['TWO line 1', 'app.txt lib.txt two.txt']);
});
