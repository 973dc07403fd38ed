// Messages from a person to a task's agent: feedback, an answer or a change of course.
import { descendantsOf } from '../../graph/relations.ts';
import { type Problem, refused } from '../../problem.ts';
import type { Change, RunFact, TaskMessage } from '../model/events.ts';
import { groupOf } from '../model/groups.ts';
import { workOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';
import { budgetRefusal, leastTokensOf } from './limits.ts';
import { cutsOff, graphOf, inputsOf } from './schedule.ts';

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
    // What a schema or a check sent back was never the task's result.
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
  const agent = run.info.agents.find(({ name }) => name === task.agent);
  if (task.approval)
    return refused(`${task.id} is an approval, so it has no agent to take a message.`, 'Approve or reject it.');
  if (!agent) return refused(`${task.id} is a command, so it has no agent to take a message.`);
  if (task.forEach) return refused(`${task.id} has an agent for each item.`, `Name one, such as "${task.id}[0]".`);
  if (run.stopping) return refused('The run is stopping.', 'Send the message once it has.');
  // Refused here, since a message that failed at the gate would stop an agent at work, or fail a finished task.
  const noRoom = budgetRefusal(run, leastTokensOf(run, task) ?? 0);
  if (task.stage === 'started') return noRoom;
  if (run.status === 'running' && run.info.source.kind === 'script') {
    return refused('The script has already been told how this call ended.', 'Send the message once the run has ended.');
  }
  if (task.stale || groupOf(run, task)?.stale)
    return refused(`${task.id} is stale: a task before it was revised.`, 'Resume the run first.');
  if (task.skipReason !== undefined) return refused(`${task.id} was skipped. ${task.skipReason}`);
  const missing = inputsOf(run, task).find(cutsOff);
  if (missing) return refused(`${task.id} needs ${missing.id}, which is not done.`, 'Resume the run first.');
  return noRoom;
}

/** Once a candidate has won, a message is for it alone. */
export function revisedFact(run: Run, taskId: string, message: TaskMessage): RunFact {
  const candidate = run.tasks.get(taskId)?.choice?.candidate;
  return { type: 'task.revised', taskId, message: { ...message, candidate }, ...afterNewResult(run, taskId) };
}

/** Descendants that have seen the earlier result turn stale, and those that were skipped get another chance. */
export function afterNewResult(run: Run, taskId: string): { stale: string[]; reopened: string[] } {
  const ownGroup = run.tasks.get(taskId)?.group;
  const descendants = [...descendantsOf(graphOf(run), [taskId])].flatMap((id) => run.tasks.get(id) ?? []);
  const idsWhere = (test: (task: TaskState) => boolean): string[] => descendants.filter(test).map(({ id }) => id);
  // A list and a `when` have seen it too. An item's own group only has to wait for the item again.
  const hasSeenIt = ({ stage, itemIds, skipReason }: TaskState): boolean =>
    ['started', 'done', 'blocked'].includes(stage) || itemIds !== undefined || skipReason !== undefined;
  return {
    stale: idsWhere((task) => task.id !== ownGroup && hasSeenIt(task)),
    reopened: idsWhere((task) => task.id === ownGroup || (task.stage === 'skipped' && cutsOff(task))),
  };
}

/** The message that goes with allowing the network, if the person has nothing to add. */
export const NETWORK_ALLOWED = 'You may use the network now. Do what needed it, and finish the task.';

/** Whether a command of the task's agent failed for want of the network, which it has not been given since. */
export function lacksNetwork(run: Run, task: TaskState): boolean {
  const hasIt =
    task.messages.some(({ network }) => network) ||
    run.info.agents.some(({ name, network }) => name === task.agent && network);
  return !hasIt && run.warnings.some(({ taskId, lacks }) => taskId === task.id && lacks === 'network');
}
