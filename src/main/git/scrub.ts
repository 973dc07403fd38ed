import { type Dirent, readdirSync } from 'node:fs';
import { forEachPaced, removeAll } from './disk.ts';
import type { Layout } from './layout.ts';
import { decode, onDisk, parentsOf } from './paths.ts';

type Entry = Pick<Dirent, 'isDirectory' | 'isFile' | 'isSymbolicLink'>;

function entriesOf(folder: string | Buffer): [string, Entry][] {
  const entries = readdirSync(folder, { withFileTypes: true });
  if (!entries.some(({ name }) => name.includes('\uFFFD'))) return entries.map((entry) => [entry.name, entry]);
  return readdirSync(folder, { withFileTypes: true, encoding: 'buffer' }).map((entry) => [decode(entry.name), entry]);
}

/**
 * Removes from `dir` all that is neither in `layout` nor in `keep`, never following a link.
 * `git clean` would miss a `.git` in a tracked folder and a folder in the place of a tracked file.
 */
export async function removeStrays(dir: string, layout: Layout, keep: string[]): Promise<void> {
  const kept = new Set(keep);
  const aboveKept = new Set(keep.flatMap(parentsOf));
  const strays: string[] = [];
  const prefixes = [''];
  await forEachPaced(prefixes, (prefix) => {
    for (const [name, entry] of entriesOf(onDisk(dir, prefix))) {
      const path = prefix + name;
      if (kept.has(path)) continue;
      if (!entry.isDirectory()) {
        if (!layout.files.has(path) || !(entry.isFile() || entry.isSymbolicLink())) strays.push(path);
      } else if (layout.folders.has(path) || aboveKept.has(path)) prefixes.push(`${path}/`);
      else strays.push(path);
    }
  });
  for (const path of strays) await removeAll(dir, path);
}
