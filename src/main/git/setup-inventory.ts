// A list of all that `setup` made, so that the slot's next task gets exactly that and nothing of the last one's.
import { type Stats, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { forEachPaced, inspector, namesIn, readIfAny, removeAll, statIfAny } from './disk.ts';
import { onDisk } from './paths.ts';
import { privatePath, workspaceDir } from './slot.ts';
import type { Store } from './store.ts';

const Inventory = z.array(z.tuple([z.string(), z.string()]));

/** Not the change time: package managers link the same files into other slots, which moves it. */
export function stampOf(stats: Stats | undefined): string {
  if (!stats) return '';
  return stats.isDirectory() ? `${stats.mode}` : `${stats.mode} ${stats.size} ${stats.mtimeMs}`;
}

/** Visits `roots` and, where `visit` says so, what is inside them. Follows no link. */
async function walk(dir: string, roots: string[], visit: (path: string, stamp: string) => boolean): Promise<void> {
  const paths = roots.filter(inspector(dir));
  await forEachPaced(paths, (path) => {
    const stats = statIfAny(onDisk(dir, path));
    if (!visit(path, stampOf(stats)) || !stats?.isDirectory()) return;
    for (const name of namesIn(onDisk(dir, path))) paths.push(`${path}/${name}`);
  });
}

export async function takeInventory(store: Store, slot: string, made: string[], copied: Set<string>): Promise<void> {
  const entries: z.output<typeof Inventory> = [];
  await walk(workspaceDir(store, slot), made, (path, stamp) => !copied.has(path) && entries.push([path, stamp]) > 0);
  writeFileSync(privatePath(store, slot, 'inventory.json'), JSON.stringify(entries));
}

/** Removes what a task added among `made`, such as a cache. False if it changed or removed any of it. */
export async function restoreInventory(store: Store, slot: string, made: string[]): Promise<boolean> {
  const dir = workspaceDir(store, slot);
  const unseen = new Map(Inventory.parse(JSON.parse(readIfAny(privatePath(store, slot, 'inventory.json')) ?? '')));
  const added: string[] = [];
  await walk(dir, made, (path, stamp) => {
    if (!unseen.has(path)) added.push(path);
    return unseen.get(path) === stamp && unseen.delete(path);
  });
  if (unseen.size > 0) return false;
  for (const path of added) await removeAll(dir, path);
  return true;
}
