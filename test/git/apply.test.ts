import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeApply } from '../../src/main/git/apply.ts';
import { blocksOf } from '../../src/main/git/left-out.ts';
import { listApplies } from '../../src/main/git/recover.ts';
import { diffWithRenames } from '../../src/main/git/trees.ts';
import { planUndo } from '../../src/main/git/undo.ts';
import { fingerprint, writeFiles } from '../support/repo.ts';
import { contents, type Lab, lines, openLab, read } from './lab.ts';

const edit = { 'a.txt': lines({ 2: 'agent' }) };
const permissions = (dir: string, path: string) => (statSync(join(dir, path)).mode & 0o777).toString(8);

test("an apply lands unstaged beside the user's commits, staged files and edits", async () => {
  const lab = openLab();
  const { commit } = await lab.task(edit);
  lab.user('echo 1 > c; git add c; git commit -qm c; echo 1 > staged; git add staged; echo mine > b.txt');
  expect((await lab.apply(commit)).files).toEqual(['a.txt']);
  expect(read(lab.top, 'a.txt')).toBe(edit['a.txt']);
  expect(lab.user('git status --porcelain')).toBe(' M a.txt\n M b.txt\nA  staged\n');
});

test('a replaced file keeps its owner and extended attributes, and gets a new time', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ ...edit, 'b.txt': '' });
  const python = (line: string) => lab.user(`/usr/bin/python3 -c "import os; ${line}"`);
  python("os.setxattr('a.txt', 'user.tag', b'red'); os.getuid() or os.chown('a.txt', 1234, 5678)");
  lab.user('touch -d 2001-01-01 a.txt b.txt');
  const { uid, gid, mtimeMs } = statSync(join(lab.top, 'a.txt'));
  await lab.apply(commit);
  expect([read(lab.top, 'a.txt'), read(lab.top, 'b.txt')]).toEqual([edit['a.txt'], '']);
  expect(statSync(join(lab.top, 'a.txt'))).toMatchObject({ uid, gid });
  expect(python("print(os.getxattr('a.txt', 'user.tag').decode())")).toBe('red\n');
  for (const name of ['a.txt', 'b.txt']) expect(statSync(join(lab.top, name)).mtimeMs).toBeGreaterThan(mtimeMs);
});

test("the user's edit to other lines of the same file is kept", async () => {
  const lab = openLab();
  const { commit } = await lab.task(edit);
  writeFiles(lab.top, { 'a.txt': lines({ 18: 'mine' }) });
  await lab.apply(commit);
  expect(read(lab.top, 'a.txt')).toBe(lines({ 2: 'agent', 18: 'mine' }));
});

test('an edit to the same line, or a deletion, refuses it all, and the work can still go to a branch', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ ...edit, 'b.txt': 'clean\n' });
  for (const mine of [lines({ 2: 'mine' }), null]) {
    writeFiles(lab.top, { 'a.txt': mine });
    await lab.expectRefused(commit, ['a.txt']);
  }
  lab.user('git gc -q --prune=now');
  await lab.branch([commit]);
  expect(lab.user('git show result:a.txt')).toBe(edit['a.txt']);
});

test('an untracked or ignored file where the agent adds one is refused, unless it is the same', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ '.env': 'agent\n', 'new.txt': 'agent\n', 'cache/x': 'x\n' });
  writeFiles(lab.top, { '.gitignore': '.env\ncache\n', '.env': 'secret\n', 'new.txt': 'mine\n', cache: 'a file\n' });
  await lab.expectRefused(commit, ['.env', 'new.txt', 'cache/x']);
  writeFiles(lab.top, { '.env': 'agent\n', 'new.txt': 'agent\n', cache: null });
  expect((await lab.apply(commit)).files).toEqual(['cache/x']);
});

test('an apply never writes through a link that stands where it needs a folder', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ 'out/x': 'x\n' });
  lab.user('mkdir ../outside; ln -s ../outside out; echo out > .gitignore');
  await lab.expectRefused(commit, ['out/x']);
  expect(fingerprint(lab.scratch.path('outside'))).toEqual({});
});

