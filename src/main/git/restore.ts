// Puts back the few files that a task changed, for less than it costs to start git.
import { closeSync, fstatSync, mkdirSync, open, readFileSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { promisify } from 'node:util';
import { blockingParent, overwrite, statIfAny } from './disk.ts';
import type { IndexEntry, IndexFile } from './index-file.ts';
import { hashObject } from './loose-objects.ts';
import { onDisk } from './paths.ts';
import { privatePath, workspaceDir } from './slot.ts';
import { SMALL_CHANGE } from './small-commit.ts';
import type { Store } from './store.ts';
import { MODE } from './trees.ts';

const openFile = promisify(open);

/** The user's own file, if it still has that content, as it mostly does. */
function originalOf(store: Store, path: string, { id, size }: IndexEntry): Buffer | undefined {
  const stats = statIfAny(onDisk(store.top, path));
  if (!stats?.isFile() || stats.size !== size) return undefined;
  const content = readFileSync(onDisk(store.top, path));
  return hashObject('blob', content, id).id === id ? content : undefined;
}

/**
 * In a workspace with only its `intact` files left, writes the others, and brings the index up to date.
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
    for (const [path, entry] of missing) {
      const content = originalOf(store, path, entry);
      // Where case is ignored, a tracked link can stand in the place of a tracked folder.
      if (!content || blockingParent(dir, path)) return false;
      mkdirSync(onDisk(dir, posix.dirname(path)), { recursive: true });
      const fd = await openFile(onDisk(dir, path), 'wx', entry.mode === MODE.program ? 0o777 : 0o666);
      try {
        writeFileSync(fd, content);
        entry.restamp(fstatSync(fd, { bigint: true }));
      } finally {
        closeSync(fd);
      }
    }
  } catch {
    return false;
  }
  overwrite(privatePath(store, slot, 'index'), index.bytes());
  return true;
}
