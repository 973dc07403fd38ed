import {
  chmodSync,
  closeSync,
  constants,
  type Dirent,
  ftruncateSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  type Stats,
  statfsSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { FanfoldError, hasCode, messageOf } from '../../shared/problem.ts';
import { remedy } from '../../shared/remedy.ts';
import { canFlushFolders } from '../process/platform.ts';
import { asFsPath, decode, onDisk, parentsOf } from './paths.ts';

// Electron would take any file named *.asar for a folder. Fanfold itself is not packed in one.
Object.assign(process, { noAsar: true });

/** Not zero, since other processes may have freed a little space since the write failed. */
const NEARLY_FULL_BYTES = 16 * 2 ** 20;

export const DISK_FULL = 'The disk is full.';

/** Git's checkout does not say why a write failed, so in that case the free space decides. */
export function isDiskFullError(stderr: string, folder: string): boolean {
  if (/No space left on device|quota exceeded|Out of diskspace/i.test(stderr)) return true;
  if (!/(unable to|couldn't|could not) write/.test(stderr)) return false;
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize < NEARLY_FULL_BYTES;
}

export function diskFull(cause: unknown): FanfoldError {
  return new FanfoldError('workspace', {
    message: DISK_FULL,
    ...remedy({ kind: 'free_space' }),
    cause,
  });
}

/** Runs `work`, turning a failure of the file system into an error that says what to do. */
export async function explainingDiskErrors<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (hasCode(error, 'ENOSPC', 'EDQUOT')) throw diskFull(error);
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new FanfoldError('workspace', {
      message: `A file could not be read or written: ${messageOf(error)}.`,
      next: 'Check that path and its permissions, then try again.',
      cause: error,
    });
  }
}

export function statIfAny(file: string | Buffer): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR', 'ELOOP')) return undefined;
    throw error;
  }
}

export function readIfAny(file: string): string | undefined {
  try {
    // A stat is cheaper than a thrown error.
    return statSync(file, { throwIfNoEntry: false }) && decode(readFileSync(file));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR')) return undefined;
    throw error;
  }
}

/** Makes `file` hold `content`. Making a file anew, or emptying one first, costs a file system many times as much. */
export function overwrite(file: string, content: Buffer): void {
  const fd = openSync(file, constants.O_WRONLY | constants.O_CREAT);
  try {
    writeFileSync(fd, content);
    ftruncateSync(fd, content.length);
  } finally {
    closeSync(fd);
  }
}

export function namesIn(folder: string | Buffer): string[] {
  try {
    return readdirSync(folder, 'buffer').map(decode);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

type Entry = Pick<Dirent, 'isDirectory' | 'isFile' | 'isSymbolicLink'>;

export function entriesOf(folder: string | Buffer): [string, Entry][] {
  const entries = readdirSync(folder, { withFileTypes: true });
  if (!entries.some(({ name }) => name.includes('\uFFFD'))) return entries.map((entry) => [entry.name, entry]);
  return readdirSync(folder, { withFileTypes: true, encoding: 'buffer' }).map((entry) => [decode(entry.name), entry]);
}

/** As `statIfAny` under `dir`, but on a disk that ignores case a name counts only as its folder lists it. */
function exactStat(dir: string): (path: string) => Stats | undefined {
  const listings = new Map<string, Set<string>>();
  let isExact = false;
  return (path) => {
    const stats = statIfAny(onDisk(dir, path));
    if (!stats || isExact) return stats;
    const [folder, name] = [path.slice(0, path.lastIndexOf('/') + 1), path.slice(path.lastIndexOf('/') + 1)];
    const flipped = name.replace(/[a-z]/i, (letter) => (letter < 'a' ? letter.toLowerCase() : letter.toUpperCase()));
    if (name === '.') return stats;
    isExact = flipped !== name && !statIfAny(onDisk(dir, folder + flipped));
    if (isExact) return stats;
    const listing = listings.get(folder) ?? new Set(namesIn(onDisk(dir, folder)).map((each) => each.normalize()));
    listings.set(folder, listing);
    return listing.has(name.normalize()) ? stats : undefined;
  };
}

/** Looks up paths under `dir` as git does: what lies behind a link is not there. Remembers the folders it saw. */
export function inspector(dir: string): (path: string) => Stats | undefined {
  const stat = exactStat(dir);
  const folders = new Map<string, boolean>();
  const isFolder = (path: string): boolean => {
    const known = folders.get(path) ?? stat(path)?.isDirectory() ?? false;
    folders.set(path, known);
    return known;
  };
  return (path) => (parentsOf(path).every(isFolder) ? stat(path) : undefined);
}

/** The first thing above `path` that exists and is not a folder. */
export function blockingParent(dir: string, path: string): string | undefined {
  return parentsOf(path).find((parent) => statIfAny(onDisk(dir, parent))?.isDirectory() === false);
}

/** Whether git can record it. */
export function isFileOrLink(stats: Stats | undefined): stats is Stats {
  return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
}

/**
 * Calls `visit` on each item, including those added meanwhile. Synchronous file calls cost a fraction of
 * asynchronous ones, so walks use them, and pause here often enough to keep the process responsive.
 */
export async function forEachPaced<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let pauseAt = performance.now() + 8;
  for (const item of items) {
    visit(item);
    if (performance.now() < pauseAt) continue;
    await setImmediate();
    pauseAt = performance.now() + 8;
  }
}

/** Removes a file, a link or a whole folder, even one that a tool made read-only. Never follows a link. */
export async function removeAll(dir: string, path = ''): Promise<void> {
  const pending = [path ? `${dir}/${path}` : dir];
  const folders: (string | Buffer)[] = [];
  await forEachPaced(pending, (full) => {
    const target = asFsPath(full);
    const stats = statIfAny(target);
    if (!stats) return;
    if (!stats.isDirectory()) return unlinkSync(target);
    if ((stats.mode & 0o700) !== 0o700) chmodSync(target, 0o700);
    folders.push(target);
    for (const name of namesIn(target)) pending.push(`${full}/${name}`);
  });
  await forEachPaced(folders.reverse(), (folder) => rmdirSync(folder));
}

/** For a file that must be on disk, and whole, before the journal names it. Until then it is called `draft`. */
export async function writeFlushed(
  file: string,
  draft: string,
  content: string | AsyncIterable<Buffer>,
): Promise<void> {
  try {
    await writeFile(draft, content, { flush: true });
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Makes the names in a folder survive a power cut. */
export async function flushFolder(folder: string | Buffer): Promise<void> {
  if (!canFlushFolders) return;
  await using handle = await open(folder, 'r');
  await handle.sync().catch((error: unknown) => {
    if (!hasCode(error, 'EINVAL', 'ENOTSUP')) throw error;
  });
}
