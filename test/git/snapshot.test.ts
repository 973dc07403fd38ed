import fs, { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readPatch } from '../../src/main/git/patch.ts';
import { takeSnapshot } from '../../src/main/git/snapshot.ts';
import { commitFiles, fingerprint, git, makeRepo, writeFiles } from '../support/repo.ts';
import { contents, type Lab, lines, openLab, read, runId } from './lab.ts';

const edit = { 'a.txt': lines({ 2: 'agent' }) };

/** Makes a clone of the lab's repository the source, and returns the original. */
function openClone(lab: Lab, ...options: string[]) {
  const original = lab.top;
  git(original, 'config', 'uploadpack.allowFilter', 'true');
  git(lab.scratch.dir, 'clone', '-q', ...options, options.includes('--shared') ? original : `file://${original}`, 'c');
  lab.store.top = lab.scratch.path('c');
  return original;
}

function addSubmodule(lab: Lab) {
  const library = makeRepo(lab.scratch.path('library'), { 'lib.txt': lines() });
  lab.user(`git -c protocol.file.allow=always submodule -q add '${library}' sub; git commit -qm sub`);
}

function addFilter(lab: Lab) {
  writeFiles(lab.top, { '.gitattributes': '*.big filter=caps\n', 'data.big': 'real content\n' });
  lab.user(`
    printf 'tr a-z A-Z' > clean.sh; git config filter.caps.clean 'sh ./clean.sh'
    git config filter.caps.smudge 'tr A-Z a-z'; git config filter.caps.required true; git add .; git commit -qm big`);
}

test('a workspace matches a dirty disk, less ignored files, and the patch has only the edit', async () => {
  const lab = openLab({ 'a.txt': lines(), staged: '1\n', deleted: '1\n', 'tracked.log': '1\n' });
  lab.user(`
    git tag -a v1 -m v1; git branch fanfold-task/x; git remote add origin /home
    echo '*.log' > .gitignore; echo 2 > staged; git add staged; echo 3 >> staged; rm deleted; echo 2 > tracked.log
    echo 1 > untracked; echo 1 > ignored.log; echo 1 > mine.global; mkdir .git/info; echo local > .git/info/exclude; : > local`);
  const { dir } = await lab.workspace();
  const { 'ignored.log': _a, 'mine.global': _b, local: _c, ...expected } = contents(lab.top);
  expect(contents(dir)).toEqual(expected);
  expect(lab.agent(dir, 'git remote')).toBe('');
  expect(lab.agent(dir, 'git rev-parse main v1 HEAD^')).toBe(lab.user('git rev-parse main v1 HEAD'));
  expect((await lab.roundTrip({ ...edit, local: 'x' })).paths).toEqual(['a.txt']);
});

test('a clean tree starts from HEAD itself, and a later snapshot follows the disk', async () => {
  const lab = openLab();
  expect(await lab.snapshot()).toBe(git(lab.top, 'rev-parse', 'HEAD'));
  for (const script of ['echo c > b.txt; echo 1 > new', 'rm b.txt; mkdir b.txt; echo 1 > b.txt/in; rm new']) {
    lab.user(script);
    expect(contents((await lab.workspace(await lab.snapshot())).dir)).toEqual(contents(lab.top));
  }
});

test('a repository with no commits has a base with no parent, and can get a branch', async () => {
  const lab = openLab(null);
  const { commit } = await lab.roundTrip({ 'first.txt': '1\n' });
  expect(lab.storeGit('log', '--format=%P', lab.base)).toBe('');
  await lab.branch([commit]);
  expect(lab.user('git ls-tree --name-only result; git rev-list --count result')).toBe('first.txt\n1\n');
});

test.each([
  ['a detached HEAD', 'git switch -q --detach'],
  [
    'a conflicted merge with a lock',
    `git switch -qc side; echo side > b.txt; git commit -qam side; git switch -q main
     echo main > b.txt; git commit -qam main; git merge side || : > .git/index.lock; grep -q '<<<' b.txt`,
  ],
])('%s makes the round trip', async (_, script) => {
  const lab = openLab();
  lab.user(script);
  const { dir } = await lab.roundTrip(edit);
  expect(read(dir, 'b.txt')).toBe(read(lab.top, 'b.txt'));
});

test('a shallow clone gives a sound workspace and a branch, and its history once it is deepened', async () => {
  const lab = openLab();
  commitFiles(lab.top, { 'b.txt': '2\n' }, 'Second');
  openClone(lab, '--depth=1');
  const { dir, commit } = await lab.roundTrip(edit);
  expect(lab.agent(dir, 'git fsck --no-dangling; git log --format=%s')).toBe('Second\n');
  await lab.branch([commit]);
  expect(lab.user('git fsck --no-dangling; git show result:a.txt')).toBe(edit['a.txt']);
  lab.user('git fetch -q --unshallow');
  expect(lab.agent((await lab.workspace(await lab.snapshot())).dir, 'git log --format=%s')).toBe('Second\nStart\n');
});

