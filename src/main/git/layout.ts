import { commitCache } from './commit-cache.ts';
import { isDependencyFile } from './dependency-files.ts';
import { type Store, storeGit } from './store.ts';
import { type Blob, MODE, parseEntry } from './trees.ts';

/** The paths of a commit. */
export interface Layout {
  files: Map<string, Blob>;
  folders: Set<string>;
  /** Those of its files that are links. */
  links: string[];
  /** Those that are manifests or lock files. */
  manifests: Map<string, Blob>;
}

/** Many tasks start from the same few commits. */
const cached = commitCache<Layout>(8);

export function layoutOf(store: Store, commit: string): Promise<Layout> {
  return cached(commit, async () => {
    const layout: Layout = { files: new Map(), folders: new Set(), links: [], manifests: new Map() };
    for (const record of await storeGit(store).fields(['ls-tree', '-r', '-t', '-z', commit])) {
      const [path, entry] = parseEntry(record);
      if (entry.mode === MODE.folder) layout.folders.add(path);
      else layout.files.set(path, entry);
      if (entry.mode === MODE.link) layout.links.push(path);
      if (entry.mode !== MODE.folder && isDependencyFile(path)) layout.manifests.set(path, entry);
    }
    return layout;
  });
}

export function hasPath({ files, folders }: Layout, path: string): boolean {
  return files.has(path) || folders.has(path);
}
