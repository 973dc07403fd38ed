import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Lab, openLab, sh, taskOf } from '../support/lab.ts';
import { fingerprint, git, writeFiles } from '../support/repo.ts';
import { numbered, openAwkwardLab } from './support.ts';

const unapplied = async (lab: Lab) => (await lab.fanfold('runs', '--json')).json.map((run: any) => run.unapplied);
const killedAt = async (lab: Lab, point: string, ...args: string[]) =>
  expect((await lab.start(args, { env: { FANFOLD_TEST_CRASH_AT: point } }).ended).signal).toBe('SIGKILL');
const leaveUnsigned = (lab: Lab) => git(lab.repo, 'config', 'commit.gpgSign', 'false');
const threeFiles = { 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' };
const editAll = [sh('edit', 'echo new | tee a.txt b.txt > c.txt')];

test('an apply onto a rewritten line is refused, and the work survives gc and goes to a branch', async () => {
  await using lab = await openAwkwardLab({ 'f.txt': numbered() });
  leaveUnsigned(lab);
  const { json } = await lab.run([sh('edit', "sed -i 's/^line 5$/agent/' f.txt; echo new > clean.txt")]);
  writeFiles(lab.repo, { 'f.txt': numbered().replace('line 5\n', 'mine\n') });
  const before = fingerprint(lab.repo);

  const refused = await lab.fanfold('apply', 'last', '--json');
  expect([refused.code, refused.json.error.files]).toEqual([1, ['f.txt']]);
  expect(refused.stderr).toMatch(new RegExp(`f\\.txt was changed.*fanfold apply ${json.run_id} --branch`, 's'));
  expect(fingerprint(lab.repo)).toEqual(before);

  expect((await lab.fanfold('gc', '--older-than', '0', '--json')).json.kept.unapplied).toEqual([json.run_id]);
  expect((await lab.fanfold('apply', 'last', '--branch', 'work')).code).toBe(0);
  expect(git(lab.repo, 'show', 'work:f.txt')).toContain('line 4\nagent\n');
  expect(lab.read('f.txt')).toContain('mine');
  expect(existsSync(lab.path('user', 'git-ran.log'))).toBe(false);
});

test('CRLF, a PNG and odd names are readable and apply byte for byte, and undo is exact', async () => {
  await using lab = await openAwkwardLab({ 'crlf.txt': 'one\r\ntwo\r\nthree\r\n' });
  chmodSync(join(lab.repo, 'crlf.txt'), 0o600);
  const before = fingerprint(lab.repo);
  const script = String.raw`sed -i s/two/2/ crlf.txt; printf '\211PNG\0\1' > a.png; mkdir 資料; echo r > '資料/résumé 1.md'; echo q > 'say "hi".txt'`;
  const { json } = await lab.run([sh('edit', script)]);
  const names = ['a.png', 'crlf.txt', 'say "hi".txt', '資料/résumé 1.md'];

  expect(taskOf(json, 'edit').receipt.patch.files).toEqual(names);
  expect((await lab.fanfold('diff', 'last', '--stat')).stdout).toMatch(/crlf\.txt +\+1 -1\n/);
  const applied = await lab.fanfold('apply', 'last');
  for (const name of names) expect(applied.stdout).toContain(`  ${name}\n`);
  expect(names.slice(1).map(lab.read)).toEqual(['one\r\n2\r\nthree\r\n', 'q\n', 'r\n']);
  expect(readFileSync(join(lab.repo, 'a.png'), 'latin1')).toBe('\x89PNG\0\x01');

  expect((await lab.fanfold('undo', '--json')).json).toMatchObject({ run_id: json.run_id, files: names });
  expect(fingerprint(lab.repo)).toEqual(before);
});

test('undo takes applies back newest first, across runs, and refuses to lose a later edit', async () => {
  await using lab = await openLab({ files: threeFiles });
  const first = (await lab.run([sh('a', 'echo new > a.txt')])).json.run_id;
  await lab.run([sh('b', 'echo new > b.txt')]);
  await lab.fanfold('apply', 'last');
  await lab.fanfold('apply', first);
  expect((await lab.fanfold('apply', first, '--json')).json).toMatchObject({ applied: false, files: [] });

  writeFiles(lab.repo, { 'a.txt': 'mine\n' });
  const refused = await lab.fanfold('undo', '--json');
  expect([refused.code, refused.json.error.files, lab.read('a.txt')]).toEqual([1, ['a.txt'], 'mine\n']);
  expect((await lab.fanfold('undo', 'last', '--json')).json.files).toEqual(['b.txt']);

  writeFiles(lab.repo, { 'a.txt': 'new\n' });
  expect((await lab.fanfold('undo', '--check', '--json')).json).toMatchObject({ undone: false, files: ['a.txt'] });
  await lab.fanfold('undo');
  expect([git(lab.repo, 'status', '--porcelain'), await unapplied(lab)]).toEqual(['', [1, 1]]);
  expect(await lab.fanfold('undo')).toMatchObject({ code: 1, stderr: expect.stringContaining('no apply to undo') });
});

test('a branch has a commit for each task in dependency order, and does not count as applied to the tree', async () => {
  await using lab = await openAwkwardLab(threeFiles);
  leaveUnsigned(lab);
  git(lab.repo, 'remote', 'add', 'fork', lab.path('fork'));
  await lab.run([
    sh('second', 'echo 2 >> a.txt; echo Added the second line.', { depends_on: 'first', role: 'Finish it' }),
    sh('first', 'echo 1 >> a.txt'),
  ]);
  const name = 'try;$(it)';
  const before = fingerprint(lab.repo);
  expect((await lab.fanfold('apply', 'last', '--branch', name, '--check')).stdout).toContain('2 commits');
  expect(fingerprint(lab.repo)).toEqual(before);

  const { stdout } = await lab.fanfold('apply', 'last', '--branch', name);
  expect(stdout).toContain(`git push -u fork '${name}'\n  gh pr create --head '${name}' --fill`);
  expect(git(lab.repo, 'log', '--format=%s', name)).toBe('second: Finish it\nfirst: SH echo 1 >> a.txt\nStart');
  expect(git(lab.repo, 'log', '-1', '--format=%b', name)).toContain('Added the second line.');
  expect([git(lab.repo, 'status', '--porcelain'), await unapplied(lab)]).toEqual(['', [0]]);
  expect((await lab.fanfold('apply', 'last', '--branch', name)).stderr).toContain('There already is a branch');

  writeFiles(lab.repo, { 'a.txt': 'mine\n' });
  expect((await lab.fanfold('apply', 'last')).code).toBe(1);
});

test('a change that builds on uncommitted work goes to a branch only --with-uncommitted', async () => {
  await using lab = await openAwkwardLab(threeFiles);
  leaveUnsigned(lab);
  writeFiles(lab.repo, { 'draft.txt': 'draft\n' });
  await lab.run([sh('edit', 'echo more >> draft.txt')]);

  const refused = await lab.fanfold('apply', 'last', '--branch', 'work');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/draft\.txt.*--with-uncommitted/s)]);
  expect((await lab.fanfold('apply', 'last', '--with-uncommitted')).code).toBe(2);
  const { json } = await lab.fanfold('apply', 'last', '--branch', 'work', '--with-uncommitted', '--json');
  expect(json.branch.commits).toHaveLength(2);
  expect(['work~1', 'work'].map((ref) => git(lab.repo, 'show', `${ref}:draft.txt`))).toEqual(['draft', 'draft\nmore']);
});

