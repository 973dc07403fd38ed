// What a slot's index says of its files, read without git. In a small repository, starting git costs more than
// looking at every file. Git also compares times in whole seconds, so it reads all of a young clone again.
import { readFileSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { hasFileModes } from '../process/platform.ts';
import { hashObject } from './loose-objects.ts';
import { decode, onDisk } from './paths.ts';
import { privatePath, workspaceDir } from './slot.ts';
import type { Store } from './store.ts';
import { type Blob, MODE } from './trees.ts';

/** About a thousand files. For more, git and its threads are quicker, and this thread stays free. */
const LARGEST_INDEX_BYTES = 100 * 1024;
/** Of all the files together. */
const MOST_READ_BYTES = 2 ** 20;

interface Entry extends Blob, Pick<Stats, 'ctimeMs' | 'mtimeMs' | 'ino' | 'size'> {}

export interface CheckedOut {
  files: ReadonlyMap<string, Blob>;
  /** `untouched` since the checkout, or else how its content compares, where that is quick and sure to tell. */
  compare(path: string, stats: Stats): 'untouched' | 'same' | 'edited' | 'unknown';
}

/** Version 2 of gitformat-index, the one that git writes with our settings. `idBytes` is the length of a hash. */
function parseIndex(index: Buffer, idBytes: number): Map<string, Entry> | undefined {
  if (index.toString('latin1', 0, 8) !== 'DIRC\0\0\0\x02') return undefined;
  const entries = new Map<string, Entry>();
  const time = (at: number): number => index.readUInt32BE(at) * 1e3 + index.readUInt32BE(at + 4) / 1e6;
  for (let at = 12, left = index.readUInt32BE(8); left > 0; left--) {
    const nameAt = at + 42 + idBytes;
    const end = index.indexOf(0, nameAt);
    entries.set(decode(index.subarray(nameAt, end)), {
      ctimeMs: time(at),
      mtimeMs: time(at + 8),
      ino: index.readUInt32BE(at + 20),
      mode: index.readUInt32BE(at + 24).toString(8),
      size: index.readUInt32BE(at + 36),
      id: index.toString('hex', at + 40, at + 40 + idBytes),
    });
    // One to eight NULs pad an entry to a multiple of eight bytes.
    at += (end - at + 8) & ~7;
  }
  return entries;
}

export function modeOf(stats: Stats): string {
  return stats.isSymbolicLink() ? MODE.link : stats.mode & 0o100 ? MODE.program : MODE.file;
}

/** Nothing where only git can tell. `start` is the commit that was checked out. */
export function readCheckedOut(store: Store, slot: string, start: string): CheckedOut | undefined {
  const [dir, index] = [workspaceDir(store, slot), privatePath(store, slot, 'index')];
  const { size, mtimeMs: writtenMs } = statSync(index);
  if (!hasFileModes || size > LARGEST_INDEX_BYTES) return undefined;
  const files = parseIndex(readFileSync(index), start.length / 2);
  if (!files) return undefined;
  let read = 0;

  return {
    files,
    compare(path, stats) {
      const entry = files.get(path);
      if (entry?.mode !== modeOf(stats)) return 'unknown';
      const looksUntouched =
        stats.ctimeMs === entry.ctimeMs &&
        stats.mtimeMs === entry.mtimeMs &&
        stats.size === entry.size &&
        stats.ino % 2 ** 32 === entry.ino;
      // A file written in the same tick of the clock as the index could have been edited within that tick too.
      if (looksUntouched && entry.ctimeMs < writtenMs) return 'untouched';
      if (read + stats.size > MOST_READ_BYTES) return 'unknown';
      read += stats.size;
      const content = stats.isFile() ? readFileSync(onDisk(dir, path)) : readlinkSync(onDisk(dir, path), 'buffer');
      if (hashObject('blob', content, start).id !== entry.id) return 'edited';
      return looksUntouched ? 'untouched' : 'same';
    },
  };
}
