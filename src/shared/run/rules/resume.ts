import { descendantsOf } from '../../graph/relations.ts';
import type { Problem } from '../../problem.ts';
import { refused } from '../../problem.ts';
import { graphOf, inputsOf } from '../model/graph.ts';
import { attemptsOf, leavesOf } from '../model/select.ts';
import { isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { agentNameOf, dependencyIdsOf, failedOrStopped, isGroup, itemIdsOf, problemOf } from '../model/task.ts';
import { budgetRefusal, leastTokensOf } from './limits.ts';

/** What the task's next step reserves, if that is known to be a call of a model. */
function nextReservation(run: Run, task: TaskState): number | undefined {
  // The plan's `verify` runs first, at no cost.
  if (task.spec.mends) return undefined;
  const leaf = leavesOf(run, task).at(-1);
  if (!leaf) return isGroup(task) || run.info.reuses ? undefined : leastTokensOf(run, task);
  const attempt = leaf.attempts.at(-1);
  if (!leaf.agent || attempt?.unsaved || (attempt && !attempt.problem)) return undefined;
  return leaf.agent === agentNameOf(task)
    ? leastTokensOf(run, task)
    : run.info.agents.find(({ name }) => name === leaf.agent)?.reserve_tokens;
}

/** Why going on with these tasks would fail at once, if the budget lets none of them start. */
export function exhaustedRefusal(run: Run, taskIds: readonly string[]): Problem | undefined {
  const ids = new Set(taskIds);
  const first = taskIds
    .flatMap((id) => run.tasks.get(id) ?? [])
    .filter(
      (task) =>
        !itemIdsOf(task).length && !inputsOf(run, task).some(({ id, stage }) => ids.has(id) || stage === 'waiting'),
    );
  const reservations = first.map((task) => nextReservation(run, task));
  if (reservations.length === 0 || !reservations.every((tokens) => tokens !== undefined)) return undefined;
  // A script may do other work before it asks for those calls again.
  if (run.info.source.kind === 'script' && !first.some((task) => problemOf(task)?.code === 'budget')) return undefined;
  return budgetRefusal(run, Math.min(...reservations));
}

/** It does no work, so what depends on it builds on what came before it. */
function passesThrough(task: TaskState): boolean {
  return isGroup(task) || task.stage === 'omitted';
}

/**
 * For each task that another has begun to build on, the id of one such dependent. That work has been paid for, and
 * running the task again would make it worthless.
 */
export function begunDependents(run: Run): Map<string, string> {
  const dependents = new Map<string, string>();
  const add = (task: TaskState, dependent: string): void => {
    for (const id of dependencyIdsOf(task)) if (!dependents.has(id)) dependents.set(id, dependent);
  };
  for (const task of run.tasks.values()) {
    const hasBegun = task.stage === 'started' || task.stage === 'done' || attemptsOf(run, task).length > 0;
    if (hasBegun && !isStale(run, task) && !passesThrough(task) && !task.spec.mends) add(task, task.id);
  }
  for (const [id, dependent] of dependents) {
    const task = run.tasks.get(id);
    if (task && passesThrough(task)) add(task, dependent);
  }
  return dependents;
}

/** The tasks that a resume runs again. */
export function tasksToReopen(run: Run): string[] {
  const tasks = [...run.tasks.values()];
  const builtOn = begunDependents(run);
  const unfinished = tasks
    .filter((task) => {
      if (task.stage === 'done' || task.stage === 'waiting' || task.stage === 'omitted') return isStale(run, task);
      return !(failedOrStopped(task) && !task.spec.required && builtOn.has(task.id));
    })
    .map(({ id }) => id);
  // A list or a `when` may come out differently after those.
  const later = descendantsOf(graphOf(run), unfinished);
  const undecided = tasks.filter((task) => passesThrough(task) && later.has(task.id) && !builtOn.has(task.id));
  return [...new Set([...unfinished, ...undecided.map(({ id }) => id)])];
}

export function stillRunning(runId: string): Problem {
  return refused(`Run ${runId} is still running.`, { kind: 'wait_or_stop', runId });
}
