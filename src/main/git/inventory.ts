// A list of all that is in some folders of a clone, so that its next task gets exactly that and nothing of the last one's.
import type { Stats } from 'node:fs';
import { forEachPaced, inspector, namesIn, removeAll, statIfAny } from './disk.ts';
import { onDisk } from './paths.ts';

/** Stamps by path. */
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
