import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { compactStore } from '../../src/main/git/clean-up.ts';
import { filesWithMarkers, treeOf } from '../../src/main/git/merge.ts';
import { contents, type Edit, lines, openLab, read } from './lab.ts';

test("in a chain, the second task sees the first one's edit, has only its own patch, and applies both", async () => {
  const lab = openLab();
  const a = await lab.task({ 'a.txt': 'from a\n' });
  const start = await lab.merge([a.commit]);
  expect(start).toEqual({ commit: a.commit, conflicts: [] });
  const b = await lab.task('cp a.txt b.txt', start.commit);
  expect(b.paths).toEqual(['b.txt']);
  await lab.apply(b.commit);
  expect([read(lab.top, 'a.txt'), read(lab.top, 'b.txt')]).toEqual(['from a\n', 'from a\n']);
});

test('in a diamond, the last task sees distant edits to one file and has only its own patch', async () => {
  const lab = openLab();
  const a = await lab.task({ 'new.txt': 'a\n' });
  const b = await lab.task({ 'a.txt': lines({ 2: 'b' }) }, a.commit);
  const c = await lab.task({ 'a.txt': lines({ 18: 'c' }) }, a.commit);
  const merged = await lab.merge([b.commit, c.commit]);
  expect(merged.conflicts).toEqual([]);
  const d = await lab.task({ 'd.txt': 'd\n' }, merged.commit);
  expect(read(d.dir, 'a.txt')).toBe(lines({ 2: 'b', 18: 'c' }));
  expect(d.paths).toEqual(['d.txt']);

  expect(await lab.merge([a.commit, b.commit, c.commit])).toEqual(merged);
  const time = (commit: string) => Number(lab.storeGit('log', '-1', '--format=%ct', commit));
  expect(time(merged.commit)).toBe(Math.max(time(b.commit), time(c.commit)));
  await lab.apply(d.commit);
  expect(contents(lab.top)).toEqual(contents(d.dir));
});

test('every kind of clash between dependencies is named, and markers are found until resolved', async () => {
  const lab = openLab({ same: lines(), adjacent: lines(), edited: 'e\n', binary: '\0a' });
  const left = await lab.task({
    ...{ same: lines({ 5: 'left' }), adjacent: lines({ 5: 'left' }), edited: 'left\n' },
    ...{ binary: '\0left', added: 'left\n', clash: 'file\n' },
  });
  const right = await lab.task({
    ...{ same: lines({ 5: 'right' }), adjacent: lines({ 6: 'right' }), edited: null },
    ...{ binary: '\0right', added: 'right\n', 'clash/inner': 'folder\n' },
  });
  const { commit, conflicts } = await lab.merge([left.commit, right.commit]);
  expect(conflicts).toEqual(['added', 'adjacent', 'binary', 'clash', 'edited', 'same']);
  expect(await filesWithMarkers(lab.store, commit, conflicts)).toEqual(['added', 'adjacent', 'clash', 'same']);

  const partly = await lab.task("echo both > same; echo '<<<<<<< HEAD' > added; rm clash~*", commit);
  expect(await filesWithMarkers(lab.store, partly.commit, conflicts)).toEqual(['adjacent']);
  const all = await lab.merge([left.commit, right.commit, partly.commit]);
  expect(all).toEqual({ commit: partly.commit, conflicts: [] });
});

test('an edit follows a moved folder, and a file added to it keeps its path', async () => {
  const lab = openLab({ 'old/a.txt': lines(), 'old/b.txt': 'b\n' });
  const commits = [];
  for (const edit of ['mv old new', { 'old/a.txt': lines({ 1: 'edit' }) }, { 'old/c.txt': 'c\n' }, 'true']) {
    commits.push((await lab.task(edit)).commit);
  }
  const merged = await lab.merge(commits);
  expect(merged.conflicts).toEqual([]);
  const { dir } = await lab.workspace(merged.commit);
  expect(Object.keys(contents(dir))).toEqual(['new/a.txt', 'new/b.txt', 'old/c.txt']);
  expect(read(dir, 'new/a.txt')).toBe(lines({ 1: 'edit' }));
});

test('an unknown commit is an error, not a conflict', async () => {
  const lab = openLab();
  const merging = lab.merge([await lab.snapshot(), '1'.repeat(40)]);
  await expect(merging).rejects.toMatchObject({ code: 'git' });
});

test('many results merge as they would one by one, with those that cannot conflict in one step', async () => {
  const lab = openLab({
    'a.txt': lines(),
    'moved.txt': lines({ 1: 'moved' }),
    gone: 'x',
    'folder/x': 'x',
    undone: 'base',
  });
  const from = async (start: string, ...edits: Edit[]) => {
    const commits: string[] = [];
    for (const edit of edits) commits.push((await lab.task(edit, start, 'slot')).commit);
    return commits;
  };
  const [shared, chain] = await from(await lab.snapshot(), { undone: 'changed' }, { chain: '1' });
  const commits = [
    ...(await from(lab.base, { 'a.txt': lines({ 2: 'one' }) }, 'mv moved.txt there.txt', { gone: null })),
    ...(await from(lab.base, 'rm -r folder; echo x > folder', { 'moved.txt': lines({ 1: 'moved', 9: 'edit' }) })),
    // Against the base, the first of these changes nothing and the rest change `undone`.
    ...(await from(shared, { undone: 'base' }, { ':odd\nname': '1' }, { b: '2' }, { 'a.txt': lines({ 18: 'two' }) })),
    ...(await from(chain, { chain: '2' })),
    shared,
  ];
  let oneByOne = lab.base;
  for (const commit of commits) oneByOne = (await lab.merge([oneByOne, commit])).commit;

  const merged = await lab.merge(commits);
  expect([merged.conflicts, await treeOf(lab.store, merged.commit)]).toEqual([[], await treeOf(lab.store, oneByOne)]);
  expect(lab.storeGit('show', `${merged.commit}:undone`)).toBe('base');
  expect(lab.storeGit('rev-list', '--count', '--min-parents=4', merged.commit)).toBe('2');
  expect(lab.storeGit('rev-list', ...commits, `^${merged.commit}`)).toBe('');
  expect(await lab.merge(commits, 'another run')).toEqual(merged);

  const clashing = [...commits, ...(await from(lab.base, { 'chain/inner': 'x' }, { 'a.txt': lines({ 2: 'other' }) }))];
  const clashed = await lab.merge(clashing);
  expect(clashed.conflicts).toEqual(['a.txt', 'chain']);

  // From now on git can read, and not merge.
  await compactStore(lab.store);
  const [real, bin] = [lab.user('command -v git').trim(), lab.scratch.path('bin')];
  mkdirSync(bin);
  writeFileSync(`${bin}/git`, `#!/bin/sh\n[ "$1" = cat-file ] && exec '${real}' "$@"\n`, { mode: 0o755 });
  vi.stubEnv('PATH', bin);
  expect(await lab.merge(clashing)).toEqual(clashed);
});
