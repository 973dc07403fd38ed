// What a follow-up takes over from the run before it, and what its agent has to be told about that.

import { BINARY_DATA } from '../../../shared/changes.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { changeOf, startOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { codeOf } from '../../../shared/run/rules/selected-tasks.ts';
import { codeBlock, listNames } from '../../../shared/text.ts';
import { keepTree, mergeOver, treeOf } from '../../git/merge.ts';
import { readListedPatch } from '../../git/patch.ts';
import type { Store } from '../../git/store.ts';
import { changedPaths } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { openToLand } from '../apply/apply-run.ts';
import { withOnly } from '../apply/move.ts';
import { planForWorkingTree } from '../apply/to-working-tree.ts';
import { asResults, mergeResults } from '../results/task-code.ts';

const LONGEST_DIFF = 8000;
const MOST_FILES = 60;

/** Commits on the earlier run's snapshot. */
export interface HandOver {
  store: Store;
  /** What the working tree has of that run. */
  held: string;
  /** What the follow-up is to have of it. It is `held` once any of the run is applied. */
  taken: string;
  conflicts: string[];
  /** The result with nothing left out, and the files as the agent last saw them. */
  whole: string;
  seen: string;
  /** The snapshot less the work of the thread. */
  before: string;
}

/**
 * Undefined if no task of the run has had a clone. `pushed` is the tree of it that a pull request's branch has, if the
 * follow-up starts there.
 */
export async function handOver(
  engine: Engine,
  journaled: Run,
  taskId: string,
  pushed?: string,
): Promise<HandOver | undefined> {
  using selection = await openToLand(engine, journaled, {}, 'verify');
  if (!selection) return undefined;
  const { run, store, base, codes, merged } = selection;
  const { held, target, conflicts } = run.info.isOnPull
    ? { held: pushed ?? (await treeOf(store, base)), target: selection.tree, conflicts: selection.conflicts }
    : (await planForWorkingTree(engine, selection)).move;
  const wasApplied = run.info.reuses !== undefined || run.applies.some(({ undone }) => !undone);
  // By content, so that an apply which was reverted, or went to another branch, leaves the agent its work.
  // On a pull request, what has been revised since the last push is still to go there.
  const isApplied = !run.info.isOnPull && wasApplied && held !== (await treeOf(store, base));
  const task = findTask(run, taskId);
  const own = codeOf(run, task);
  const isUnticked = own && !codes.some((code) => code.task === task);
  const keep = (tree: string): Promise<string> => keepTree(store, run.info.id, tree, base);
  return {
    store,
    held: await keep(held),
    taken: await keep(isApplied ? held : target),
    conflicts: isApplied ? [] : conflicts,
    whole: isUnticked ? (await mergeResults(engine, run, store, asResults([...codes, own]))).commit : merged,
    seen: changeOf(run, task)?.commit ?? startOf(run, task)?.commit ?? base,
    before: run.info.follows?.before ?? base,
  };
}

/** The new snapshot less the work of the thread. A file in which the person has rewritten that work counts whole. */
export async function withoutThread(
  { store, held, before }: HandOver,
  runId: string,
  snapshot: string,
): Promise<string> {
  const { tree, conflicts } = await mergeOver(store, held, snapshot, before);
  return keepTree(store, runId, await withOnly(store, tree, before, new Set(conflicts)), snapshot);
}

/** For the agent. Empty if its files are as it left them. */
export async function describeHandOver(
  { store, held, taken, whole, seen }: HandOver,
  snapshot: string,
): Promise<string[]> {
  const others = await changedPaths(store, seen, whole);
  return [
    ...(others.length > 0 ? [`Other tasks of the same run changed: ${listNames(others, MOST_FILES)}.`] : []),
    ...(await describeChange(
      store,
      taken,
      whole,
      'The person left this part of the result out, so it is not in your files. Do not bring it back unless they ask for it',
    )),
    ...(await describeChange(
      store,
      held,
      snapshot,
      'Meanwhile the repository has changed as follows. Keep these changes',
    )),
  ];
}

async function describeChange(store: Store, from: string, to: string, heading: string): Promise<string[]> {
  const paths = await changedPaths(store, from, to);
  if (paths.length === 0) return [];
  const { patch, isCut } = await readListedPatch(store, from, to, LONGEST_DIFF);
  if (isCut) return [`${heading}. It is too long to show, and is in: ${listNames(paths, MOST_FILES)}.`];
  return [`${heading}:\n\n${codeBlock(patch.toString().replace(BINARY_DATA, 'Binary file\n'), 'diff')}`];
}