test('a task’s finished result replaces its partial work that was applied before', async () => {
  await using lab = await openLab({ files: threeFiles });
  const script =
    'if [ -e "$LAB/marks/fixed" ]; then echo final > a.txt; else echo draft | tee a.txt > b.txt; false; fi';
  await lab.run([sh('edit', script)]);
  await lab.fanfold('apply', 'last', 'edit');
  expect(lab.read('b.txt')).toBe('draft\n');

  lab.mark('fixed');
  await lab.resume();
  expect(await unapplied(lab)).toEqual([1]);
  await lab.fanfold('apply', 'last');
  expect(['a.txt', 'b.txt'].map(lab.read)).toEqual(['final\n', 'b\n']);
});

test('after a SIGKILL in the middle of an apply, the next run, undo, gc or apply first puts the files back', async () => {
  await using lab = await openAwkwardLab(threeFiles);
  const id = (await lab.run(editAll)).json.run_id;
  const before = fingerprint(lab.repo);
  const crash = async () => {
    await killedAt(lab, 'drafted:b.txt', 'apply', id);
    expect(['a.txt', 'b.txt'].map(lab.read)).toEqual(['new\n', 'b\n']);
  };

  await crash();
  const { json } = await lab.run([sh('look', 'cat a.txt; ls -A | grep -c tmp; true')]);
  expect(taskOf(json, 'look').receipt.text.trim()).toBe('a\n0');
  expect(json.warnings).toEqual([{ task: null, error: expect.stringContaining('cut short') }]);
  for (const command of ['undo', 'gc']) {
    await crash();
    expect((await lab.fanfold(command)).stderr).toContain('cut short');
    expect(fingerprint(lab.repo)).toEqual(before);
  }
  expect(await unapplied(lab)).toEqual([0, 1]);

  await crash();
  writeFiles(lab.repo, { 'a.txt': 'mine\n' });
  expect((await lab.fanfold('apply', id)).stderr).toMatch(/cut short.*left as they are: a\.txt.*Nothing was applied/s);
  expect(Object.keys(threeFiles).map(lab.read)).toEqual(['mine\n', 'b\n', 'c\n']);
});

test('an apply, an undo or a branch that was written just before a SIGKILL is journaled afterwards, once', async () => {
  await using lab = await openLab({ files: threeFiles });
  await lab.run(editAll);
  const facts = () =>
    lab.events().flatMap(({ type, branch = '' }) => (/applied|undone/.test(type) ? type + branch : []));

  await killedAt(lab, 'written:repository', 'apply', 'last');
  await killedAt(lab, 'renamed:b.txt', 'undo');
  expect([facts(), lab.read('a.txt')]).toEqual([['run.applied'], 'a\n']);
  await killedAt(lab, 'written:repository', 'undo');
  await killedAt(lab, 'written:repository', 'apply', 'last', '--branch', 'work');
  await lab.fanfold('gc');
  expect(facts()).toEqual(['run.applied', 'run.undone', 'run.appliedwork']);
  expect(git(lab.repo, 'status', '--porcelain')).toBe('');
});