test('an ignored file survives the deletion of its folder, and bars replacing that folder', async () => {
  const lab = openLab({ '.gitignore': '*.log\n', 'dir/a': 'a\n', 'dir/keep.log': 'mine\n' });
  const [refusal] = await lab.expectRefused((await lab.task('rm -r dir; echo file > dir')).commit, ['dir']);
  expect(refusal!.reason).toContain('dir/keep.log');
  await lab.apply((await lab.task('rm -r dir')).commit);
  expect(Object.keys(contents(lab.top))).toEqual(['.gitignore', 'dir/keep.log']);
});

test('a second apply writes nothing, unless the first was reverted by hand', async () => {
  const lab = openLab();
  const { commit } = await lab.task(edit);
  await lab.apply(commit);
  expect((await lab.apply(commit)).files).toEqual([]);
  writeFiles(lab.top, { 'a.txt': lines({ 2: 'agent, improved' }) });
  expect((await lab.apply(commit, { past: [commit] })).files).toEqual([]);
  lab.user('git checkout -q .');
  expect((await lab.apply(commit, { past: [commit] })).files).toEqual(['a.txt']);
});

test("a dependent task that rewrites its applied dependency's line wins", async () => {
  const lab = openLab();
  const a = await lab.task(edit);
  const b = await lab.task({ 'a.txt': lines({ 2: 'dependent' }) }, a.commit);
  await lab.apply(a.commit);
  await lab.apply(b.commit, { past: [a.commit] });
  expect(read(lab.top, 'a.txt')).toBe(lines({ 2: 'dependent' }));
});

/** The change of one file, or of one of its hunks, as a part to leave out. */
async function partOf(lab: Lab, from: string, to: string, path: string, hunk?: number) {
  const change = (await diffWithRenames(lab.store, from, to)).find((each) => each.path === path)!;
  if (hunk === undefined) return change;
  return { ...change, blocks: (await blocksOf(lab.store, change))!.filter((block) => block.hunk === hunk) };
}

test('one file, then one hunk, then everything: each time only that part', async () => {
  const lab = openLab();
  const whole = lines({ 1: 'top\r@@ -1 +1 @@\nextra', 20: 'end' }).trimEnd();
  const { commit, dir } = await lab.task({ 'a.txt': whole, 'b.txt': 'new\n', 'c.txt': 'c\n' });
  const part = (path: string, hunk?: number) => partOf(lab, lab.base, commit, path, hunk);
  const [a, top, c] = [await part('a.txt'), await part('a.txt', 0), await part('c.txt')];
  expect((await lab.apply(commit, { without: [a, c] })).files).toEqual(['b.txt']);
  expect((await lab.apply(commit, { without: [top, c] })).files).toEqual(['a.txt']);
  expect(read(lab.top, 'a.txt')).toBe(lines({ 20: 'end' }).trimEnd());
  expect((await lab.apply(commit)).files).toEqual(['a.txt', 'c.txt']);
  expect(contents(lab.top)).toEqual(contents(dir));
});

test('a hunk of a renamed file brings the rename', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ 'a.txt': null, 'moved.txt': lines({ 1: 'top', 20: 'end' }) });
  await lab.apply(commit, { without: [await partOf(lab, lab.base, commit, 'moved.txt', 1)] });
  expect(Object.keys(contents(lab.top))).toEqual(['b.txt', 'moved.txt']);
  expect(read(lab.top, 'moved.txt')).toBe(lines({ 1: 'top' }));
});

test('of one file, a hunk that the user reverted comes again, and one that they edited stays as they have it', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ 'a.txt': lines({ 2: 'top', 18: 'end' }) });
  await lab.apply(commit);
  writeFiles(lab.top, { 'a.txt': lines({ 10: 'mine', 18: 'end, improved' }) });
  await lab.apply(commit, { past: [commit] });
  expect(read(lab.top, 'a.txt')).toBe(lines({ 2: 'top', 10: 'mine', 18: 'end, improved' }));
});

