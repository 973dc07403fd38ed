import { type Store, storeGit } from './store.ts';

/** The paths of a commit. */
export interface Layout {
  files: Set<string>;
  folders: Set<string>;
}

/** Many tasks start from the same few commits, and a commit never changes. */
const recent = new Map<string, Layout>();
const REMEMBERED = 4;

export async function layoutOf(store: Store, commit: string): Promise<Layout> {
  const known = recent.get(commit);
  if (known) return known;
  const layout: Layout = { files: new Set(), folders: new Set() };
  for (const record of await storeGit(store).fields(['ls-tree', '-r', '-t', '-z', commit])) {
    (record.startsWith('040000') ? layout.folders : layout.files).add(record.slice(record.indexOf('\t') + 1));
  }
  recent.set(commit, layout);
  for (const oldest of [...recent.keys()].slice(0, -REMEMBERED)) recent.delete(oldest);
  return layout;
}
