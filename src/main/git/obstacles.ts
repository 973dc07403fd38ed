import { createHash } from 'node:crypto';
import { createReadStream, readFileSync, readlinkSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Refusal } from '../../shared/changes.ts';
import { hasFileModes } from '../process/platform.ts';
import { blockingParent, forEachPaced, inspector, namesIn, statIfAny } from './disk.ts';
import { onDisk, parentsOf } from './paths.ts';
import { type Blob, type Difference, MODE } from './trees.ts';

/** Whether `path` has the content and mode of `blob` now. An undefined `blob` matches a missing path or a folder. */
export async function holds(top: string, path: string, blob: Blob | undefined): Promise<boolean> {
  const stats = inspector(top)(path);
  if (!stats || stats.isDirectory()) return blob === undefined;
  if (!blob) return false;
  const file = onDisk(top, path);
  const hash = createHash(blob.id.length === 40 ? 'sha1' : 'sha256');
  if (stats.isSymbolicLink() && blob.mode === MODE.link) {
    const target = readlinkSync(file, 'buffer');
    hash.update(`blob ${target.length}\0`).update(target);
  } else if (stats.isFile() && blob.mode !== MODE.link) {
    const executable = (stats.mode & 0o100) !== 0;
    if (hasFileModes && executable !== (blob.mode === MODE.program)) return false;
    hash.update(`blob ${stats.size}\0`);
    // A stream takes a buffer of this size and three turns of the event loop, however small the file.
    if (stats.size <= 2 ** 16) hash.update(readFileSync(file));
    else for await (const chunk of createReadStream(file)) hash.update(chunk);
  } else {
    return false;
  }
  return hash.digest('hex') === blob.id;
}

/** Everything in the folder `path`. Its folders, itself included, come outermost first. */
export function contentsOf(top: string, path: string): { folders: string[]; files: string[] } {
  const folders = [path];
  const files: string[] = [];
  for (const folder of folders) {
    for (const name of namesIn(onDisk(top, folder))) {
      const inner = `${folder}/${name}`;
      (statIfAny(onDisk(top, inner))?.isDirectory() ? folders : files).push(inner);
    }
  }
  return { folders, files };
}

/** What on disk, unseen by a merge, is in the way of these changes. `sparse` lists the files kept off the disk. */
export async function findObstacles(top: string, changes: Difference[], sparse: string[] = []): Promise<Refusal[]> {
  const inspect = inspector(top);
  const deleted = new Set(changes.filter(({ to }) => !to).map(({ path }) => path));
  const offDisk = new Set([...sparse, ...[...new Set(sparse.flatMap(parentsOf))].filter((path) => !inspect(path))]);

  const reasonAgainst = ({ path, to }: Difference): string | undefined => {
    if ([...parentsOf(path), path].some((part) => offDisk.has(part))) return 'is outside your sparse checkout';
    if (!to) return undefined;
    const parent = blockingParent(top, path);
    if (parent && !deleted.has(parent)) return `needs ${parent} to be a folder, but it is a file or a link`;
    const otherFile = inspect(path)?.isDirectory() && contentsOf(top, path).files.find((file) => !deleted.has(file));
    return otherFile ? `would replace a folder that also holds ${otherFile}` : undefined;
  };

  const refusals: Refusal[] = [];
  const unobstructed: Difference[] = [];
  await forEachPaced(changes, (change) => {
    const reason = reasonAgainst(change);
    if (reason) refusals.push({ path: change.path, reason });
    else unobstructed.push(change);
  });
  for (const [index, { path, from }] of unobstructed.entries()) {
    // Small files are read synchronously, and this may be the window's process.
    if (index % 100 === 99) await setImmediate();
    if (await holds(top, path, from)) continue;
    refusals.push({ path, reason: from ? 'has changed in the meantime' : 'would overwrite a file that is there' });
  }
  return refusals;
}
