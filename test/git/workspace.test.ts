import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { captureWorkspace } from '../../src/main/git/capture.ts';
import { compactStore, deleteRunRefs, listSlots } from '../../src/main/git/clean-up.ts';
import { forgetApply } from '../../src/main/git/recover.ts';
import { workspaceDir } from '../../src/main/git/slot.ts';
import { shareSnapshot, takeSnapshot } from '../../src/main/git/snapshot.ts';
import { prepareWorkspace, removeWorkspace } from '../../src/main/git/workspace.ts';
import { fingerprint, writeFiles } from '../support/repo.ts';
import { contents, openLab, read, runId } from './lab.ts';

test('a reused slot equals a new workspace, whatever the last task did, and nothing outside is touched', async () => {
  const files = ['same', 'locked', 'swapped', 'linked/x', 'nested/y', 'private/z', 'pipe', 'dropped'];
  const lab = openLab({ '.gitignore': '*.log\n', ...Object.fromEntries(files.map((path) => [path, `${path}\n`])) });
  const next = await lab.task({ added: 'added\n', dropped: null });
  const { dir } = await lab.task(
    `echo x > new; git add .; git commit -qm x; git config alias.x y; : > .git/index.lock; echo x > nested/x.log
     git -c core.hooksPath=/dev/null init -q nested; mv linked ../../outside; ln -s ../../outside linked; mkdir -p empty/er
     chmod 600 locked; chmod 700 private; rm swapped pipe dropped; mkdir swapped dropped; echo x | tee swapped/x dropped/x; mkfifo pipe
     mkdir -p cache/ro; : > cache/ro/f; chmod 500 cache/ro`,
    lab.base,
    'pooled',
  );
  const outside = fingerprint(join(lab.store.dir, 'outside'));
  const identity = () => `${statSync(join(dir, 'same')).ino} ${statSync(join(dir, 'same')).ctimeMs}`;
  const untouched = identity();

  await lab.workspace(next.commit, 'pooled');
  const fresh = await lab.workspace(next.commit);
  expect(fingerprint(dir, { skip: ['index'] })).toEqual(fingerprint(fresh.dir, { skip: ['index'] }));
  expect(fingerprint(join(lab.store.dir, 'outside'))).toEqual(outside);
  expect(identity(), 'an unchanged file is not written again').toBe(untouched);
});

test('a workspace that was replaced by a link is made anew, and the target is untouched', async () => {
  const lab = openLab();
  const { dir, slot } = await lab.workspace();
  const before = fingerprint(lab.top);
  lab.user(`rm -r '${dir}'; ln -s "$PWD" '${dir}'`);
  await lab.workspace(lab.base, slot);
  expect(contents(dir)).toEqual(contents(lab.top));
  expect(fingerprint(lab.top)).toEqual(before);
});

test('tasks of two runs, their merges and an apply go on at once', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ 'b.txt': 'applied\n' });
  await shareSnapshot(lab.store, { runId: 'run-2', from: runId, commit: lab.base });
  const run = async (id: string) => {
    const tasks = ['x', 'y', 'z'].map(async (name) => {
      const at = { runId: id, start: lab.base };
      await prepareWorkspace(lab.store, id + name, at);
      writeFiles(workspaceDir(lab.store, id + name), { [name]: id });
      return (await captureWorkspace(lab.store, id + name, at)).commit;
    });
    const merged = await lab.merge(await Promise.all(tasks), id);
    return lab.storeGit('show', ...['x', 'y', 'z', 'b.txt'].map((name) => `${merged.commit}:${name}`));
  };
  const [one, two] = await Promise.all([run(runId), run('run-2'), lab.apply(commit)]);
  expect([one, two]).toEqual(['run-1run-1run-1b', 'run-2run-2run-2b']);
  expect(read(lab.top, 'b.txt')).toBe('applied\n');
});

test("compacting frees a deleted run, and keeps other runs, their source's branches, the pool and an undo", async () => {
  const lab = openLab();
  lab.user('git gc -q; git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main');
  const dropped = await lab.task({ dropped: 'only here\n' }, undefined, 'slot ü');
  const { applyId } = await lab.apply((await lab.task({ 'b.txt': 'applied\n' }, undefined, 'other')).commit);
  const kept = { runId: 'run-10', start: lab.base };
  await shareSnapshot(lab.store, { runId: kept.runId, from: runId, commit: lab.base });
  await prepareWorkspace(lab.store, 'other', kept);
  writeFiles(workspaceDir(lab.store, 'other'), { kept: 'kept\n' });
  const { commit } = await captureWorkspace(lab.store, 'other', kept);
  lab.user('git branch -qD side');

  const before = fingerprint(lab.top);
  writeFiles(lab.store.dir, { 'store.git/packed-refs.lock': 'left by a crash' });
  await deleteRunRefs(lab.store, runId);
  await compactStore(lab.store);
  expect(fingerprint(lab.top)).toEqual(before);
  expect(() => lab.storeGit('cat-file', '-e', dropped.commit)).toThrow();
  expect(lab.storeGit('fsck', '--no-dangling')).toBe('');
  await prepareWorkspace(lab.store, dropped.slot, { ...kept, start: commit });
  expect(lab.agent(dropped.dir, 'ls; git log -1 --format=%s side')).toBe('a.txt\nb.txt\nkept\nSide\n');
  await lab.undo(applyId);
  expect(read(lab.top, 'b.txt')).toBe('b\n');

  expect(listSlots(lab.store)).toEqual(['other', 'slot ü']);
  await removeWorkspace(lab.store, 'other');
  expect(listSlots(lab.store)).toEqual(['slot ü']);
  await deleteRunRefs(lab.store, kept.runId);
  await forgetApply(lab.store, applyId);
  await compactStore(lab.store);
  expect(existsSync(join(lab.store.dir, 'store.git'))).toBe(false);
  await takeSnapshot(lab.store, { runId });
  expect((await lab.roundTrip({ again: '1\n' }, dropped.slot)).paths).toEqual(['again']);
});

test('a full disk fails a checkout with a clear error, leaves no half clone and loses no finished work', async () => {
  const lab = openLab();
  const { commit } = await lab.task({ 'b.txt': 'finished\n' }, undefined, 'first');
  const [real, path] = [lab.user('command -v git').trim(), process.env.PATH];
  mkdirSync(lab.scratch.path('bin'));
  const full = `[ "$1" = read-tree ] && { echo 'error: unable to write file: No space left on device' >&2; exit 128; }`;
  writeFileSync(lab.scratch.path('bin', 'git'), `#!/bin/sh\n${full}\nexec '${real}' "$@"\n`, { mode: 0o755 });
  vi.stubEnv('PATH', lab.scratch.path('bin'));
  await expect(prepareWorkspace(lab.store, 'second', { runId, start: lab.base })).rejects.toMatchObject({
    code: 'workspace',
    message: 'The disk is full.',
    next: expect.stringContaining('fanfold gc'),
  });
  vi.stubEnv('PATH', path);
  expect(listSlots(lab.store)).toEqual(['first']);
  expect((await lab.apply(commit)).files).toEqual(['b.txt']);
});
