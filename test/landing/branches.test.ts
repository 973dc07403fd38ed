import { expect, test } from 'vitest';
import { openLab, sh } from '../support/lab.ts';
import { fingerprint, git } from '../support/repo.ts';
import { planOf, revise } from './support.ts';

const files = { 'n.txt': '1\n' };
const asMe = 'git config user.name Me; git config user.email me@example.invalid';

test('only the uncommitted files that the result changes are committed, and those that are included', async () => {
  await using lab = await openLab({ files });
  lab.shell('echo wip > wip.txt; echo KEY=1 > .env.local; mkdir lib; echo h > lib/helper.txt');
  await lab.run([sh('x', 'echo more >> wip.txt')]);
  const toBranch = (...args: string[]) => lab.fanfold('apply', 'last', '--with-uncommitted', '--branch', ...args);
  const treeOf = (branch: string) => lab.shell(`git ls-tree -r --name-only ${branch} | xargs`);

  expect((await toBranch('one')).stdout).toContain('uncommitted files of yours:\n  wip.txt\n\n');
  await toBranch('two', '--include', 'lib/');
  expect([treeOf('one'), treeOf('two')]).toEqual(['n.txt wip.txt', 'lib/helper.txt n.txt wip.txt']);
  expect((await toBranch('three', '--include', 'absent')).code).toBe(2);
});

test('a branch starts from the run’s base', async () => {
  await using lab = await openLab({ files });
  lab.shell(`${asMe}; git checkout -qb pr; echo f > f.txt; git add -A; git commit -qm Feature; git checkout -q main`);
  await lab.run({ base: 'pr', tasks: [sh('x', 'echo uses-f >> n.txt')] });
  await lab.fanfold('apply', 'last', '--branch', 'next');
  expect(git(lab.repo, 'rev-parse', 'next^')).toBe(git(lab.repo, 'rev-parse', 'pr'));
});

test.each(['plan', 'task'])('a branch that lacks a file which the %s’s verify needs is refused', async (where) => {
  await using lab = await openLab({ files });
  lab.shell('echo h > helper.txt');
  const verify = { verify: 'cat helper.txt' };
  await lab.run({
    ...(where === 'plan' && verify),
    tasks: [sh('x', 'echo 2 > n.txt', where === 'task' ? verify : {})],
  });
  const before = fingerprint(lab.repo);
  const refused = await lab.fanfold('apply', 'last', '--branch', 'work');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('helper.txt: No such file')]);
  expect(fingerprint(lab.repo)).toEqual(before);
  const { json } = await lab.fanfold('apply', 'last', '--branch', 'work', '--include', 'helper.txt', '--json');
  expect(json.verify.passed).toBe(true);
});

test('a commit describes every revision, and --onto builds on a teammate’s commit but not on a checked-out branch', async () => {
  await using lab = await openLab({ files });
  await lab.run(planOf(lab, { x: 'echo 2 > n.txt; touch dropped' }));
  await lab.fanfold('apply', 'last', '--branch', 'work');
  lab.shell(`${asMe}; git checkout -q work; touch theirs; git add -A; git commit -qm Theirs`);
  await revise(lab, 'x', 'echo 3 > n.txt; rm dropped');
  expect((await lab.fanfold('apply', 'last', '--onto', 'work')).stderr).toContain('is checked out');
  expect((await lab.fanfold('apply', 'last', '--onto', 'absent')).code).toBe(2);
  lab.shell('git checkout -q main');

  expect((await lab.fanfold('apply', 'last', '--onto', 'work')).stdout).toContain('Added 1 commit');
  expect(lab.shell('git log --format=%s work; git ls-tree --name-only work; git show work:n.txt').split('\n')).toEqual([
    ...['x: Do x.', 'Theirs', 'x: Do x.', 'Start'],
    ...['n.txt', 'theirs', '3'],
  ]);
  expect(git(lab.repo, 'log', '-1', '--format=%b', 'work')).toMatch(/^Did x\.\n\nThen, after review: Revised x\./);
  expect((await lab.fanfold('apply', 'last', '--onto', 'work')).stdout).toContain('work has these changes already');
});

test('commits are signed if the user’s are, and none is made if signing fails', async () => {
  await using lab = await openLab({ files });
  // A stand-in for gpg, which git runs just as it would the real one.
  const signature = '-----BEGIN PGP SIGNATURE-----\\n\\nsigned\\n-----END PGP SIGNATURE-----\\n';
  const script = `#!/bin/sh\ncat >/dev/null\ntest -e "$LAB/marks/unlocked" || exit 1\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\nprintf -- '${signature}'\n`;
  lab.shell(`${asMe}; git config commit.gpgSign true; git config gpg.program ${lab.write('sign', script, 0o755)}`);
  await lab.run([sh('x', 'echo 2 > n.txt')]);
  expect((await lab.fanfold('apply', 'last', '--branch', 'work')).stderr).toContain('Your commits are signed');
  expect(git(lab.repo, 'branch', '--list', 'work')).toBe('');
  lab.mark('unlocked');
  await lab.fanfold('apply', 'last', '--branch', 'work');
  expect(git(lab.repo, 'cat-file', 'commit', 'work')).toContain('gpgsig -----BEGIN PGP SIGNATURE-----');
});
