// Which tasks' code is in a result. Each function takes the run `asItStands`.

import type { Refusal } from '../../changes.ts';
import { ancestorsOf, descendantsOf } from '../../graph/relations.ts';
import { listNames } from '../../text.ts';
import { findTask, graphOf, inDependencyOrder, itemsIn } from '../model/graph.ts';
import { attemptsOf, changeOf, startOf } from '../model/select.ts';
import { isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { isGroup } from '../model/task.ts';

/** A task's code: the change from `start` to `commit`, in the store of `project`. */
export interface TaskCode {
  task: TaskState;
  project: string;
  start: string;
  commit: string;
}

/** Undefined if it has nothing to bring. Keeping one side of a conflict as it is changes no file, and still counts. */
export function codeOf(run: Run, task: TaskState): TaskCode | undefined {
  const [start, change] = [startOf(run, task), changeOf(run, task)];
  if (!start || !change || !(change.patch || (start.conflicts && task.stage === 'done'))) return undefined;
  return { task, project: start.project, start: start.commit, commit: change.commit };
}

export function withAncestors(run: Run, taskIds: readonly string[]): Set<string> {
  return new Set([...taskIds, ...ancestorsOf(graphOf(run), taskIds)]);
}

export function withDescendants(run: Run, taskIds: readonly string[]): Set<string> {
  return new Set([...taskIds, ...descendantsOf(graphOf(run), taskIds)]);
}

/**
 * Dependencies come first. With none named, every finished task that is not stale, unticked or built on an unticked one.
 * A task that is named counts whatever its state, with all that it builds on. A group stands for its ticked items.
 */
export function selectedTasks(run: Run, named: readonly string[], unticked: readonly string[] = []): TaskState[] {
  const out = withDescendants(run, unticked);
  const isIn = (task: TaskState): boolean => task.stage === 'done' && !out.has(task.id);
  if (named.length === 0) return inDependencyOrder(run).filter((task) => isIn(task) && !isStale(run, task));
  const picked = named
    .map((id) => findTask(run, id))
    .flatMap((task) => (isGroup(task) ? itemsIn(run, task).filter(isIn) : task));
  const ancestors = ancestorsOf(
    graphOf(run),
    picked.map(({ id }) => id),
  );
  return inDependencyOrder(run).filter(
    (task) => picked.includes(task) || (task.stage === 'done' && ancestors.has(task.id)),
  );
}

export function codeOfAll(run: Run, tasks: readonly TaskState[]): TaskCode[] {
  return tasks.flatMap((task) => codeOf(run, task) ?? []);
}

/** Every path that any of the task's revisions has changed. */
export function everChanged(run: Run, task: TaskState): string[] {
  return attemptsOf(run, task).flatMap(({ change }) => change?.files ?? []);
}

/** Those that changed one of these paths, or a file in a folder of that name. */
export function tasksAt(run: Run, tasks: readonly TaskState[], paths: readonly string[]): TaskState[] {
  const isThere = (file: string): boolean => paths.some((path) => file === path || file.startsWith(`${path}/`));
  return tasks.filter((task) => changeOf(run, task)?.files.some(isThere));
}

/** Names the tasks behind each file that has a conflict. */
export function describeConflicts(run: Run, tasks: readonly TaskState[], paths: readonly string[]): Refusal[] {
  return paths.map((path) => {
    const ids = tasksAt(run, tasks, [path]).map(({ id }) => id);
    // The other side of a rename is under another name.
    return { path, reason: `was changed by ${listNames(ids.length > 1 ? ids : [...ids, 'another task'])}` };
  });
}
