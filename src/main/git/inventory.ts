// Records the contents of some folders of a clone, so that what one task does to them can be undone for the next.
import type { Stats } from 'node:fs';
import { forEachPaced, inspector, namesIn, removeAll, statIfAny } from './disk.ts';
import { onDisk } from './paths.ts';

/** For each path, its `stampOf`: the mode, size and times that show a change. */
export type Inventory = Map<string, string>;

export function stampOf(stats: Stats | undefined): string {
  if (!stats) return '';
  if (stats.isDirectory()) return `${stats.mode}`;
  // Package managers link one file into many folders, and each new link moves its change time.
  return `${stats.mode} ${stats.size} ${stats.mtimeMs} ${stats.nlink === 1 ? stats.ctimeMs : ''}`;
}

/** Visits `roots` and, where `visit` says so, what is inside them. Follows no link. */
export async function walk(
  dir: string,
  roots: string[],
  visit: (path: string, stats: Stats) => boolean,
): Promise<void> {
  const paths = roots.filter(inspector(dir));
  await forEachPaced(paths, (path) => {
    const stats = statIfAny(onDisk(dir, path));
    if (!stats || !visit(path, stats) || !stats.isDirectory()) return;
    for (const name of namesIn(onDisk(dir, path))) paths.push(`${path}/${name}`);
  });
}

export async function takeInventory(dir: string, roots: string[], except = new Set<string>()): Promise<Inventory> {
  const inventory: Inventory = new Map();
  await walk(dir, roots, (path, stats) => !except.has(path) && Boolean(inventory.set(path, stampOf(stats))));
  return inventory;
}

/** Removes what a task added in `roots`, such as a cache. Gives what it changed or removed, with all inside that. */
export async function removeAdditions(dir: string, roots: string[], inventory: Inventory): Promise<Set<string>> {
  const unseen = new Set(inventory.keys());
  const added: string[] = [];
  await walk(dir, roots, (path, stats) => {
    const stamp = inventory.get(path);
    if (stamp === undefined) added.push(path);
    return stamp === stampOf(stats) && unseen.delete(path);
  });
  for (const path of added) await removeAll(dir, path);
  return unseen;
}
