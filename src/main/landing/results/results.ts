import type { FileChange } from '../../../shared/changes.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { findTask, inDependencyOrder } from '../../../shared/run/model/graph.ts';
import { attemptsOf, changeOf, isBeingRecovered } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { isGroup } from '../../../shared/run/model/task.ts';
import { withCandidate } from '../../../shared/run/rules/contest.ts';
import { recoverCrashed } from '../../client/send.ts';
import { mergeCommits } from '../../git/merge.ts';
import { listChanges, readPatch } from '../../git/patch.ts';
import type { Store } from '../../git/store.ts';
import { readRun, watchRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';
import { ancestorIds, baseOf, startOf } from './task-code.ts';

/** The selected tasks and their ancestors, as far as they changed files, dependencies first. */
export interface Selection {
  store: Store;
  base: string;
  tasks: { task: TaskState; start: string; commit: string }[];
}

/** A change in the store. */
interface Range {
  from: string;
  to: string;
  /** Files in which the tasks conflict with each other. `to` holds markers there. */
  conflicts: string[];
}

export interface Diff {
  files: FileChange[];
  patch: Uint8Array;
  conflicts: string[];
}

/** The run, with the partial patches of attempts that a crash cut short. */
export async function readSettledRun(engine: Engine, runId: string): Promise<Run> {
  await recoverCrashed(engine, runId);
  // Another process may have come first, and still be at it.
  for await (const run of watchRun(engine, runId)) if (!isBeingRecovered(run)) return run;
  return readRun(engine, runId);
}

/** The run, or with `candidate` the run as if that candidate of the one task named had won. */
export function asSeenWith(run: Run, named: readonly string[], candidate: number | undefined): Run {
  if (candidate === undefined) return run;
  const [taskId, ...others] = named;
  if (taskId !== undefined && others.length === 0) return withCandidate(run, findTask(run, taskId), candidate);
  throw new FanfoldError('bad_input', {
    message: '--candidate is for one task.',
    next: 'Name that task, and no other.',
  });
}

/** With none named, every finished task. One that is named counts even if it did not finish. Dependencies come first. */
export function tasksInResult(run: Run, named: readonly string[]): TaskState[] {
  const picked = new Set(named.map((id) => findTask(run, id)));
  const ancestors = ancestorIds(run, named);
  return inDependencyOrder(run).filter(
    (task) => picked.has(task) || (task.stage === 'done' && (picked.size === 0 || ancestors.has(task.id))),
  );
}

/** Absent if no file changed. */
export function selectTasks(engine: Engine, run: Run, named: readonly string[]): Selection | undefined {
  const applied = new Set(run.applies.flatMap(({ undone, commits }) => (undone ? [] : commits)));
  const tasks = tasksInResult(run, named).flatMap((task) => {
    const [start, change] = [startOf(run, task), changeOf(run, task)];
    // A revision that drops every edit still has to take the place of the result that was applied.
    const wasApplied = attemptsOf(run, task).some((each) => each.change?.patch && applied.has(each.change.commit));
    return start && change && (change.patch || wasApplied)
      ? { task, project: start.project, start: start.commit, commit: change.commit }
      : [];
  });
  const [project, ...others] = new Set(tasks.map((each) => each.project));
  if (!project) return undefined;
  if (others.length > 0) {
    throw new FanfoldError('refused', {
      message: `These tasks changed more than one repository: ${[project, ...others].join(', ')}.`,
      next: 'Name the tasks of one repository at a time.',
    });
  }
  return { store: storeOf(engine, project), base: baseOf(run, project), tasks };
}

/** The merge of the tasks' results. The caller holds the project's lock, so that gc cannot delete the new commit. */
export async function combinedRange(run: Run, { store, base, tasks }: Selection): Promise<Range> {
  const commits = tasks.map(({ commit }) => commit);
  const { commit, conflicts } = await mergeCommits(store, run.info.id, commits);
  return { from: base, to: commit, conflicts };
}

/** What `diffOf` shows of the tasks named, and so what files and hunks are selected from. Needs the lock too. */
export async function shownRange(run: Run, selection: Selection, named: readonly string[]): Promise<Range> {
  if (named.length !== 1) return combinedRange(run, selection);
  const firstItem = selection.tasks.find(({ task }) => task.item?.group === named[0]);
  if (firstItem) return { ...(await combinedRange(run, selection)), from: firstItem.start };
  const { start = selection.base, commit = selection.base } =
    selection.tasks.find(({ task }) => task.id === named[0]) ?? {};
  return { from: start, to: commit, conflicts: [] };
}

/** For one task or group, its own change. For several, or none, what applying them would bring. */
export async function diffOf(engine: Engine, run: Run, taskIds: readonly string[]): Promise<Diff> {
  const selection = selectTasks(engine, run, taskIds);
  if (!selection) return { files: [], patch: new Uint8Array(), conflicts: [] };
  const { store } = selection;
  using _lock = taskIds.length === 1 && !isGroup(findTask(run, taskIds.join())) ? undefined : await lockProject(store);
  const { from, to, conflicts } = await shownRange(run, selection, taskIds);
  const [files, patch] = await Promise.all([listChanges(store, from, to), readPatch(store, from, to)]);
  return { files, patch, conflicts };
}
