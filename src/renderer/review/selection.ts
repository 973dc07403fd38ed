// From what is ticked to what the engine is asked for.

import type { SelectedFile } from '../../shared/changes.ts';
import { ancestorsOf, descendantsOf } from '../../shared/graph/relations.ts';
import { graphOf } from '../../shared/run/model/graph.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { FileDiff, ReviewNotes } from '../../shared/window/review.ts';

export interface Selection {
  runId: string;
  taskIds: string[];
  /** Absent if every file is ticked in full. */
  only?: SelectedFile[];
}

type Dropped = ReviewNotes['dropped'];

export function inclusionOf(files: FileDiff[], dropped: Dropped): boolean | 'mixed' {
  if (files.every(({ id }) => !dropped[id]?.length)) return true;
  return files.every(({ id, hunks }) => dropped[id]?.length === hunks) ? false : 'mixed';
}

export function selectedParts(files: FileDiff[], dropped: Dropped): SelectedFile[] | undefined {
  if (inclusionOf(files, dropped) === true) return undefined;
  return files.flatMap(({ id, path, hunks: count }) => {
    const hunks = [...Array(count).keys()].filter((hunk) => !dropped[id]?.includes(hunk));
    if (hunks.length === 0) return [];
    return hunks.length === count ? { path } : { path, hunks };
  });
}

export function withAncestors(run: Run, taskIds: string[]): Set<string> {
  return new Set([...taskIds, ...ancestorsOf(graphOf(run), taskIds)]);
}

export function withDescendants(run: Run, taskIds: string[]): Set<string> {
  return new Set([...taskIds, ...descendantsOf(graphOf(run), taskIds)]);
}
