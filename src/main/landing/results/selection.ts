// One selection: the tasks, revisions, candidates, files and hunks that a person has chosen, as one tree. An apply, a
// branch, an export, a checkout, `diff` and `verify` all start here.

import type { Cautions } from '../../../shared/landing.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { countedTasks, findTask } from '../../../shared/run/model/graph.ts';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import { isBeingRecovered } from '../../../shared/run/model/select.ts';
import { isStale } from '../../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { hasEnded } from '../../../shared/run/model/task.ts';
import { withCandidate } from '../../../shared/run/rules/contest.ts';
import type { TaskCode } from '../../../shared/run/rules/selected-tasks.ts';
import { codeOf, codeOfAll, selectedTasks } from '../../../shared/run/rules/selected-tasks.ts';
import { recoverCrashed } from '../../client/send.ts';
import { withoutParts } from '../../git/left-out.ts';
import { uncommittedAmong } from '../../git/normalise.ts';
import type { Store } from '../../git/store.ts';
import { changedPaths, diffWithRenames } from '../../git/trees.ts';
import { readRun, watchRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';
import { protectedChanges } from './protected-files.ts';
import { asResults, mergeResults } from './task-code.ts';
import type { Unticked } from './ticks.ts';
import { ALL_TICKED, partsAmong, readUnticked } from './ticks.ts';

/** How one command narrows or widens the run's selection. It changes no tick. */
export interface Wanted {
  /** Only these, and what they build on. */
  taskIds?: readonly string[];
  /** As if everything were ticked. */
  all?: boolean;
  /** As if this candidate of the one task named had won. */
  candidate?: number;
  /** Show the change from before the first run of the thread. */
  thread?: boolean;
}

/** It holds the project's lock, so that gc leaves its trees alone. */
export interface Selection extends Disposable {
  /** With each task at its last good result. */
  run: Run;
  store: Store;
  base: string;
  named: readonly string[];
  /** The selected tasks, dependencies first, and the code of those that have any. */
  tasks: TaskState[];
  codes: TaskCode[];
  unticked: Unticked;
  /** The merge of that code, which has markers in the files of `conflicts`. */
  merged: string;
  conflicts: string[];
  /** That without the unticked parts. */
  tree: string;
}

/** The run, with the partial patches of attempts that a crash cut short. */
export async function readSettledRun(engine: Engine, runId: string): Promise<Run> {
  await recoverCrashed(engine, runId);
  // Another process may have come first, and still be at it.
  for await (const run of watchRun(engine, runId)) if (!isBeingRecovered(run)) return run;
  return readRun(engine, runId);
}

function asSeenWith(journaled: Run, { taskIds = [], candidate }: Wanted): Run {
  const run = asItStands(journaled);
  if (candidate === undefined) return run;
  const [taskId, ...others] = taskIds;
  if (taskId !== undefined && others.length === 0) return withCandidate(run, findTask(run, taskId), candidate);
  throw new FanfoldError('bad_input', {
    message: '--candidate is for one task.',
    next: 'Name that task, and no other.',
  });
}

/** Undefined if no task of the run has had a clone. */
export async function openSelection(engine: Engine, journaled: Run, wanted: Wanted): Promise<Selection | undefined> {
  const { taskIds: named = [], all } = wanted;
  const run = asSeenWith(journaled, wanted);
  const unticked = all ? ALL_TICKED : await readUnticked(engine, run);
  const tasks = selectedTasks(run, named, unticked.tasks);
  const codes = codeOfAll(run, tasks);
  const [project = run.info.project, ...others] = new Set(codes.map((code) => code.project));
  if (others.length > 0) {
    throw new FanfoldError('refused', {
      message: `These tasks changed more than one repository: ${[project, ...others].join(', ')}.`,
      next: 'Name the tasks of one repository at a time.',
    });
  }
  const [store, base] = [storeOf(engine, project), run.bases.get(project)];
  if (!base) return undefined;
  const lock = await lockProject(store);
  try {
    const known = { run, store, base, unticked };
    const { commit: merged, conflicts } = await mergeResults(engine, run, store, asResults(codes));
    const tree = await tickedTree(
      known,
      merged,
      tasks.map(({ id }) => id),
    );
    return { ...known, named, tasks, codes, merged, conflicts, tree, [Symbol.dispose]: () => lock[Symbol.dispose]() };
  } catch (error) {
    lock[Symbol.dispose]();
    throw error;
  }
}

/** The tree of `commit`, which has the work of these tasks, without the unticked parts. */
export function tickedTree(
  { run, store, base, unticked }: Pick<Selection, 'run' | 'store' | 'base' | 'unticked'>,
  commit: string,
  taskIds: readonly string[],
): Promise<string> {
  return withoutParts(store, commit, partsAmong(run, unticked.parts, base, taskIds));
}

/** Where the change on show begins: at the start of one task or group that is named, and otherwise at the snapshot. */
export function shownStart({ named, codes, base, merged }: Selection): string {
  if (named.length !== 1) return base;
  return codes.find(({ task }) => task.id === named[0] || task.item?.group === named[0])?.start ?? merged;
}

export async function cautionsOf(selection: Selection, journaled: Run): Promise<Cautions> {
  const { run, store, named, tasks, codes, merged, tree } = selection;
  const selected = new Set(tasks);
  const others = [...run.tasks.values()].filter(
    (task) => task.stage === 'done' && !selected.has(task) && codeOf(run, task),
  );
  const isAsked = ({ item }: TaskState): boolean => named.length === 0 || named.includes(item?.group ?? '');
  const isToCome = (task: TaskState): boolean => !hasEnded(task) || task.stage === 'cancelled';
  const missing = others.filter(isAsked);
  const ids = (some: TaskState[]): string[] => some.map(({ id }) => id);
  return {
    unticked: ids(missing.filter((task) => !isStale(run, task))),
    stale: ids(missing.filter((task) => isStale(run, task))),
    partFiles: (await diffWithRenames(store, tree, merged)).map(({ path }) => path),
    failed: ids(countedTasks(journaled).filter(({ stage }) => stage === 'failed')),
    unfinished: ids(countedTasks(run).filter((task) => isToCome(task) && !selected.has(task) && isAsked(task))),
    protectedFiles: await protectedChanges(run, store, codes),
  };
}

/** Of the files that the selection changes, those that someone with only the user's commits would lack. */
export async function uncommittedUnder({ store, base, tree }: Selection): Promise<string[]> {
  const changed = new Set(await changedPaths(store, base, tree));
  return uncommittedAmong(store, base, (path) => changed.has(path));
}