test('a revision replaces the applied result, and takes back what it dropped', async () => {
  const lab = openLab();
  const first = await lab.task({ ...edit, dropped: 'x\n' });
  const revision = await lab.task({ 'a.txt': lines({ 2: 'revised' }) });
  await lab.apply(first.commit);
  writeFiles(lab.top, { 'b.txt': 'mine\n' });
  await lab.apply(revision.commit, { past: [first.commit] });
  expect(Object.keys(contents(lab.top))).toEqual(['a.txt', 'b.txt']);
  expect([read(lab.top, 'a.txt'), read(lab.top, 'b.txt')]).toEqual([lines({ 2: 'revised' }), 'mine\n']);
});

test('an apply keeps private permissions, and an undo restores every mode and folder', async () => {
  const lab = openLab({
    secret: 's\n',
    tool: 't\n',
    gone: 'g\n',
    link: 'l\n',
    'private/only': 'o\n',
    'swap/old': 'swap\n',
  });
  lab.user('chmod 600 secret gone link; chmod 640 tool; chmod 700 private swap; mkdir -p empty hollow/inner');
  const before = fingerprint(lab.top);
  const { commit } = await lab.task(`
    echo new > secret; chmod +x tool; ln -sf tool link; rm -r gone private swap/old; echo 1 > swap/new
    mkdir -p empty fresh/deep; echo 2 > empty/x; echo 3 > fresh/deep/x; echo 4 > hollow`);
  const { applyId } = await lab.apply(commit);
  expect(['secret', 'tool', 'swap'].map((path) => permissions(lab.top, path))).toEqual(['600', '750', '700']);
  expect(fingerprint(lab.top)).not.toHaveProperty('private');
  await lab.undo(applyId);
  expect(fingerprint(lab.top)).toEqual(before);
  expect(listApplies(lab.store)).toMatchObject([{ applyId, state: 'undone' }]);
  await expect(lab.undo(applyId)).rejects.toMatchObject({ code: 'not_found' });
});

test('an undo keeps later edits to other lines and later permissions, and refuses to lose an edit', async () => {
  const lab = openLab();
  const { applyId } = await lab.apply((await lab.task({ ...edit, 'b.txt': 'new\n' })).commit);
  writeFiles(lab.top, { 'a.txt': lines({ 2: 'mine' }) });
  const before = fingerprint(lab.top);
  expect((await planUndo(lab.store, applyId)).refusals).toMatchObject([{ path: 'a.txt' }]);
  await expect(lab.undo(applyId)).rejects.toMatchObject({ code: 'conflict', files: ['a.txt'] });
  expect(fingerprint(lab.top)).toEqual(before);

  writeFiles(lab.top, { 'a.txt': lines({ 2: 'agent', 18: 'mine' }) });
  lab.user('chmod 600 b.txt');
  await lab.undo(applyId);
  expect([read(lab.top, 'a.txt'), read(lab.top, 'b.txt')]).toEqual([lines({ 18: 'mine' }), 'b\n']);
  expect(permissions(lab.top, 'b.txt')).toBe('600');
});

test.each(['planned', 'drafted'])('a save made once a file is %s is kept, and nothing is applied', async (moment) => {
  const lab = openLab();
  const plan = await lab.plan((await lab.task({ ...edit, 'b.txt': 'agent\n' })).commit);
  const save = () => writeFiles(lab.top, { 'b.txt': 'saved\n' });
  if (moment === 'planned') save();
  const writing = writeApply(lab.store, plan, 'x', (point, path) => point === 'drafted' && path === 'b.txt' && save());
  await expect(writing).rejects.toMatchObject({ code: 'conflict', files: ['b.txt'] });
  expect(lab.user('git status --porcelain; cat b.txt')).toBe(' M b.txt\nsaved\n');
  expect(listApplies(lab.store)).toEqual([]);
});

test("a result applies after the user deletes the run's branch and prunes", async () => {
  const lab = openLab();
  lab.user('git switch -qc work; echo work > b.txt; git commit -qam work; git gc -q');
  const { commit } = await lab.task(edit);
  lab.user('git switch -q main; git branch -qD work; git reflog expire --expire=now --all; git gc -q --prune=now');
  expect(lab.storeGit('fsck', '--no-dangling')).toBe('');
  await lab.apply(commit);
  expect([read(lab.top, 'a.txt'), read(lab.top, 'b.txt')]).toEqual([edit['a.txt'], 'b\n']);
});
