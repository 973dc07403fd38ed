import type { FileChange, Refusal } from '../../../shared/changes.ts';
import type { Cautions } from '../../../shared/landing.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { describeConflicts } from '../../../shared/run/rules/selected-tasks.ts';
import { listChanges, readPatch } from '../../git/patch.ts';
import type { Engine } from '../../storage/engine.ts';
import type { Wanted } from './selection.ts';
import { cautionsOf, openSelection, shownStart, tickedTree, uncommittedUnder } from './selection.ts';

export interface Diff {
  files: FileChange[];
  patch: Uint8Array;
  conflicts: Refusal[];
  cautions?: Cautions;
  /** See `uncommittedUnder`. */
  uncommitted: string[];
}

/** For one task or group, its own change. For several, or none, what applying them would bring. */
export async function diffOf(engine: Engine, run: Run, wanted: Wanted, withPatch: boolean): Promise<Diff> {
  using selection = await openSelection(engine, run, wanted);
  if (!selection) return { files: [], patch: new Uint8Array(), conflicts: [], uncommitted: [] };
  const { store, tree, tasks } = selection;
  const from = shownStart(selection);
  // An unticked part of a dependency is no part of this task's change.
  const earlier = tasks.filter(
    ({ id, item }) => !selection.named.includes(item?.group ?? id) && !selection.named.includes(id),
  );
  const start =
    from === selection.base
      ? (wanted.thread && run.info.follows?.before) || from
      : await tickedTree(
          selection,
          from,
          earlier.map(({ id }) => id),
        );
  const [files, patch, cautions, uncommitted] = await Promise.all([
    listChanges(store, start, tree),
    withPatch ? readPatch(store, start, tree) : new Uint8Array(),
    cautionsOf(selection, run),
    withPatch ? uncommittedUnder(selection) : [],
  ]);
  return {
    files,
    patch,
    cautions,
    uncommitted,
    conflicts: describeConflicts(selection.run, tasks, selection.conflicts),
  };
}
