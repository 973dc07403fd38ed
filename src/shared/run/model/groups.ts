// A task with `for_each` is a group. It has no leaves: its items do the work, and it depends on them.
import { isRecord, type Json } from '../../json.ts';
import type { Plan, Task } from '../../plan/plan.ts';
import { abbreviate } from '../../text.ts';
import type { Run, TaskState } from './state.ts';

const tasksById = new WeakMap<Plan, Map<string, Task>>();

/** What the plan says of a task or, for an item, of its group. Nothing for a script's call. */
export function plannedTask({ info: { source } }: Run, { id, group }: TaskState): Task | undefined {
  if (source.kind !== 'plan') return undefined;
  const byId = tasksById.get(source.plan) ?? new Map(source.plan.tasks.map((task) => [task.id, task]));
  tasksById.set(source.plan, byId);
  return byId.get(group ?? id);
}

export function groupOf(run: Run, { group }: TaskState): TaskState | undefined {
  return group === undefined ? undefined : run.tasks.get(group);
}

export function itemsIn(run: Run, { itemIds = [] }: TaskState): TaskState[] {
  return itemIds.flatMap((id) => run.tasks.get(id) ?? []);
}

/** The tasks that do a task's work: a group's items, or the task itself. */
export function membersOf(run: Run, task: TaskState): TaskState[] {
  return task.forEach ? itemsIn(run, task) : [task];
}

/** Its dependencies as planned, which leaves out a group's own items. */
export function inputIdsOf({ dependsOn, itemIds = [] }: TaskState): string[] {
  return itemIds.length === 0 ? dependsOn : dependsOn.slice(0, -itemIds.length);
}

/** A run's tasks for counting: items stand in for their group. */
export function countedTasks(run: Run): TaskState[] {
  return [...run.tasks.values()].filter(({ itemIds }) => !itemIds?.length);
}

const LONGEST_LABEL = 60;

/** What an item is about, in a few words: itself or, of a map, the values that are words. */
export function itemLabel({ item }: TaskState): string | undefined {
  if (item === undefined) return undefined;
  const words = (isRecord(item) ? Object.values(item) : [item].flat()).filter((each) => typeof each === 'string');
  return abbreviate((words.join(' · ') || JSON.stringify(item)).replace(/\s+/g, ' '), LONGEST_LABEL);
}

/**
 * Makes a group's items, and puts them right after it. An item that has the same value as before keeps its
 * state. One that a shorter list leaves over stays, skipped, since what it cost is still part of the run.
 */
export function expandGroup(tasks: Map<string, TaskState>, group: TaskState, values: Json[], at: number): void {
  const { id: groupId, agent, approval, role, isolation, required } = group;
  const dependsOn = inputIdsOf(group);
  const itemId = (index: number): string => `${groupId}[${index}]`;
  const all = [...tasks.values()];
  const earlier = all.filter((task) => task.group === groupId);
  const messages = new Map(earlier.map((task) => [task.itemKey, task.messages]));
  const occurrences = new Map<string, number>();

  const items = values.map((item, index): TaskState => {
    const json = JSON.stringify(item);
    occurrences.set(json, (occurrences.get(json) ?? 0) + 1);
    const itemKey = `${groupId}[${json}]#${occurrences.get(json)}`;
    const was = earlier[index];
    if (was?.itemKey === itemKey && was.skipReason === undefined) return was;
    const info = { id: itemId(index), group: groupId, item, itemKey, agent, approval, role, isolation, required };
    return { ...info, dependsOn, stage: 'pending', leafIds: was?.leafIds ?? [], messages: messages.get(itemKey) ?? [] };
  });
  const leftOver = earlier.slice(values.length).map(({ id, item, leafIds, messages }): TaskState => {
    const info = { id, group: groupId, item, agent, role, dependsOn: [], isolation, required };
    return { ...info, stage: 'skipped', skipReason: 'It is no longer in the list.', endedAt: at, leafIds, messages };
  });
  const itemIds = items.map(({ id }) => id);
  tasks.set(groupId, {
    ...group,
    itemIds,
    dependsOn: [...dependsOn, ...itemIds],
    listed: true,
    stale: undefined,
    startedAt: at,
  });
  const later = all.slice(all.indexOf(group) + 1).filter((task) => task.group !== groupId);
  for (const task of [...items, ...leftOver, ...later]) {
    tasks.delete(task.id);
    tasks.set(task.id, task);
  }
}
