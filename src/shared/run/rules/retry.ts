// Which tasks can be run again by themselves, and what comes back with them.
import { descendantsOf } from '../../graph/relations.ts';
import { type Problem, refused } from '../../problem.ts';
import { groupOf, itemsIn } from '../model/groups.ts';
import type { Run, TaskState } from '../model/state.ts';
import { isUnapproved, unapprovedRefusal } from './approvals.ts';
import { cutsOff, fellShort, graphOf, heirsOf, inputsOf } from './schedule.ts';

/** Why the task cannot be retried as things stand, if it cannot. */
export function retryRefusal(run: Run, task: TaskState): Problem | undefined {
  if (isUnapproved(run)) return unapprovedRefusal(run);
  if (!fellShort(task))
    return refused(`Only a task that failed or was stopped can be retried, and ${task.id} is neither.`);
  if (run.stopping) return refused('The run is stopping.', 'Retry the task once it has.');
  if (run.status === 'interrupted') return refused('The run was interrupted.', 'Resume it.');
  if (run.status === 'running' && run.info.source.kind === 'script') {
    return refused('The script has already been told how this call ended.', 'Retry it once the run has ended.');
  }
  const group = groupOf(run, task) ?? task;
  if (group.forEach && group.stale) {
    return refused(`The list of ${group.id} is stale: a task before it was revised.`, 'Resume the run.');
  }
  const missing = inputsOf(run, task).find(cutsOff);
  if (missing) return refused(`It needs ${missing.id}, which is not done.`, 'Retry that first, or resume the run.');
  const heir = heirsOf(run).get(task.id);
  return heir === undefined ? undefined : refused(`${heir} has already started without it.`);
}

/**
 * These tasks or, of a group, the items that fell short, with the groups that wait for them and what was skipped
 * after them. One that lacks something else is skipped again.
 */
export function tasksToRetry(run: Run, taskIds: readonly string[]): string[] {
  const tasksOf = (ids: Iterable<string>): TaskState[] => [...ids].flatMap((id) => run.tasks.get(id) ?? []);
  const items = tasksOf(taskIds).flatMap((task) => itemsIn(run, task).filter(fellShort));
  const groups = new Set(tasksOf(taskIds).map(({ group }) => group));
  const later = tasksOf(descendantsOf(graphOf(run), taskIds)).filter(
    (task) =>
      task.stage === 'skipped' || (task.forEach && (groups.has(task.id) ? fellShort(task) : task.stage === 'done')),
  );
  return [...new Set([...taskIds, ...[...items, ...later].map(({ id }) => id)])];
}
