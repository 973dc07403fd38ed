// Gives a clone its own copy of the user's packages. A copy is kept from task to task, and only what a task did to it
// is undone. It is never a hard link, through which a write would reach the user's file.
import { mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { FanfoldError, ignoringErrors, messageOf } from '../../shared/problem.ts';
import { copyOptions, hasSystemShell } from '../process/platform.ts';
import { type Moves, repointer } from '../process/repoint.ts';
import { runTool } from '../process/run-program.ts';
import { repointFile } from './copy.ts';
import { diskFull, isDiskFullError, namesIn, removeAll, statIfAny } from './disk.ts';
import { type Inventory, removeAdditions, takeInventory } from './inventory.ts';
import { sourceOf, TOOL_CACHES } from './package-source.ts';
import type { PackageFolder } from './packages.ts';
import { isWithin } from './paths.ts';
import { privatePath, workspaceDir } from './slot.ts';
import type { Store } from './store.ts';

const NAMES_AT_ONCE = 500;
/** Beyond this many, one `cp` of everything is quicker than one for each. */
const MOST_REPAIRS = 100;

/** By the folder's path. */
type Records = Record<string, { digest: string; dir: string; entries: [string, string][] }>;

async function copyInto(folder: string, sources: string[]): Promise<void> {
  mkdirSync(folder, { recursive: true });
  for (let at = 0; at < sources.length; at += NAMES_AT_ONCE) {
    await runTool('cp', [...copyOptions, '--', ...sources.slice(at, at + NAMES_AT_ONCE), folder], '/');
  }
}

async function copyPart(dir: string, { path: root, source }: PackageFolder, path: string): Promise<void> {
  const [from, to] = [source + path.slice(root.length), join(dir, path)];
  await removeAll(dir, path);
  // The user has removed it meanwhile.
  if (!statIfAny(from)) return;
  if (!hasSystemShell) return cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  if (path !== root) return copyInto(dirname(to), [from]);
  if (!statSync(from).isDirectory()) return cp(from, to);
  const names = namesIn(from).filter((name) => !TOOL_CACHES.has(name));
  await copyInto(
    to,
    names.map((name) => join(from, name)),
  );
}

/** Copies these parts of a package folder, all of it by default, and points them at the clone `dir`. */
export async function copyPackages(
  top: string,
  dir: string,
  folder: PackageFolder,
  moves: Moves,
  parts = [folder.path],
): Promise<void> {
  const source = await sourceOf(top, folder);
  const copyParts = async (): Promise<void> => {
    for (const part of parts) await copyPart(dir, folder, part);
  };
  const [copied, searched] = await Promise.allSettled([copyParts(), source.filesWithPaths()]);
  if (copied.status === 'rejected') throw notCopied(folder, dir, copied.reason);
  if (searched.status === 'rejected') throw notCopied(folder, dir, searched.reason);

  const repoint = repointer(moves);
  const fresh = new Set(parts);
  for (const path of searched.value) if (isWithin(fresh, path)) repointFile(join(dir, path), repoint);
  for (const [path, target] of source.links) {
    if (!isWithin(fresh, path) || !statIfAny(join(dir, path))?.isSymbolicLink()) continue;
    rmSync(join(dir, path));
    symlinkSync(repoint(target), join(dir, path));
  }
}

function notCopied({ source }: PackageFolder, dir: string, cause: unknown): FanfoldError {
  if (isDiskFullError(messageOf(cause), dir)) return diskFull(cause);
  return new FanfoldError('workspace', {
    message: `The packages in ${source} could not be copied into the task's clone: ${messageOf(cause)}`,
    next: 'Mend that and resume the run, or give the plan a `setup` that installs them.',
    cause,
  });
}

/** Makes these folders of a prepared slot equal to new copies. */
export async function syncPackages(store: Store, slot: string, folders: PackageFolder[], moves: Moves): Promise<void> {
  if (folders.length === 0) return;
  const [dir, file] = [workspaceDir(store, slot), privatePath(store, slot, 'packages.json')];
  // A copy that a crash cuts short differs from its record, as any new file does, and so is made again.
  const records: Records = ignoringErrors(() => JSON.parse(readFileSync(file, 'utf8'))) ?? {};
  let isChanged = false;
  for (const folder of folders) {
    const { path: root } = folder;
    const { digest } = await sourceOf(store.top, folder);
    const last = Object.hasOwn(records, root) ? records[root] : undefined;
    const inventory: Inventory = new Map(last?.digest === digest && last.dir === dir ? last.entries : []);
    const damaged = inventory.size > 0 ? await removeAdditions(dir, [root], inventory) : new Set([root]);
    if (damaged.size === 0) continue;

    const outermost = [...damaged].filter((path) => !damaged.has(posix.dirname(path)));
    const parts = outermost.length > MOST_REPAIRS ? [root] : outermost;
    await copyPackages(store.top, dir, folder, moves, parts);
    const kept = parts.includes(root) ? [] : [...inventory].filter(([path]) => !damaged.has(path));
    records[root] = { digest, dir, entries: [...kept, ...(await takeInventory(dir, parts))] };
    isChanged = true;
  }
  if (isChanged) writeFileSync(file, JSON.stringify(records));
}
