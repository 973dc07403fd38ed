// What a slot's index says of its files, read without git. In a small repository, starting git costs more than
// looking at every file. Git also compares times in whole seconds, so it reads all of a young clone again.
import { readFileSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { hasFileModes } from '../process/platform.ts';
import { type IndexFile, parseIndex } from './index-file.ts';
import { hashObject } from './loose-objects.ts';
import { onDisk } from './paths.ts';
import { privatePath, workspaceDir } from './slot.ts';
import type { Store } from './store.ts';
import { MODE } from './trees.ts';

/** About a thousand files. For more, git and its threads are quicker, and this thread stays free. */
const LARGEST_INDEX_BYTES = 100 * 1024;
/** Of all the files together. */
const MOST_READ_BYTES = 2 ** 20;

export interface CheckedOut extends IndexFile {
  /**
   * `untouched` since the checkout, or `alike` where the times cannot prove that and only a `chmod` could be hidden.
   * Otherwise how its content compares, where that is quick and sure to tell.
   */
  compare(path: string, stats: Stats): 'untouched' | 'alike' | 'same' | 'edited' | 'unknown';
}

export function modeOf(stats: Stats): string {
  return stats.isSymbolicLink() ? MODE.link : stats.mode & 0o100 ? MODE.program : MODE.file;
}

/** Nothing where only git can tell. `start` is the commit that was checked out. */
export function readCheckedOut(store: Store, slot: string, start: string): CheckedOut | undefined {
  const [dir, file] = [workspaceDir(store, slot), privatePath(store, slot, 'index')];
  const { size, mtimeMs: writtenMs } = statSync(file);
  if (!hasFileModes || size > LARGEST_INDEX_BYTES) return undefined;
  const index = parseIndex(readFileSync(file), start);
  if (!index) return undefined;
  let read = 0;

  return {
    ...index,
    compare(path, stats) {
      const entry = index.entries.get(path);
      if (entry?.mode !== modeOf(stats)) return 'unknown';
      const looksUntouched = entry.matches(stats);
      // A file written in the same tick of the clock as the index could have been edited within that tick too.
      if (looksUntouched && stats.ctimeMs < writtenMs) return 'untouched';
      if (read + stats.size > MOST_READ_BYTES) return 'unknown';
      read += stats.size;
      const content = stats.isFile() ? readFileSync(onDisk(dir, path)) : readlinkSync(onDisk(dir, path), 'buffer');
      if (hashObject('blob', content, start).id !== entry.id) return 'edited';
      return looksUntouched ? 'alike' : 'same';
    },
  };
}
