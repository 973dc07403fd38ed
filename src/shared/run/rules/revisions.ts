// Messages from a person to a task's agent: feedback, an answer or a change of course.

import { descendantsOf } from '../../graph/relations.ts';
import { type Problem, refused } from '../../problem.ts';
import type { Change, RunFact, TaskMessage } from '../model/events.ts';
import { graphOf, groupOf, inputsOf, tasksOf } from '../model/graph.ts';
import { workOf } from '../model/select.ts';
import { isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { agentNameOf, cutsOff, isApproval, isGroup } from '../model/task.ts';
import { budgetRefusal, leastTokensOf } from './limits.ts';

export interface Revision {
  /** From 1. */
  number: number;
  /** The leaf that began it. */
  leafId: string;
  /** What the person asked for. Absent for the task as planned. */
  message?: string;
  text: string;
  change?: Change;
}

/** Each result that the task has had, oldest first. A stale task that ran again has one for that too. */
export function revisionsOf(run: Run, task: TaskState): Revision[] {
  const revisions: Revision[] = [];
  for (const leaf of workOf(run, task)) {
    const ended = leaf.attempts.findLast(({ launchedAt, endedAt }) => launchedAt && endedAt);
    if (!ended) continue;
    // A repair, retry or rework replaces the revision that it mends, and does not count as a new one.
    const repaired = leaf.purpose === 'task' || leaf.purpose === 'revision' ? undefined : revisions.pop();
    revisions.push({
      number: revisions.length + 1,
      leafId: repaired?.leafId ?? leaf.id,
      message: repaired?.message ?? task.messages.find(({ id }) => id === leaf.messageId)?.text,
      text: ended.text ?? '',
      change: ended.change ?? repaired?.change,
    });
  }
  return revisions;
}

/** Why the task's agent cannot be sent a message as things stand, if it cannot. */
export function reviseRefusal(run: Run, task: TaskState): Problem | undefined {
  const agent = run.info.agents.find(({ name }) => name === agentNameOf(task));
  if (isApproval(task))
    return refused(`${task.id} is an approval, so it has no agent to take a message.`, 'Approve or reject it.');
  if (!agent) return refused(`${task.id} is a command, so it has no agent to take a message.`);
  if (isGroup(task)) return refused(`${task.id} has an agent for each item.`, `Name one, such as "${task.id}[0]".`);
  if (run.stopping) return refused('The run is stopping.', 'Send the message once it has.');
  if (task.stage === 'started' && task.isStopping)
    return refused(`${task.id} is stopping.`, 'Send the message once it has.');
  // Refused here, since a message that failed at the gate would stop an agent at work, or fail a finished task.
  const noRoom = budgetRefusal(run, leastTokensOf(run, task) ?? 0);
  if (task.stage === 'started') return noRoom;
  if (run.status === 'running' && task.spec.call) {
    return refused('The script has already been told how this call ended.', 'Send the message once the run has ended.');
  }
  if (isStale(run, task) || isStale(run, groupOf(run, task) ?? task))
    return refused(`${task.id} is stale: a task before it was revised.`, 'Resume the run first.');
  if (task.stage === 'omitted') return refused(`${task.id} was skipped. ${task.reason}`);
  const missing = inputsOf(run, task).find(cutsOff);
  if (missing) return refused(`${task.id} needs ${missing.id}, which is not done.`, 'Resume the run first.');
  return noRoom;
}

/** Once a candidate has won, a message is for it alone. */
export function revisedFact(run: Run, taskId: string, message: TaskMessage): RunFact {
  const candidate = run.tasks.get(taskId)?.choice?.candidate;
  return {
    type: 'task.revised',
    taskId,
    message: { ...message, candidate },
    reopened: reopenedByNewResult(run, taskId),
  };
}

/** The descendants that were skipped get another chance, and an item's group has to wait for the item again. */
export function reopenedByNewResult(run: Run, taskId: string): string[] {
  const ownGroup = run.tasks.get(taskId)?.item?.group;
  const descendants = tasksOf(run, descendantsOf(graphOf(run), [taskId]));
  return descendants.flatMap(({ id, stage }) => (id === ownGroup || stage === 'skipped' ? id : []));
}

/** The message that goes with allowing the network, if the person has nothing to add. */
export const NETWORK_ALLOWED = 'You may use the network now. Do what needed it, and finish the task.';

/** Whether a command of the task's agent failed for want of the network, which it has not been given since. */
export function lacksNetwork(run: Run, task: TaskState): boolean {
  const hasIt =
    task.messages.some(({ network }) => network) ||
    run.info.agents.some(({ name, network }) => name === agentNameOf(task) && network);
  return !hasIt && run.warnings.some(({ taskId, lacks }) => taskId === task.id && lacks === 'network');
}
