// Giving a task up, so that its dependents go on without it.

import { descendantsOf } from '../../graph/relations.ts';
import type { Problem } from '../../problem.ts';
import { fromProblem, refused } from '../../problem.ts';
import type { SkipCommand } from '../model/edits.ts';
import type { RunFact } from '../model/events.ts';
import { findTask, itemsIn, specsOf, tasksOf } from '../model/graph.ts';
import { unansweredMessages } from '../model/past-results.ts';
import type { Run, TaskState } from '../model/state.ts';
import { failedOrStopped, isApproval, itemIdsOf } from '../model/task.ts';
import { editRefusal, idsToComeAgain, isAtWork } from './edits.ts';
import { tasksToRetry } from './retry.ts';

const canBeGivenUp = (task: TaskState): boolean =>
  !task.isSkipped && (task.stage === 'pending' || task.stage === 'skipped' || failedOrStopped(task));

/** For a group that has its items, those of them that are left to give up. */
function tasksToSkip(run: Run, task: TaskState): TaskState[] {
  return (itemIdsOf(task).length > 0 ? itemsIn(run, task) : [task]).filter(canBeGivenUp);
}

/** Why the task cannot be skipped as things stand, if it cannot. */
export function skipRefusal(run: Run, task: TaskState): Problem | undefined {
  const { id } = task;
  const refusal = editRefusal(run);
  if (refusal) return refusal;
  if (isApproval(task)) return refused(`${id} is an approval, which cannot be skipped.`, 'Approve or reject it.');
  if (task.spec.mends) return refused(`${id} mends the merged result, and nothing depends on it.`);
  const tasks = tasksToSkip(run, task);
  const revised = tasks.find((each) => unansweredMessages(each).length > 0);
  if (revised)
    return refused(
      `${revised.id} has a finished result, and only a revision of it is unfinished.`,
      'Choose the revision that finished.',
    );
  if (tasks.length > 0) return undefined;
  if (task.isSkipped || task.stage === 'omitted') return refused(`${id} is skipped already.`);
  const isBusy = task.stage === 'waiting' || isAtWork(run, task);
  return refused(
    `Only a pending or failed task can be skipped, and ${id} ${isBusy ? 'has begun' : 'is done'}.`,
    isBusy ? 'Stop it first.' : 'To leave its work out, untick it in Review, or apply the other tasks by name.',
  );
}

/** Throws the refusal, if there is one. */
export function skipDecision(run: Run, { taskId, undo }: SkipCommand): { fact: RunFact; reopened: string[] } {
  const task = findTask(run, taskId);
  if (undo) return takeBack(run, task);
  const refusal = skipRefusal(run, task);
  if (refusal) throw fromProblem(refusal);
  const taskIds = tasksToSkip(run, task).map(({ id }) => id);
  return {
    fact: { type: 'graph.skipped', taskIds, isSkipped: true, outdated: taskIds },
    reopened: tasksToRetry(run, taskIds),
  };
}

function takeBack(run: Run, task: TaskState): { fact: RunFact; reopened: string[] } {
  const taskIds = [task, ...itemsIn(run, task)].flatMap(({ id, isSkipped }) => (isSkipped ? id : []));
  const refusal = editRefusal(run) ?? (taskIds.length === 0 && refused(`${task.id} has not been given up.`));
  if (refusal) throw fromProblem(refusal);
  const { id } = task.spec;
  const later = idsToComeAgain(run, tasksOf(run, descendantsOf(specsOf(run), [id])));
  return {
    fact: { type: 'graph.skipped', taskIds, isSkipped: false, outdated: [...new Set([...taskIds, id, ...later])] },
    reopened: [],
  };
}
