// What is due for one task of a plan, and how the plan's run ends, as functions of the run's state.

import { itemsOf, whyFalse } from '../../plan/fan-out.ts';
import { templatesIn } from '../../plan/template.ts';
import type { Problem } from '../../problem.ts';
import { toProblem } from '../../problem.ts';
import { listNames } from '../../text.ts';
import type { RunFact, RunOutcome } from '../model/events.ts';
import { groupOf, inputsOf, itemsIn } from '../model/graph.ts';
import { inputsHash, isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { cutsOff, hasEnded, isGroup, itemIdsOf } from '../model/task.ts';
import { scopeOf } from './inputs.ts';

/** A dependent can start from it. */
function isReady(run: Run, input: TaskState): boolean {
  return hasEnded(input) && !cutsOff(input) && !isStale(run, input);
}

/** What is due for a task, if there is room: to start, to be skipped or, for a group, to make its items or end. */
export function nextFacts(run: Run, task: TaskState): RunFact[] {
  if (task.stage !== 'pending' || task.spec.mends) return [];
  const taskId = task.id;
  const inputs = inputsOf(run, task);
  const cause = inputs.find(cutsOff);
  if (cause) return [{ type: 'task.ended', taskId, status: 'skipped', problem: whySkipped(cause) }];
  if (!inputs.every((input) => isReady(run, input))) return [];

  // Items wait while their list may be out of date. A resume makes it again.
  const group = groupOf(run, task);
  if (group && (!group.list?.isCurrent || isStale(run, group))) return [];
  if (task.list?.isCurrent) return isStale(run, task) ? [] : groupEnding(run, task);

  // A new list would replace items that an edit has overtaken, while they are still at work.
  if (isGroup(task) && [...run.tasks.values()].some(({ item, stage }) => item?.group === taskId && stage === 'started'))
    return [];
  const hash = inputsHash(run, task);
  const fact = firstFact(run, task, hash);
  const losesItems = itemIdsOf(task).length > 0 && fact.type !== 'task.expanded';
  return losesItems ? [{ type: 'task.expanded', taskId, items: [], inputs: hash }, fact] : [fact];
}

function whySkipped(cause: TaskState): Problem {
  if (cause.stage === 'skipped') return cause.problem;
  const message = `It needs ${cause.id}, which ${cause.stage === 'failed' ? 'failed' : 'was stopped'}.`;
  return { code: 'dependency', message };
}

function firstFact(run: Run, task: TaskState, inputs: string): RunFact {
  const taskId = task.id;
  const { for_each: list, when } = task.spec;
  if (task.isSkipped) return { type: 'task.omitted', taskId, reason: 'It was given up.', inputs };
  try {
    // A `when` that no item can change is tested before the list, which may not exist when it is false.
    const isPerItem = isGroup(task) && templatesIn(when ?? '').some(({ name }) => name === 'item');
    const reason = when && !isPerItem ? whyFalse(when, scopeOf(run, task, when)) : undefined;
    if (reason) return { type: 'task.omitted', taskId, reason, inputs };
    if (task.item || !list) return { type: 'task.started', taskId, inputs };
    const scope = scopeOf(run, task, typeof list === 'string' ? list : '');
    return { type: 'task.expanded', taskId, items: itemsOf(list, scope), inputs };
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
  return [{ type: 'task.finished', taskId: group.id, result: {} }];
}

/** How a plan's run ends once nothing more can start. */
export function planOutcome(run: Run): RunOutcome {
  const tasks = [...run.tasks.values()].filter(({ spec, stage }) => !spec.mends || stage !== 'pending');
  const obstacles = tasks.filter((task) => task.spec.required && cutsOff(task));
  if (obstacles.some(({ stage }) => stage === 'failed')) return 'failed';
  if (obstacles.length > 0) return 'cancelled';
  // For a person's answer, or for the resume that runs a stale dependency again.
  return tasks.every(hasEnded) ? 'completed' : 'waiting';
}

/** No task has yet to run, or to run again. Some may have failed. */
export function hasWholeResult(run: Run): boolean {
  return [...run.tasks.values()].every((task) => task.spec.mends || (hasEnded(task) && !isStale(run, task)));
}
