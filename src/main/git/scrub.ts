import { lstatSync, type Stats } from 'node:fs';
import { forEachPaced, namesIn, removeAll } from './disk.ts';
import type { Layout } from './layout.ts';
import { onDisk, parentsOf } from './paths.ts';

/**
 * Removes from `dir` all that is neither in `layout` nor in `keep`, never following a link, and all whose
 * permissions are not those of a checkout. `usual` is what a new folder gets. Git would miss a `.git` in a tracked
 * folder, a folder in the place of a tracked file, and a `chmod` in the same second as the checkout.
 */
export async function removeStrays(dir: string, layout: Layout, keep: string[], usual: number): Promise<void> {
  const kept = new Set(keep);
  const aboveKept = new Set(keep.flatMap(parentsOf));
  const belongs = (path: string, stats: Stats): boolean => {
    const permissions = stats.mode & 0o777;
    const isUsual = process.platform === 'win32' || permissions === usual;
    if (stats.isDirectory()) return aboveKept.has(path) || (layout.folders.has(path) && isUsual);
    const isPlain = stats.isFile() && (isUsual || permissions === (usual & 0o666));
    return layout.files.has(path) && (isPlain || stats.isSymbolicLink());
  };

  const strays: string[] = [];
  const prefixes = [''];
  await forEachPaced(prefixes, (prefix) => {
    for (const name of namesIn(onDisk(dir, prefix))) {
      const path = prefix + name;
      if (kept.has(path)) continue;
      const stats = lstatSync(onDisk(dir, path));
      if (!belongs(path, stats)) strays.push(path);
      else if (stats.isDirectory()) prefixes.push(`${path}/`);
    }
  });
  for (const path of strays) await removeAll(dir, path);
}
