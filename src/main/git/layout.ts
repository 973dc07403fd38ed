import { remembering } from './remember.ts';
import { type Store, storeGit } from './store.ts';
import { type Blob, MODE, parseEntry } from './trees.ts';

/** The paths of a commit. */
export interface Layout {
  files: Set<string>;
  folders: Set<string>;
  /** What lies directly in a folder, by name. `prefix` is empty, or ends in a slash. */
  entriesIn(prefix: string): Map<string, Blob>;
}

/** Many tasks start from the same few commits. */
const remembered = remembering<Layout>(4);

export function layoutOf(store: Store, commit: string): Promise<Layout> {
  return remembered(commit, async () => {
    const [files, folders] = [new Set<string>(), new Set<string>()];
    const records = await storeGit(store).fields(['ls-tree', '-r', '-t', '-z', commit]);
    const byFolder = Map.groupBy(records, (record) => {
      const path = record.slice(record.indexOf('\t') + 1);
      (record.startsWith(MODE.folder) ? folders : files).add(path);
      return path.slice(0, path.lastIndexOf('/') + 1);
    });
    const entriesIn = (prefix: string): Map<string, Blob> =>
      new Map(
        byFolder
          .get(prefix)
          ?.map(parseEntry)
          .map(([path, entry]) => [path.slice(prefix.length), entry]),
      );
    return { files, folders, entriesIn };
  });
}
