// Which tasks can be run again by themselves, and what comes back with them.
import { descendantsOf } from '../graph/relations.ts';
import type { Problem } from '../problem.ts';
import { isUnapproved, unapprovedRefusal } from './approvals.ts';
import { fellShort } from './decide.ts';
import { attemptsOf } from './select.ts';
import type { Run, TaskState } from './state.ts';

/** Why the task cannot be retried as things stand, if it cannot. */
export function retryRefusal(run: Run, task: TaskState): Problem | undefined {
  const refusal = (message: string, next?: string): Problem => ({ code: 'refused', message, next });
  if (isUnapproved(run)) return unapprovedRefusal(run);
  if (!fellShort(task))
    return refusal(`Only a task that failed or was stopped can be retried, and ${task.id} is neither.`);
  if (run.stopping) return refusal('The run is stopping.', 'Retry the task once it has.');
  if (run.status === 'interrupted') return refusal('The run was interrupted.', 'Resume it.');
  if (run.status === 'running' && run.info.source.kind === 'script') {
    return refusal('The script has already been told how this call ended.', 'Retry it once the run has ended.');
  }
  const missing = task.dependsOn
    .flatMap((id) => run.tasks.get(id) ?? [])
    .find((each) => each.stage === 'skipped' || (fellShort(each) && each.required));
  if (missing) return refusal(`It needs ${missing.id}, which is not done.`, 'Retry that first, or resume the run.');
  // A new result would undo work that has been paid for.
  const heir = [...run.tasks.values()].find(
    (each) =>
      each.dependsOn.includes(task.id) &&
      !each.stale &&
      (each.stage === 'started' || each.stage === 'done' || attemptsOf(run, each).length > 0),
  );
  return heir && refusal(`${heir.id} has already started without it.`);
}

/** These tasks, and those that were skipped for want of them. One that lacks something else is skipped again. */
export function tasksToRetry(run: Run, taskIds: readonly string[]): string[] {
  const graph = [...run.tasks.values()].map(({ id, dependsOn }) => ({ id, depends_on: dependsOn }));
  return [...taskIds, ...[...descendantsOf(graph, taskIds)].filter((id) => run.tasks.get(id)?.stage === 'skipped')];
}