test("a linked worktree gives its own files, and the main one's .git is untouched", async () => {
  const lab = openLab();
  const main = lab.top;
  lab.user('git worktree add -q ../linked; echo linked > ../linked/b.txt');
  lab.store.top = lab.scratch.path('linked');
  const before = fingerprint(main);
  expect(read((await lab.roundTrip(edit)).dir, 'b.txt')).toBe('linked\n');
  expect(fingerprint(main)).toEqual(before);
});

test('a dirty submodule and a nested repository are plain files; only a change inside the submodule bars a branch', async () => {
  const lab = openLab();
  addSubmodule(lab);
  makeRepo(join(lab.top, 'nested'), { 'n.txt': 'n\n' });
  writeFiles(lab.top, { 'sub/dirty.txt': 'dirty\n' });
  const inside = await lab.roundTrip('cat sub/dirty.txt >> sub/lib.txt; echo more >> nested/n.txt');
  expect(inside.paths).toEqual(['nested/n.txt', 'sub/lib.txt']);
  expect(readdirSync(join(inside.dir, 'sub'))).toEqual(['dirty.txt', 'lib.txt']);
  expect(await lab.tryBranch([inside.commit])).toMatchObject({ refusals: [{ path: 'sub/lib.txt' }] });

  await lab.branch([(await lab.task(edit)).commit], { withUncommitted: true });
  expect(lab.user('git diff --name-only main result')).toBe('a.txt\nnested/n.txt\n');
});

test('a submodule that is not checked out is named in a warning, and no patch removes it', async () => {
  const lab = openLab();
  addSubmodule(lab);
  lab.user('git submodule -q deinit sub');
  const { paths, commit } = await lab.roundTrip(edit);
  expect(lab.warnings).toEqual([expect.stringContaining('submodule sub is not checked out')]);
  expect(paths).toEqual(['a.txt']);
  await lab.branch([commit], { withUncommitted: true });
  expect(lab.user('git diff --name-only main result')).toBe('a.txt\n');
});

test('with a required filter the agent sees real content, and a branch holds the cleaned blob', async () => {
  const lab = openLab();
  addFilter(lab);
  const { dir, commit } = await lab.roundTrip('echo more >> data.big');
  expect(read(dir, 'data.big')).toBe('real content\nmore\n');
  await lab.branch([commit]);
  expect(lab.user('git cat-file blob result:data.big')).toBe('REAL CONTENT\nMORE\n');
});

test('a sparse checkout gives a complete workspace; a change outside it goes only to a branch', async () => {
  const lab = openLab({ 'in/a.txt': 'a\n', 'out/b.txt': 'b\n' });
  lab.user('git sparse-checkout set --cone --sparse-index in; echo staged > in/a.txt; git add in');
  const inside = await lab.roundTrip('cat out/b.txt >> in/a.txt');
  expect(inside.paths).toEqual(['in/a.txt']);
  expect(read(inside.dir, 'in/a.txt')).toBe('staged\nb\n');

  const { commit } = await lab.task({ 'out/b.txt': 'new\n', 'out/c.txt': 'c\n' });
  const refusals = await lab.expectRefused(commit, ['out/b.txt', 'out/c.txt']);
  expect(refusals[0]!.reason).toContain('sparse');
  await lab.branch([commit]);
  expect(lab.user('git diff --name-only main result')).toBe('out/b.txt\nout/c.txt\n');
});

test('odd names make the round trip, and each is in the patch', async () => {
  const lab = openLab();
  const names = ['-rf', '[id].ts', 'i.ts', 'say "hi"\\', 'new\nline', ':(top)x', ' 資料/résumé 1.md', 'tab\t'];
  const write = (dir: string, text: string) => {
    writeFiles(dir, Object.fromEntries(names.map((name) => [name, text + name])));
    writeFileSync(Buffer.concat([Buffer.from(`${dir}/caf`), Buffer.of(0xe9)]), text);
  };
  write(lab.top, 'old\n');
  const task = await lab.roundTrip((dir) => write(dir, 'new\n'), 'slot ü/1');
  expect(task.paths.toSorted()).toEqual([...names, 'caf\udce9'].sort());
  expect(task.applied).toEqual(contents(task.dir));
  expect(JSON.parse(JSON.stringify(task.paths))).toEqual(task.paths);
  const patch = Buffer.from(await readPatch(lab.store, lab.base, task.commit)).toString();
  expect(patch.match(/^diff --git /gm)).toHaveLength(task.paths.length);
  const { dir } = await lab.workspace(git(lab.top, 'rev-parse', 'HEAD'), task.slot);
  expect(Object.keys(contents(dir))).toEqual(['a.txt', 'b.txt']);
});

