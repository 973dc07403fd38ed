// Which tasks can be run again by themselves, and what comes back with them.

import { descendantsOf } from '../../graph/relations.ts';
import { type Problem, refused } from '../../problem.ts';
import { graphOf, groupOf, inputsOf, itemsIn, tasksOf } from '../model/graph.ts';
import { isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { cutsOff, failedOrStopped, isGroup } from '../model/task.ts';
import { isUnapproved, unapprovedRefusal } from './approvals.ts';
import { begunDependents } from './resume.ts';

/** Why the task cannot be retried as things stand, if it cannot. */
export function retryRefusal(run: Run, task: TaskState): Problem | undefined {
  if (isUnapproved(run)) return unapprovedRefusal(run);
  if (!failedOrStopped(task))
    return refused(`Only a task that failed or was stopped can be retried, and ${task.id} is neither.`);
  if (run.stopping) return refused('The run is stopping.', 'Retry the task once it has.');
  if (run.status === 'interrupted') return refused('The run was interrupted.', 'Resume it.');
  if (run.status === 'running' && task.spec.call) {
    return refused('The script has already been told how this call ended.', 'Retry it once the run has ended.');
  }
  const group = groupOf(run, task) ?? task;
  if (isGroup(group) && isStale(run, group)) {
    return refused(`The list of ${group.id} is stale: a task before it was revised.`, 'Resume the run.');
  }
  const missing = inputsOf(run, task).find(cutsOff);
  if (missing) return refused(`It needs ${missing.id}, which is not done.`, 'Retry that first, or resume the run.');
  const dependent = begunDependents(run).get(task.id);
  return dependent === undefined ? undefined : refused(`${dependent} has already started without it.`);
}

/**
 * These tasks or, of a group, the items that failed or were stopped, with the groups that wait for them and what was skipped
 * after them. One that lacks something else is skipped again.
 */
export function tasksToRetry(run: Run, taskIds: readonly string[]): string[] {
  const items = tasksOf(run, taskIds).flatMap((task) => itemsIn(run, task).filter(failedOrStopped));
  const groups = new Set(tasksOf(run, taskIds).map(({ item }) => item?.group));
  const later = tasksOf(run, descendantsOf(graphOf(run), taskIds)).filter(
    (task) =>
      task.stage === 'skipped' ||
      task.stage === 'omitted' ||
      (isGroup(task) && (groups.has(task.id) ? failedOrStopped(task) : task.stage === 'done')),
  );
  return [...new Set([...taskIds, ...[...items, ...later].map(({ id }) => id)])];
}
