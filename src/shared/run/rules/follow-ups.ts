// Which task a follow-up goes on from, and the task that it is. Each function takes the run `asItStands`.

import { descendantsOf } from '../../graph/relations.ts';
import type { AgentTask } from '../../plan/plan.ts';
import { DEFAULT_AGENT } from '../../plan/plan.ts';
import { taskIdOf } from '../../plan/prompts.ts';
import type { Problem } from '../../problem.ts';
import { fromProblem, refused } from '../../problem.ts';
import type { Spend } from '../../spend.ts';
import { NO_SPEND, sumSpend } from '../../spend.ts';
import { abbreviate, blockQuote, listNames } from '../../text.ts';
import { findTask, graphOf, inDependencyOrder, tasksOf } from '../model/graph.ts';
import { attemptsOf, textOf, workAttemptsOf } from '../model/select.ts';
import type { TaskSpec } from '../model/spec.ts';
import { isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { agentNameOf, hasEnded, isGroup } from '../model/task.ts';
import { checksOf } from './added-tasks.ts';
import { askedAsSent } from './inputs.ts';
import { sessionSpend } from './past-attempts.ts';
import { isLost, workerOfSession } from './placement.ts';
import { stillRunning } from './resume.ts';
import { codeOf } from './selected-tasks.ts';

const MOST_TOLD = 20_000;

/** The id of the first run in the chain of follow-ups that this one belongs to. */
export function threadOf({ info }: Run): string {
  return info.follows?.thread ?? info.id;
}

/** The finished tasks that have an agent to go on with, in the order of the graph. */
export function tasksToFollow(run: Run): TaskState[] {
  return inDependencyOrder(run).filter(
    (task) => task.stage === 'done' && !isGroup(task) && agentNameOf(task) && !isStale(run, task),
  );
}

/** Why the run cannot be followed up as things stand, if it cannot. */
export function followUpRefusal(run: Run): Problem | undefined {
  const { id, drafting, follows } = run.info;
  if (run.status === 'running') return stillRunning(id);
  if (drafting) return refused(`Run ${id} drafted a plan, and has no result to go on from.`, 'Run that plan.');
  if (tasksToFollow(run).length > 0) return undefined;
  const earlier = follows ? `, or follow up run ${follows.runId} again` : '';
  return refused(
    `No agent has finished a task in run ${id}, so there is nothing to go on from.`,
    `Resume it${earlier}.`,
  );
}

/** With none named: the last that changed a file, and one that the person asked for before one that Fanfold added. */
export function taskToFollow(run: Run, taskId?: string): TaskState {
  const refusal = followUpRefusal(run);
  const tasks = tasksToFollow(run);
  const named = taskId === undefined ? undefined : findTask(run, taskId);
  if (refusal) throw fromProblem(refusal);
  const asked = tasks.filter(({ spec }) => !spec.mends && spec.added !== 'fanfold');
  const task = named ?? asked.findLast((each) => codeOf(run, each)) ?? tasks.at(-1);
  if (task && tasks.includes(task)) return task;
  const next = `These can: ${listNames(tasks.map(({ id }) => id))}.`;
  throw fromProblem(refused(`${taskId} cannot be followed up: that takes an agent's task that is done.`, next));
}

/** The sessions that its unfinished tasks have, or are about to continue. */
export function sessionsAtWork(run: Run): string[] {
  return [...run.tasks.values()]
    .filter((task) => !hasEnded(task))
    .flatMap((task) => [task.spec.followUp?.session?.id, ...attemptsOf(run, task).map(({ sessionId }) => sessionId)])
    .filter((id) => id !== undefined);
}

/** The agent that did the last of its work, and the session that this was in. */
export function sessionOf(run: Run, task: TaskState): { agent?: string; id?: string } {
  const ended = workAttemptsOf(run, task)
    .filter(({ endedAt, launchedAt }) => endedAt && launchedAt)
    .filter((attempt) => !isLost(attempt));
  const standIn = ended.at(-1)?.agent;
  return {
    agent: standIn ?? agentNameOf(task),
    id: ended.findLast(({ sessionId, agent }) => sessionId && agent === standIn)?.sessionId,
  };
}

function toldOf(run: Run, task: TaskState): string {
  const { spec } = task;
  const turn = [
    spec.followUp ? '' : 'You have worked on this before. You were asked:',
    ...askedAsSent(run, task).map((text) => blockQuote(abbreviate(text, MOST_TOLD / 4))),
    `Your answer was:\n\n${blockQuote(abbreviate(textOf(run, task), MOST_TOLD / 4))}`,
    'Then you were asked:',
  ];
  return [spec.followUp?.told.slice(-MOST_TOLD), ...turn].filter(Boolean).join('\n\n');
}

/** `spent` is what the session has spent in other runs than this one. */
export function followUpTask(
  run: Run,
  task: TaskState,
  prompt: string,
  news: string,
  spent: Spend = NO_SPEND,
): TaskSpec & AgentTask {
  const { id, agent } = sessionOf(run, task);
  const session = id
    ? { id, spent: sumSpend([sessionSpend(run, id), spent]), worker: workerOfSession(run, id) }
    : undefined;
  const later = tasksOf(run, descendantsOf(graphOf(run), [task.id]));
  return {
    kind: 'agent',
    id: taskIdOf(prompt, () => false),
    agent: agent ?? DEFAULT_AGENT,
    prompt,
    literal: true,
    depends_on: [],
    isolation: 'worktree',
    required: true,
    timeout_s: task.spec.timeout_s,
    // A later task may have been there to change what this one's checks hold, such as that a new test fails.
    ...(!later.some((each) => codeOf(run, each)) && checksOf(run, [task])),
    ...(task.spec.runs_on && { runs_on: task.spec.runs_on }),
    followUp: { session, told: toldOf(run, task), news },
  };
}

/** The id of the task that goes on from this one in a round of fixes, where an item is a task like any other. */
export function roundTaskId(taskId: string): string {
  return taskId.replace(/\[(\d+)\]$/, '-$1');
}
