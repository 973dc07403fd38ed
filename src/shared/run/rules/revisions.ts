// Messages from a person to a task's agent: feedback, an answer or a change of course.

import { descendantsOf } from '../../graph/relations.ts';
import { formatCommand } from '../../plan/command-line.ts';
import { FanfoldError, fromProblem, type Problem, refused, STOPPED } from '../../problem.ts';
import type { Change, RunFact, TaskMessage } from '../model/events.ts';
import { graphOf, groupOf, inputsOf, tasksOf } from '../model/graph.ts';
import { leafOfResult, unansweredMessages } from '../model/past-results.ts';
import { allWorkOf } from '../model/select.ts';
import { isStale } from '../model/stale.ts';
import type { Leaf, Run, TaskState } from '../model/state.ts';
import { agentNameOf, cutsOff, isApproval, isGroup, whyOmitted } from '../model/task.ts';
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
  /** Its place in the task's `results`, if it finished. */
  index?: number;
}

/** Each result that the task has had, oldest first. A stale task that ran again has one for that too. */
export function revisionsOf(run: Run, task: TaskState): Revision[] {
  const revisions: Revision[] = [];
  const beganAt = ({ attempts }: Leaf): number => attempts[0]?.reservedAt ?? 0;
  const messages = [task.messages, task.withdrawn ?? [], ...(task.results ?? []).map((past) => past.messages)].flat();
  const indexes = new Map(task.results?.map(({ result }, index) => [leafOfResult(result), index]));
  // By time, so that the numbers stay as they are whichever revision stands.
  for (const leaf of allWorkOf(run, task).sort((a, b) => beganAt(a) - beganAt(b))) {
    const ended = leaf.attempts.findLast(({ launchedAt, endedAt }) => launchedAt && endedAt);
    if (!ended) continue;
    // A repair, retry or rework replaces the revision that it mends, and does not count as a new one.
    const repaired = leaf.purpose === 'task' || leaf.purpose === 'revision' ? undefined : revisions.pop();
    revisions.push({
      number: revisions.length + 1,
      leafId: repaired?.leafId ?? leaf.id,
      message: repaired?.message ?? messages.find(({ id }) => id === leaf.messageId)?.text,
      text: ended.text ?? '',
      change: ended.change ?? repaired?.change,
      index: indexes.get(leaf.id) ?? repaired?.index,
    });
  }
  return revisions;
}

/** The revision that is the task's result. */
export function standingRevision(run: Run, task: TaskState): Revision | undefined {
  return revisionsOf(run, task).find(({ index }) => index === (task.results?.length ?? 0) - 1);
}

function wasSkipped(run: Run, task: TaskState): Problem {
  const undo = formatCommand(['fanfold', 'skip', run.info.id, task.id, '--undo']);
  return refused(
    `${task.id} was skipped. ${whyOmitted(task)}`,
    task.isSkipped ? `\`${undo}\` runs it after all.` : undefined,
  );
}

/** Makes a finished revision the task's result again, or throws why it cannot be. */
export function restoredFact(run: Run, task: TaskState, number: number): RunFact {
  const revisions = revisionsOf(run, task);
  const index = revisions[number - 1]?.index;
  if (run.stopping) throw fromProblem(refused('The run is stopping.', 'Choose once it has.'));
  if (task.stage === 'started') throw fromProblem(refused(`${task.id} is still at work.`, 'Stop it, or wait for it.'));
  if (task.stage === 'omitted') throw fromProblem(wasSkipped(run, task));
  if (index === undefined) {
    const finished = revisions.flatMap((each) => (each.index === undefined ? [] : each.number));
    throw new FanfoldError(revisions[number - 1] ? 'refused' : 'bad_input', {
      message: `${task.id} has no finished revision ${number}.`,
      next: finished.length > 0 ? `Its finished revisions are ${finished.join(', ')}.` : 'It has none.',
    });
  }
  // An item that was done stays done, so its group has nothing to wait for.
  const reopened = reopenedByNewResult(run, task.id).filter((id) => task.stage !== 'done' || id !== task.item?.group);
  return { type: 'task.restored', taskId: task.id, index, reopened };
}

/** How a task ends when a person stops it. A revision is withdrawn, so that no resume sends its message again. */
export function stoppedFact(task: TaskState): RunFact {
  const { id: taskId, results = [] } = task;
  return unansweredMessages(task).length > 0
    ? { type: 'task.restored', taskId, index: results.length - 1, reopened: [], withdraws: true }
    : { type: 'task.ended', taskId, status: 'cancelled', problem: STOPPED };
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
  if (task.stage === 'omitted') return wasSkipped(run, task);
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
