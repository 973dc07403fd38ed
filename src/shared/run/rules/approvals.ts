// What only a person can answer: an `approval` task, and a coordinator's proposal of a whole run.

import { type Problem, refused } from '../../problem.ts';
import type { RunFact } from '../model/events.ts';
import { findTask } from '../model/graph.ts';
import { taskStatus } from '../model/select.ts';
import { isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { isApproval, problemOf, questionOf, waitsFor } from '../model/task.ts';

export interface ApprovalAnswer {
  /** Absent for the run as a whole. */
  taskId?: string;
  approved: boolean;
  /** The `endedAt` of the task when the person read its question. After a resume it may ask another. */
  askedAt?: number;
}

export const REJECTED: Problem = { code: 'rejected', message: 'A person rejected it.' };

/** Nothing of such a run may start. */
export function isUnapproved({ proposal }: Run): boolean {
  return proposal !== undefined && proposal.approved !== true;
}

export function awaitsApproval({ proposal }: Run): boolean {
  return proposal !== undefined && proposal.approved === undefined;
}

export function openApprovals(run: Run): TaskState[] {
  return [...run.tasks.values()].filter((task) => waitsFor(task, 'approval') && !isStale(run, task));
}

/** Why a run that a person has not approved cannot go on. */
export function unapprovedRefusal(run: Run): Problem | undefined {
  const { id } = run.info;
  if (!isUnapproved(run)) return undefined;
  return awaitsApproval(run)
    ? refused(`Run ${id} waits for a person to approve what it would execute.`, { kind: 'approve_run', runId: id })
    : refused(`A person rejected run ${id}, so it cannot go on.`, 'Change the plan, and start a new run.');
}

/** Why the answer cannot be taken as things stand, if it cannot. */
export function answerRefusal(run: Run, { taskId, askedAt }: ApprovalAnswer): Problem | undefined {
  if (taskId === undefined) {
    if (awaitsApproval(run)) return undefined;
    return unapprovedRefusal(run) ?? refused(`Run ${run.info.id} does not wait for an approval as a whole.`);
  }
  const task = findTask(run, taskId);
  if (!isApproval(task)) {
    return refused(`${taskId} is not an approval.`, questionOf(task) && { kind: 'answer_question' });
  }
  if (task.stage === 'done') return refused(`${taskId} has been approved already.`);
  if (task.stage === 'pending' || task.stage === 'started') {
    return refused(`${taskId} has not asked yet.`, 'Answer once the tasks before it have finished.');
  }
  if (task.stage !== 'waiting') {
    const how =
      problemOf(task)?.code === 'rejected' ? 'was rejected' : `no longer waits: it reads ${taskStatus(run, task)}`;
    return refused(`${taskId} ${how}.`, 'Resume the run to be asked again.');
  }
  if (isStale(run, task)) return refused(`${taskId} is stale: a task before it was revised.`, 'Resume the run first.');
  if (askedAt !== undefined && task.endedAt !== askedAt)
    return refused(`${taskId} has asked anew since.`, 'Read its question again.');
  return run.stopping ? refused('The run is stopping.', 'Answer once it has.') : undefined;
}

export function answeredFact({ taskId, approved }: ApprovalAnswer): RunFact {
  if (taskId === undefined) return { type: 'run.decided', approved };
  return approved
    ? { type: 'task.finished', taskId, result: {} }
    : { type: 'task.ended', taskId, status: 'failed', problem: REJECTED };
}

/** One edit waits at a time, so that the one which a person has read is the one that they answer. */
export function heldRefusal({ held, info }: Run): Problem | undefined {
  return (
    held && refused(`An edit of run ${info.id} waits for a person already.`, { kind: 'approve_run', runId: info.id })
  );
}
