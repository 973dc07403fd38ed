import { existsSync, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explainingDiskErrors, namesIn, removeAll } from './disk.ts';
import { liveIndexPath } from './live-tree.ts';
import { fromSafeName } from './paths.ts';
import { clonesDir } from './slot.ts';
import { notedTips, sourceNotesPath } from './source-notes.ts';
import { runRefs, type Store, storeGit, storePath, storeScratch, unpin } from './store.ts';
import { presentObjects } from './trees.ts';

const TIP_REFS = 'refs/fanfold/tips';

/** Deletes the refs that keep a run's commits. `compactStore` frees the space. */
export function deleteRunRefs(store: Store, runId: string): Promise<void> {
  return explainingDiskErrors(async () => {
    await unpin(store, runRefs(runId));
    await rm(sourceNotesPath(store, runId), { force: true });
  });
}

/** The slots that have anything on disk. */
export function listSlots(store: Store): string[] {
  const names = [clonesDir(store), join(store.dir, 'slots')].flatMap(namesIn);
  return [...new Set(names)].sort().map(fromSafeName);
}

/** The clones of a resumed run still see the branches and tags that its source had. */
async function pinTips(store: Store): Promise<void> {
  await unpin(store, TIP_REFS);
  const present = await presentObjects(store, [...notedTips(store)]);
  await storeGit(store).run(['update-ref', '--stdin'], {
    input: present.map((id) => `update ${TIP_REFS}/${id} ${id}\n`).join(''),
    config: { 'core.fsync': 'none' },
  });
}

/**
 * Frees all that no run and no undo needs. Needs the project's lock, and no live run in the project,
 * since what a task is just saving is not pinned yet. Pooled workspaces stay usable.
 */
export function compactStore(store: Store): Promise<void> {
  return explainingDiskErrors(async () => {
    await removeAll(join(store.dir, 'tmp'));
    // It may name objects that are about to go, and git does not look in it.
    await rm(liveIndexPath(store), { force: true });
    if (!existsSync(storePath(store))) return;
    const git = storeGit(store);
    await pinTips(store);
    if (!(await git.text(['for-each-ref', '--count=1']))) {
      // Moved first, so that a crash never leaves half a store.
      await using scratch = storeScratch(store);
      await rename(storePath(store), join(scratch.dir, 'store.git'));
      return;
    }
    // A pack that is still shared with the source takes no space, and repacking it would.
    const packs = storePath(store, 'objects', 'pack');
    const shared = namesIn(packs).filter((name) => name.endsWith('.pack') && statSync(join(packs, name)).nlink > 1);
    await git.run(['pack-refs', '--all']);
    const keep = shared.map((name) => `--keep-pack=${name}`);
    await git.run(['repack', '-a', '-d', '-q', '-n', '--no-write-bitmap-index', ...keep]);
    await git.run(['prune', '--expire=now']);
  });
}
