// What a plan's run does next, as a function of its state.
import { descendantsOf } from '../../graph/relations.ts';
import { type GraphTask, pickRunnable } from '../../graph/schedule.ts';
import { itemsOf, whyFalse } from '../../plan/fan-out.ts';
import type { Plan } from '../../plan/plan.ts';
import { templatesIn } from '../../plan/template.ts';
import { type Problem, toProblem } from '../../problem.ts';
import { listNames } from '../../text.ts';
import type { RunFact, RunOutcome } from '../model/events.ts';
import { groupOf, inputIdsOf, itemsIn, plannedTask } from '../model/groups.ts';
import { attemptsOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';
import { scopeOf } from './inputs.ts';

export function fellShort(task: TaskState): boolean {
  return task.stage === 'failed' || task.stage === 'cancelled';
}

export function hasEnded(task: TaskState): boolean {
  return task.stage === 'done' || task.stage === 'skipped' || fellShort(task);
}

/** What depends on it cannot run. A task that `when` skipped is no such obstacle. */
export function cutsOff(task: TaskState): boolean {
  return task.stage === 'skipped' ? task.skipReason === undefined : fellShort(task) && task.required;
}

function isComplete(task: TaskState): boolean {
  // A task that fell short hands on no code, so it cannot be out of date. A group hands on that of its other items.
  const isOutdated = task.stale && (task.forEach || !fellShort(task));
  return hasEnded(task) && !cutsOff(task) && !isOutdated;
}

export function inputsOf(run: Run, task: TaskState): TaskState[] {
  return inputIdsOf(task).flatMap((id) => run.tasks.get(id) ?? []);
}

export function graphOf(run: Run): GraphTask[] {
  return [...run.tasks.values()].map(({ id, dependsOn }) => ({ id, depends_on: dependsOn }));
}

/** What is due for a task, if there is room: to start, to be skipped or, for a group, to make its items or end. */
export function nextFacts(run: Run, plan: Plan, task: TaskState): RunFact[] {
  if (task.stage !== 'pending') return [];
  const taskId = task.id;
  const inputs = inputsOf(run, task);
  const cause = inputs.find(cutsOff);
  if (cause) return [{ type: 'task.ended', taskId, status: 'skipped', problem: lackOf(cause) }];
  const complete = inputs.filter(isComplete).map(({ id }) => id);
  if (pickRunnable([{ id: taskId, depends_on: inputIdsOf(task) }], complete).length === 0) return [];

  // A list that may be out of date is held as it is, until a resume makes it again.
  const group = groupOf(run, task);
  if (group && (!group.listed || group.stale)) return [];
  if (task.listed) return task.stale ? [] : groupEnding(run, task);
  const fact = opening(run, plan, task);
  const losesItems = task.itemIds?.length && fact.type !== 'task.expanded';
  return losesItems ? [{ type: 'task.expanded', taskId, items: [] }, fact] : [fact];
}

function lackOf({ id, stage, problem }: TaskState): Problem {
  if (stage === 'skipped' && problem) return problem;
  return { code: 'dependency', message: `It needs ${id}, which ${stage === 'failed' ? 'failed' : 'was stopped'}.` };
}

function opening(run: Run, plan: Plan, task: TaskState): RunFact {
  const taskId = task.id;
  const { for_each: list, when } = plannedTask(run, task) ?? {};
  try {
    // A `when` that no item can change is tested before the list, which may not exist when it is false.
    const isPerItem = task.forEach && templatesIn(when ?? '').some(({ name }) => name === 'item');
    const reason = when && !isPerItem ? whyFalse(when, scopeOf(run, plan, task, when)) : undefined;
    if (reason) return { type: 'task.skipped', taskId, reason };
    if (!task.forEach || !list) return { type: 'task.started', taskId };
    const scope = scopeOf(run, plan, task, typeof list === 'string' ? list : '');
    return { type: 'task.expanded', taskId, items: itemsOf(list, scope) };
  } catch (error) {
    return { type: 'task.ended', taskId, status: 'failed', problem: toProblem(error) };
  }
}

function groupEnding(run: Run, group: TaskState): RunFact[] {
  const items = itemsIn(run, group);
  if (!items.every(hasEnded)) return [];
  for (const [status, verb] of [
    ['failed', 'failed'],
    ['cancelled', 'stopped'],
  ] as const) {
    const ids = items.flatMap(({ id, stage }) => (stage === status ? id : []));
    const message = `${ids.length} of ${items.length} ${verb}: ${listNames(ids, 5)}.`;
    if (ids.length > 0) {
      return [{ type: 'task.ended', taskId: group.id, status, problem: { code: 'dependency', message } }];
    }
  }
  return [{ type: 'task.finished', taskId: group.id }];
}

/** How a plan's run ends once nothing more can start. */
export function planOutcome(run: Run): RunOutcome {
  const tasks = [...run.tasks.values()];
  const obstacles = tasks.filter((task) => task.required && cutsOff(task));
  if (obstacles.some(({ stage }) => stage === 'failed')) return 'failed';
  if (obstacles.length > 0) return 'cancelled';
  // For an answer, or for the resume that runs a stale dependency again.
  return tasks.some(({ stage }) => stage === 'blocked' || stage === 'pending') ? 'waiting' : 'completed';
}

/** It does no work, and what depends on it builds on what came before it. */
function handsOn(task: TaskState): boolean {
  return task.forEach === true || task.skipReason !== undefined;
}

/** For each task that another has built on, one such heir. That has been paid for, and a new result would undo it. */
export function heirsOf(run: Run): Map<string, string> {
  const heirs = new Map<string, string>();
  const inherit = ({ dependsOn }: TaskState, heir: string): void => {
    for (const id of dependsOn) if (!heirs.has(id)) heirs.set(id, heir);
  };
  for (const task of run.tasks.values()) {
    const hasBegun = task.stage === 'started' || task.stage === 'done' || attemptsOf(run, task).length > 0;
    if (hasBegun && !task.stale && !handsOn(task)) inherit(task, task.id);
  }
  for (const [id, heir] of heirs) {
    const task = run.tasks.get(id);
    if (task && handsOn(task)) inherit(task, heir);
  }
  return heirs;
}

/** The tasks that a resume runs again. */
export function tasksToReopen(run: Run): string[] {
  const tasks = [...run.tasks.values()];
  const heirs = heirsOf(run);
  const unfinished = tasks
    .filter((task) => {
      if (task.stage === 'done' || task.stage === 'blocked' || task.skipReason !== undefined) return task.stale;
      return !(fellShort(task) && !task.required && heirs.has(task.id));
    })
    .map(({ id }) => id);
  // A list or a `when` may come out differently after those.
  const later = descendantsOf(graphOf(run), unfinished);
  const undecided = tasks.filter((task) => handsOn(task) && later.has(task.id) && !heirs.has(task.id));
  return [...new Set([...unfinished, ...undecided.map(({ id }) => id)])];
}
