import { lstatSync, statSync } from 'node:fs';
import { hasFileModes } from '../process/platform.ts';
import { entriesOf, forEachPaced, removeAll } from './disk.ts';
import type { Layout } from './layout.ts';
import { onDisk, parentsOf } from './paths.ts';
import { privatePath, workspaceDir } from './slot.ts';
import type { Store } from './store.ts';

/** Git compares times in whole seconds, and a file is finished a moment after its folder changes. */
const RACY_MS = 2000;

/** Paths that the caller is about to overwrite. They stay, unless they are links or have unusual permissions. */
type Rewritten = Record<'files' | 'folders', ReadonlySet<string>>;

/** A folder that held only tracked files and these subfolders. It is not listed again while its ctime is unchanged. */
interface CleanFolder {
  ctimeMs: number;
  folders: string[];
}
const cleanFolders = new WeakMap<Layout, Map<string, CleanFolder>>();

/**
 * Removes from a workspace every path that is neither in `layout` nor in `keep`, or whose permissions differ from a
 * checkout's. It never follows a link.
 *
 * `git clean` would miss a `.git` in a tracked folder and a folder in the place of a tracked file. Git also misses a
 * `chmod` in the same second as the checkout, though not a later one. So the modes of tracked files are checked only
 * in folders that changed around then or since, and only before a checkout, which is when `rewritten` is given.
 */
export async function removeUntracked(
  store: Store,
  slot: string,
  layout: Layout,
  keep: string[],
  rewritten?: Rewritten,
): Promise<void> {
  const dir = workspaceDir(store, slot);
  const usual = statSync(privatePath(store, slot)).mode & 0o777;
  const isUsual = (mode: number, wanted: number) => !hasFileModes || (mode & 0o777) === wanted;
  const recent = statSync(privatePath(store, slot, 'index')).mtimeMs - RACY_MS;
  const kept = new Set(keep);
  const aboveKept = new Set(keep.flatMap(parentsOf));

  const clean = cleanFolders.get(layout) ?? new Map<string, CleanFolder>();
  cleanFolders.set(layout, clean);

  const unwanted: string[] = [];
  const folders = [{ prefix: '', ctimeMs: recent }];
  function visitFolder(path: string): void {
    if (kept.has(path)) return;
    const { mode, ctimeMs } = lstatSync(onDisk(dir, path));
    const belongs =
      aboveKept.has(path) || ((layout.folders.has(path) || rewritten?.folders.has(path)) && isUsual(mode, usual));
    if (belongs) folders.push({ prefix: `${path}/`, ctimeMs });
    else unwanted.push(path);
  }
  await forEachPaced(folders, ({ prefix, ctimeMs }) => {
    const changed = ctimeMs >= recent;
    const known = clean.get(`${dir}/${prefix}`);
    if (!changed && known?.ctimeMs === ctimeMs) return known.folders.forEach(visitFolder);

    const inner: string[] = [];
    let isClean = !changed;
    for (const [name, entry] of entriesOf(onDisk(dir, prefix))) {
      const path = prefix + name;
      const isTracked = layout.files.has(path) && (entry.isFile() || entry.isSymbolicLink());
      isClean &&= isTracked || entry.isDirectory();
      if (entry.isDirectory()) inner.push(path);
      else if (kept.has(path)) continue;
      else if (rewritten?.files.has(path) && entry.isFile()) {
        const { mode, nlink } = lstatSync(onDisk(dir, path));
        if (nlink > 1 || !isUsual(mode, usual & 0o666)) unwanted.push(path);
      } else if (!isTracked) {
        unwanted.push(path);
      } else if (rewritten && changed && entry.isFile()) {
        const { mode, nlink } = lstatSync(onDisk(dir, path));
        const hasOddMode = (mode & 0o7000) !== 0 || (!isUsual(mode, usual & 0o666) && !isUsual(mode, usual));
        if (hasOddMode || nlink > 1) unwanted.push(path);
      }
    }
    inner.forEach(visitFolder);
    if (isClean) clean.set(`${dir}/${prefix}`, { ctimeMs, folders: inner });
  });
  for (const path of unwanted) await removeAll(dir, path);
}
