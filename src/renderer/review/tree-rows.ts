import type { FileDiff } from '../../shared/window/review.ts';

export interface TreeRow {
  /** A folder's ends in a slash. */
  path: string;
  name: string;
  depth: number;
  /** The file itself, or all that are under the folder. */
  files: FileDiff[];
}

/** The tree's visible rows, in the order of the diff. A folder that holds only a folder shares a row with it. */
export function treeRows(files: FileDiff[], closed: ReadonlySet<string>, parent = '', depth = 0): TreeRow[] {
  return [...entriesOf(files, parent)].flatMap(([entry, inside]) => {
    let path = entry;
    while (path.endsWith('/')) {
      const [only, other] = entriesOf(inside, path).keys();
      if (other !== undefined || !only?.endsWith('/')) break;
      path = only;
    }
    const row = { path, name: path.slice(parent.length).replace(/\/$/, ''), depth, files: inside };
    return path.endsWith('/') && !closed.has(path) ? [row, ...treeRows(inside, closed, path, depth + 1)] : [row];
  });
}

function entriesOf(files: FileDiff[], folder: string): Map<string, FileDiff[]> {
  return Map.groupBy(files, ({ path }) => path.slice(0, path.indexOf('/', folder.length) + 1 || undefined));
}
