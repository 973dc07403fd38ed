import { remembering } from './remember.ts';
import { type Store, storeGit } from './store.ts';

/** The paths of a commit. */
export interface Layout {
  files: Set<string>;
  folders: Set<string>;
}

/** Many tasks start from the same few commits. */
const remembered = remembering<Layout>(4);

export function layoutOf(store: Store, commit: string): Promise<Layout> {
  return remembered(commit, async () => {
    const layout: Layout = { files: new Set(), folders: new Set() };
    for (const record of await storeGit(store).fields(['ls-tree', '-r', '-t', '-z', commit])) {
      (record.startsWith('040000') ? layout.folders : layout.files).add(record.slice(record.indexOf('\t') + 1));
    }
    return layout;
  });
}