test('the store keeps borrowed objects after the lender loses them', async () => {
  const lab = openLab();
  lab.user('git gc -q');
  commitFiles(lab.top, { 'b.txt': 'second\n' });
  const lender = openClone(lab, '--shared');
  await lab.snapshot();
  rmSync(lender, { recursive: true });
  expect(lab.storeGit('fsck', '--no-dangling')).toBe('');
  expect(lab.agent((await lab.workspace()).dir, 'git log -p --no-color --no-textconv')).toContain('+second');
});

test.each([
  ['whole', [], ['a.txt', 'out/b.txt']],
  ['sparse', ['--sparse'], ['a.txt']],
])('a %s partial clone gives the files on disk, no history and no branch', async (_, options, files) => {
  const lab = openLab({ 'a.txt': 'old\n', 'out/b.txt': 'b\n' });
  commitFiles(lab.top, { 'a.txt': lines() });
  rmSync(openClone(lab, '--filter=blob:none', ...options), { recursive: true });
  const { dir, commit } = await lab.roundTrip(edit);
  expect(lab.warnings).toEqual([expect.stringContaining('partial clone')]);
  expect(Object.keys(contents(dir))).toEqual(files);
  expect(lab.agent(dir, 'git rev-list --count --all')).toBe('1\n');
  await expect(lab.branch([commit])).rejects.toMatchObject({ code: 'refused' });
  await expect(lab.snapshot('HEAD^')).rejects.toMatchObject({ code: 'git' });
});

test('the agent sees edits hidden by assume-unchanged and skip-worktree, unless the base is a ref', async () => {
  const lab = openLab();
  lab.user('git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt; echo x | tee ?.txt');
  expect(contents((await lab.workspace()).dir)).toEqual(contents(lab.top));
  expect(await lab.snapshot('HEAD')).toBe(git(lab.top, 'rev-parse', 'HEAD'));
});

test('a SHA-256 repository makes the round trip', async () => {
  const lab = openLab(undefined, ['--object-format=sha256']);
  expect((await lab.roundTrip('echo x > b.txt; git commit -qam x')).commit).toHaveLength(64);
});

test('a base ref leaves out uncommitted work, and has files in the form they take on disk', async () => {
  const lab = openLab();
  addSubmodule(lab);
  addFilter(lab);
  writeFiles(lab.top, { 'a.txt': lines({ 19: 'mine' }, '\r\n'), untracked: '1\n', 'b.txt': null });
  const { dir } = await lab.workspace(await lab.snapshot('main'));
  expect(['a.txt', 'b.txt', 'data.big', 'sub/lib.txt'].map((path) => read(dir, path))).toEqual([
    lines({}, '\r\n'),
    'b\n',
    'real content\n',
    lines(),
  ]);
  expect(existsSync(join(dir, 'untracked'))).toBe(false);
  await lab.apply((await lab.task({ 'a.txt': lines({ 2: 'agent' }, '\r\n') })).commit);
  expect(read(lab.top, 'a.txt')).toBe(lines({ 2: 'agent', 19: 'mine' }, '\r\n'));
});

test.each(['nowhere', '--all', 'HEAD:a.txt', ''])('the base "%s" is refused as bad input', async (base) => {
  const lab = openLab();
  await expect(takeSnapshot(lab.store, { runId, base })).rejects.toMatchObject({ code: 'bad_input' });
  expect(existsSync(lab.store.dir)).toBe(false);
});

test("Fanfold's own data inside the repository is not part of a snapshot", async () => {
  const lab = openLab();
  lab.store.dir = join(lab.top, 'data [1]', 'projects', 'abc');
  writeFiles(lab.top, { 'data [1]/journal.db': 'x' });
  expect((await takeSnapshot(lab.store, { runId })).commit).toBe(git(lab.top, 'rev-parse', 'HEAD'));
});

test('history is copied when the store is on another disk', async () => {
  const lab = openLab();
  lab.user('git gc -q; git commit -q --allow-empty -m Loose');
  const link = vi.spyOn(fs, 'linkSync').mockImplementation(() => {
    throw Object.assign(new Error('cross-device link'), { code: 'EXDEV' });
  });
  syncBuiltinESMExports();
  try {
    await lab.snapshot();
    expect(link).toHaveBeenCalled();
  } finally {
    link.mockRestore();
    syncBuiltinESMExports();
  }
  rmSync(lab.top, { recursive: true });
  expect(lab.agent((await lab.workspace()).dir, 'git fsck --no-dangling; git log --format=%s')).toBe('Loose\nStart\n');
});
