import { expect, test } from 'vitest';
import { commitFiles, fingerprint, writeFiles } from '../support/repo.ts';
import { lines, openLab } from './lab.ts';

test("a branch has one commit a task on a moved HEAD, in the user's name, without the user's edits", async () => {
  const lab = openLab();
  writeFiles(lab.top, { 'a.txt': lines({ 10: 'uncommitted' }) });
  const a = await lab.task({ 'a.txt': lines({ 2: 'a', 10: 'uncommitted' }) });
  const b = await lab.task({ 'a.txt': lines({ 2: 'b', 10: 'uncommitted' }) }, a.commit);
  const c = await lab.task('mv b.txt c.txt');
  lab.user(`echo 1 > later; git add later; git commit -qm Later; git config user.name Me; git config user.email me@x`);
  const plan = await lab.branch([a.commit, b.commit, lab.base, c.commit]);
  expect(plan.files).toEqual(['a.txt', 'b.txt', 'c.txt']);
  expect(lab.user('git log --format="%s %an" result')).toBe(
    'Task 4 Me\nTask 2 Me\nTask 1 Me\nLater Test\nStart Test\n',
  );
  expect(lab.user('git fsck --no-dangling; git show result~2:a.txt')).toBe(lines({ 2: 'a' }));
  expect(lab.user('git show result:a.txt')).toBe(lines({ 2: 'b' }));
});

test('a name that is taken or impossible is refused, and nothing is written', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ 'b.txt': 'new\n' });
  lab.user('git branch team/x');
  const before = fingerprint(lab.top);
  for (const name of ['main', 'main/x', 'team']) {
    await expect(lab.branch([commit], { name })).rejects.toMatchObject({ code: 'refused' });
  }
  for (const name of ['', '-f', 'a b', 'a..b', 'HEAD', '@{-1}']) {
    await expect(lab.branch([commit], { name })).rejects.toMatchObject({ code: 'bad_input' });
  }
  expect((await lab.branch([lab.base])).commits).toEqual([]);
  expect(fingerprint(lab.top)).toEqual(before);
});

test('a change that builds on uncommitted work is refused until that work may be committed first', async () => {
  const lab = openLab();
  writeFiles(lab.top, { untracked: 'mine\n', 'b.txt': null });
  const { commit } = await lab.task('echo agent >> untracked');
  const before = fingerprint(lab.top);
  expect(await lab.tryBranch([commit])).toMatchObject({ refusals: [{ path: 'untracked' }], lacking: ['untracked'] });
  expect(fingerprint(lab.top)).toEqual(before);
  await lab.branch([commit], { withUncommitted: true });
  expect(lab.user('git diff --name-status main result^')).toBe('D\tb.txt\nA\tuntracked\n');
  expect(lab.user('git show result^:untracked result:untracked')).toBe('mine\nmine\nagent\n');
});

test('a conflict with a later commit is not blamed on uncommitted work', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ 'b.txt': 'agent\n' });
  commitFiles(lab.top, { 'b.txt': 'mine\n' });
  expect(await lab.tryBranch([commit])).toMatchObject({ refusals: [{ path: 'b.txt' }], lacking: [] });
  expect(lab.user('git branch --list result')).toBe('');
});

test('on a branch a CRLF edit is one line, whether the repository stores LF or CRLF', async () => {
  const crlf = (replaced = {}) => lines(replaced, '\r\n');
  const lab = openLab({ '.gitattributes': '*.bat text eol=crlf\n', 'run.bat': crlf(), 'stored.txt': crlf() });
  await lab.branch([(await lab.task({ 'run.bat': crlf({ 5: 'x' }), 'stored.txt': crlf({ 5: 'x' }) })).commit]);
  expect(lab.user('git diff --numstat main result')).toBe('1\t1\trun.bat\n1\t1\tstored.txt\n');
});
