// What only a person can answer: an `approval` task, and a coordinator's proposal of a whole run.
import type { Problem } from '../problem.ts';
import type { RunFact } from './events.ts';
import type { Run, TaskState } from './state.ts';

/** Why the task cannot be approved or rejected as things stand, if it cannot. */
export function approvalRefusal(run: Run, task: TaskState): Problem | undefined {
  const refusal = (message: string, next?: string): Problem => ({ code: 'refused', message, next });
  if (!task.approval) {
    return refusal(`${task.id} is not an approval.`, task.question && 'Answer its question with `fanfold revise`.');
  }
  if (task.stage === 'done') return refusal(`${task.id} has been approved already.`);
  if (task.stage === 'pending' || task.stage === 'started') {
    return refusal(`${task.id} has not asked yet.`, 'Answer once the tasks before it have finished.');
  }
  if (task.stage !== 'blocked') {
    const how = task.problem?.code === 'rejected' ? 'was rejected' : `no longer waits: it reads ${task.stage}`;
    return refusal(`${task.id} ${how}.`, 'Resume the run to be asked again.');
  }
  if (task.stale) return refusal(`${task.id} is stale: a task before it was revised.`, 'Resume the run first.');
  return run.stopping ? refusal('The run is stopping.', 'Answer once it has.') : undefined;
}

export function answeredFact(taskId: string, approved: boolean): RunFact {
  if (approved) return { type: 'task.finished', taskId };
  const problem: Problem = { code: 'rejected', message: 'A person rejected it.' };
  return { type: 'task.ended', taskId, status: 'failed', problem };
}
