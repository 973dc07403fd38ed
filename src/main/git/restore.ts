// Puts back the few files that a task changed, for less than it costs to start git.
import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { blockingParent, overwrite } from './disk.ts';
import type { IndexFile } from './index-file.ts';
import { onDisk } from './paths.ts';
import { privatePath, workspaceDir } from './slot.ts';
import { SMALL_CHANGE } from './small-commit.ts';
import { type Store, storeGit } from './store.ts';
import { MODE } from './trees.ts';

/** In the order of `ids`. Nothing if one is missing. */
async function readBlobs(store: Store, ids: string[]): Promise<Buffer[] | undefined> {
  if (ids.length === 0) return [];
  let output: Buffer = Buffer.alloc(0);
  for await (const chunk of storeGit(store).ask(['cat-file', '--batch'], ids)) output = Buffer.concat([output, chunk]);
  const blobs: Buffer[] = [];
  for (const id of ids) {
    const at = output.indexOf('\n') + 1;
    const [answered, type, size] = output.toString('latin1', 0, at).split(' ');
    if (answered !== id || type !== 'blob') return undefined;
    blobs.push(output.subarray(at, at + Number(size)));
    output = output.subarray(at + Number(size) + 1);
  }
  return blobs;
}

/**
 * Writes the files of the slot's index that are not `intact`, which must be absent, and brings the index up to date.
 * False if that is better left to git, which then finishes whatever was begun.
 */
export async function restoreFiles(
  store: Store,
  slot: string,
  index: IndexFile,
  intact: ReadonlySet<string>,
): Promise<boolean> {
  const dir = workspaceDir(store, slot);
  const missing = [...index.entries].filter(([path]) => !intact.has(path));
  const entries = missing.map(([, entry]) => entry);
  if (entries.length > SMALL_CHANGE.paths) return false;
  if (entries.reduce((sum, { size }) => sum + size, 0) > SMALL_CHANGE.bytes) return false;
  if (entries.some(({ mode }) => mode !== MODE.file && mode !== MODE.program)) return false;
  try {
    const blobs = await readBlobs(
      store,
      entries.map(({ id }) => id),
    );
    for (const [nth, [path, entry]] of missing.entries()) {
      const content = blobs?.[nth];
      // Where case is ignored, a tracked link can stand in the place of a tracked folder.
      if (!content || blockingParent(dir, path)) return false;
      mkdirSync(onDisk(dir, posix.dirname(path)), { recursive: true });
      writeFileSync(onDisk(dir, path), content, { flag: 'wx', mode: entry.mode === MODE.program ? 0o777 : 0o666 });
      entry.describe(lstatSync(onDisk(dir, path), { bigint: true }));
    }
  } catch {
    return false;
  }
  overwrite(privatePath(store, slot, 'index'), index.bytes());
  return true;
}
