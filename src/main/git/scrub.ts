import { lstatSync, statSync } from 'node:fs';
import { hasFileModes } from '../process/platform.ts';
import { entriesOf, forEachPaced, removeAll } from './disk.ts';
import type { Layout } from './layout.ts';
import { onDisk, parentsOf } from './paths.ts';
import { privatePath, workspaceDir } from './slot.ts';
import type { Store } from './store.ts';

/** Git compares times in whole seconds, and a file is finished a moment after its folder changes. */
const UNNOTICED_MS = 2000;

/** What will be written over, and so stays if it is an ordinary file or folder that has no other name. */
type Rewritten = Record<'files' | 'folders', ReadonlySet<string>>;

/** One that held only tracked files and these folders. While its time stays the same, it needs no new listing. */
interface TidyFolder {
  ctimeMs: number;
  folders: string[];
}
const tidyFolders = new WeakMap<Layout, Map<string, TidyFolder>>();

/**
 * Removes from a workspace all that is neither in `layout` nor in `keep`, never following a link, and all whose
 * permissions are not those of a checkout. Git would miss a `.git` in a tracked folder, a folder in the place of
 * a tracked file, and a `chmod` in the same second as the checkout. It does notice any later one, so only the
 * files of folders that changed about then, or since, need a look of their own. They get it only before a
 * checkout, which is when `rewritten` is given.
 */
export async function removeStrays(
  store: Store,
  slot: string,
  layout: Layout,
  keep: string[],
  rewritten?: Rewritten,
): Promise<void> {
  const dir = workspaceDir(store, slot);
  const usual = statSync(privatePath(store, slot)).mode & 0o777;
  const isUsual = (mode: number, wanted: number) => !hasFileModes || (mode & 0o777) === wanted;
  const recent = statSync(privatePath(store, slot, 'index')).mtimeMs - UNNOTICED_MS;
  const kept = new Set(keep);
  const aboveKept = new Set(keep.flatMap(parentsOf));

  const tidy = tidyFolders.get(layout) ?? new Map<string, TidyFolder>();
  tidyFolders.set(layout, tidy);

  const strays: string[] = [];
  const folders = [{ prefix: '', ctimeMs: recent }];
  function visitFolder(path: string): void {
    if (kept.has(path)) return;
    const { mode, ctimeMs } = lstatSync(onDisk(dir, path));
    const belongs =
      aboveKept.has(path) || ((layout.folders.has(path) || rewritten?.folders.has(path)) && isUsual(mode, usual));
    if (belongs) folders.push({ prefix: `${path}/`, ctimeMs });
    else strays.push(path);
  }
  await forEachPaced(folders, ({ prefix, ctimeMs }) => {
    const changed = ctimeMs >= recent;
    const known = tidy.get(`${dir}/${prefix}`);
    if (!changed && known?.ctimeMs === ctimeMs) return known.folders.forEach(visitFolder);

    const inner: string[] = [];
    let isTidy = !changed;
    for (const [name, entry] of entriesOf(onDisk(dir, prefix))) {
      const path = prefix + name;
      const isTracked = layout.files.has(path) && (entry.isFile() || entry.isSymbolicLink());
      isTidy &&= isTracked || entry.isDirectory();
      if (entry.isDirectory()) inner.push(path);
      else if (kept.has(path)) continue;
      else if (rewritten?.files.has(path) && entry.isFile()) {
        const { mode, nlink } = lstatSync(onDisk(dir, path));
        if (nlink > 1 || !isUsual(mode, usual & 0o666)) strays.push(path);
      } else if (!isTracked) {
        strays.push(path);
      } else if (rewritten && changed && entry.isFile()) {
        const { mode, nlink } = lstatSync(onDisk(dir, path));
        const hasOddMode = (mode & 0o7000) !== 0 || (!isUsual(mode, usual & 0o666) && !isUsual(mode, usual));
        if (hasOddMode || nlink > 1) strays.push(path);
      }
    }
    inner.forEach(visitFolder);
    if (isTidy) tidy.set(`${dir}/${prefix}`, { ctimeMs, folders: inner });
  });
  for (const path of strays) await removeAll(dir, path);
}
