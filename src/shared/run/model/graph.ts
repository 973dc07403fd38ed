// The run's tasks as a graph. A task with `for_each` is a group: it has no leaves, and depends on its items.

import type { GraphTask } from '../../graph/schedule.ts';
import { computeWaves } from '../../graph/schedule.ts';
import { isRecord, type Json } from '../../json.ts';
import { FanfoldError } from '../../problem.ts';
import { abbreviate } from '../../text.ts';
import type { TaskSpec } from './spec.ts';
import type { Run, TaskState } from './state.ts';
import { dependencyIdsOf, inputIdsOf, isGroup, itemIdsOf } from './task.ts';

export function tasksOf(run: Run, ids: Iterable<string>): TaskState[] {
  return [...ids].flatMap((id) => run.tasks.get(id) ?? []);
}

export function findTask(run: Run, taskId: string): TaskState {
  const task = run.tasks.get(taskId);
  if (task) return task;
  // The item that the person has in mind comes first, however long the list is.
  const all = [...run.tasks.values()];
  const ids = [...new Set([...all.filter((each) => itemLabel(each)?.includes(taskId)), ...all])].map(nameOf);
  throw new FanfoldError('not_found', {
    message: `Run ${run.info.id} has no task "${taskId}".`,
    next:
      ids.length === 0
        ? 'It has no tasks.'
        : `Its tasks are: ${ids.slice(0, 20).join(', ')}${ids.length > 20 ? '…' : '.'}`,
  });
}

export function inputsOf(run: Run, task: TaskState): TaskState[] {
  return tasksOf(run, inputIdsOf(task));
}

export function graphOf(run: Run): GraphTask[] {
  return [...run.tasks.values()].map((task) => ({ id: task.id, depends_on: dependencyIdsOf(task) }));
}

export function inDependencyOrder(run: Run): TaskState[] {
  return tasksOf(run, computeWaves(graphOf(run)).waves.flat());
}

/** What the run was asked to do, which leaves out items and what has been removed. */
export function specsOf(run: Run): TaskSpec[] {
  return [...run.tasks.values()].flatMap(({ spec, item, isRemoved }) => (item || isRemoved ? [] : spec));
}

export function groupOf(run: Run, { item }: TaskState): TaskState | undefined {
  return item && run.tasks.get(item.group);
}

export function itemsIn(run: Run, task: TaskState): TaskState[] {
  return tasksOf(run, itemIdsOf(task));
}

/** The tasks that do a task's work: a group's items, or the task itself. */
export function membersOf(run: Run, task: TaskState): TaskState[] {
  return isGroup(task) ? itemsIn(run, task) : [task];
}

/** A run's tasks for counting: items stand in for their group. */
export function countedTasks(run: Run): TaskState[] {
  return [...run.tasks.values()].filter(
    (task) => itemIdsOf(task).length === 0 && !(task.isRemoved && task.stage === 'omitted'),
  );
}

const LONGEST_LABEL = 60;

/** What an item is about, in a few words: itself or, of a map, the values that are words. */
export function itemLabel(task: TaskState): string | undefined {
  if (!task.item) return undefined;
  const item = task.item.value;
  const words = (isRecord(item) ? Object.values(item) : [item].flat()).filter((each) => typeof each === 'string');
  return abbreviate((words.join(' · ') || JSON.stringify(item)).replace(/\s+/g, ' '), LONGEST_LABEL);
}

/** Its id, and for an item what it is about. */
export function nameOf(task: TaskState): string {
  return task.item ? `${task.id} (${itemLabel(task)})` : task.id;
}

/**
 * Makes a group's items, and puts them right after it. An item that has the same value as before keeps its
 * state. One that a shorter list leaves over stays, omitted, since what it cost is still part of the run.
 */
export function expandGroup(tasks: Map<string, TaskState>, group: TaskState, values: Json[], at: number): void {
  const { id: groupId, spec } = group;
  const all = [...tasks.values()];
  const earlier = all.filter(({ item }) => item?.group === groupId);
  const messages = new Map(earlier.map((task) => [task.item?.key, task.messages]));
  const skipped = new Set(earlier.flatMap(({ item, isSkipped }) => (isSkipped ? item?.key : [])));
  const occurrences = new Map<string, number>();
  const items = values.map((value, index): TaskState => {
    const json = JSON.stringify(value);
    occurrences.set(json, (occurrences.get(json) ?? 0) + 1);
    const key = `${groupId}[${json}]#${occurrences.get(json)}`;
    const was = earlier[index];
    if (was?.item?.key === key && was.stage !== 'omitted') return was;
    const history = {
      leafIds: was?.leafIds ?? [],
      messages: messages.get(key) ?? [],
      isSkipped: skipped.has(key) || undefined,
    };
    return { id: `${groupId}[${index}]`, spec, item: { group: groupId, value, key }, stage: 'pending', ...history };
  });
  const leftOver = earlier.slice(values.length).map(({ id, item, leafIds, messages }): TaskState => {
    const stage = { stage: 'omitted', reason: 'It is no longer in the list.', isLeftOver: true } as const;
    return { id, spec, item, leafIds, messages, endedAt: at, ...stage };
  });
  tasks.set(groupId, { ...group, list: { items: items.map(({ id }) => id), isCurrent: true }, startedAt: at });
  const later = all.slice(all.findIndex(({ id }) => id === groupId) + 1).filter(({ item }) => item?.group !== groupId);
  for (const task of [...items, ...leftOver, ...later]) {
    tasks.delete(task.id);
    tasks.set(task.id, task);
  }
}
