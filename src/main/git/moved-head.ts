// When an agent checks out another commit, the user's uncommitted work and the results of the task's dependencies
// leave the disk. A plain diff of its files would delete them, so its change is replayed on the anchor, the commit at
// which its branch began.
import { mergeOver } from './merge.ts';
import { listChanges } from './patch.ts';
import type { Store } from './store.ts';
import { type Blob, editTree, listTree } from './trees.ts';

async function linesChanged(store: Store, from: string, to: string): Promise<Map<string, number>> {
  return new Map(
    (await listChanges(store, from, to)).map(({ path, additions, deletions }) => [path, additions + deletions]),
  );
}

/** The tree of `anchor` with the change from `movedTo` to `files`, and markers in the files where those conflict. */
export async function replayOnAnchor(
  store: Store,
  { anchor, movedTo, files }: Record<'anchor' | 'movedTo' | 'files', string>,
): Promise<{ tree: string; conflicts: string[] }> {
  const merged = await mergeOver(store, movedTo, anchor, files);
  if (merged.conflicts.length === 0) return merged;

  // A soft reset moves HEAD but not the files. A file that is closer to the anchor's version was edited from that
  // version, and is taken as it is.
  const [fromAnchor, fromMoved, onDisk] = await Promise.all([
    linesChanged(store, anchor, files),
    linesChanged(store, movedTo, files),
    listTree(store, files),
  ]);
  const stayed = merged.conflicts.filter(
    (path) => onDisk.has(path) && (fromAnchor.get(path) ?? 0) < (fromMoved.get(path) ?? 0),
  );
  const edits = stayed.map((path): [string, Blob | undefined] => [path, onDisk.get(path)]);
  return {
    tree: await editTree(store, merged.tree, edits),
    conflicts: merged.conflicts.filter((path) => !stayed.includes(path)),
  };
}
