import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readPatch, writePatch } from '../../src/main/git/patch.ts';
import { commitTree } from '../../src/main/git/trees.ts';
import { openLab } from './lab.ts';

test('patches that are asked for at once each get their own bytes, also between commits that are not related', async () => {
  const lab = openLab();
  const edits = ['echo 1 >> a.txt', 'mv a.txt c.txt', 'head -c 400000 /dev/urandom > big', 'seq 100000 > b.txt'];
  const commits = [await lab.snapshot()];
  for (const edit of edits) commits.push((await lab.task(edit)).commit);
  const pairs = commits.flatMap((from) => commits.filter((to) => to !== from).map((to) => [from, to]));

  await Promise.all(pairs.map(([from, to], at) => writePatch(lab.store, from, to, lab.scratch.path(`all/${at}`))));
  for (const [at, [from, to]] of pairs.entries()) {
    expect(readFileSync(lab.scratch.path(`all/${at}`)).equals(await readPatch(lab.store, from, to))).toBe(true);
  }
});

test('a commit that is missing is an error, never a patch with no change', async () => {
  const lab = openLab();
  const base = await lab.snapshot();
  const [missing, file] = ['1'.repeat(40), lab.scratch.path('patch')];
  const failure = { code: 'git', message: expect.stringContaining(missing) };
  await expect(writePatch(lab.store, base, missing, file)).rejects.toMatchObject(failure);
  await expect(writePatch(lab.store, missing, base, file)).rejects.toMatchObject(failure);
  expect(await writePatch(lab.store, base, await commitTree(lab.store, base, [base], 'Same'), file)).toEqual([]);
  expect(existsSync(file)).toBe(false);
});

test('a patch that cannot be written leaves no draft, and the next one is whole', async () => {
  const lab = openLab();
  const { start, commit, patch } = await lab.task('seq 100000 > b.txt');
  mkdirSync(lab.scratch.path('out/taken'), { recursive: true });
  await expect(writePatch(lab.store, start, commit, lab.scratch.path('out/taken'))).rejects.toMatchObject({
    code: 'workspace',
  });
  expect(readdirSync(lab.scratch.path('out'))).toEqual(['taken']);
  await expect(writePatch(lab.store, start, commit, '/dev/null/patch')).rejects.toMatchObject({ code: 'workspace' });
  await writePatch(lab.store, start, commit, lab.scratch.path('out/free'));
  expect(readFileSync(lab.scratch.path('out/free'), 'utf8')).toBe(patch);
});
