// Questions about one task that need nothing but the task.
import type { Json } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { WaitingFor } from './events.ts';
import type { TaskRecord, TaskStage, TaskState } from './state.ts';

/** The task in another stage, with nothing left of the one before. */
export function inStage(task: TaskState, stage: TaskStage, changes?: Partial<TaskRecord>): TaskState {
  const { id, spec, leafIds, startedAt, endedAt, list, item, isSkipped, isRemoved, approved } = task;
  const { messages, inputs, candidates, choice, results, withdrawn } = task;
  const steering = { messages, inputs, candidates, choice, results, withdrawn, isSkipped, isRemoved, approved };
  return { id, spec, leafIds, startedAt, endedAt, list, item, ...steering, ...changes, ...stage };
}

/** It has `for_each`. It does no work itself: its items do. */
export function isGroup({ spec, item }: TaskRecord): boolean {
  return spec.for_each !== undefined && !item;
}

export function isApproval({ spec }: TaskRecord): boolean {
  return spec.kind === 'approval';
}

/** The agent that does the task: of candidates, the winner's. None for a command or an approval. */
export function agentNameOf({ spec, candidates, choice }: TaskRecord): string | undefined {
  if (spec.kind !== 'agent') return undefined;
  return (choice && candidates?.[choice.candidate - 1]?.agent) ?? spec.agent;
}

export function itemIdsOf({ list }: TaskRecord): string[] {
  return list?.items ?? [];
}

/** The tasks whose results it starts from. */
export function inputIdsOf(task: TaskState): string[] {
  return task.stage === 'omitted' && task.isLeftOver ? [] : task.spec.depends_on;
}

/** The tasks that have to end before it can: its inputs and, for a group, its items. */
export function dependencyIdsOf(task: TaskState): string[] {
  return task.list ? [...inputIdsOf(task), ...task.list.items] : inputIdsOf(task);
}

export function problemOf(task: TaskState): Problem | undefined {
  return 'problem' in task ? task.problem : undefined;
}

export function waitsFor(task: TaskState, kind: WaitingFor['kind']): boolean {
  return task.stage === 'waiting' && task.waitingFor.kind === kind;
}

/** What its agent asks, or what an approval does. */
export function questionOf(task: TaskState): string | undefined {
  return task.stage === 'waiting' && 'question' in task.waitingFor ? task.waitingFor.question : undefined;
}

export function whyOmitted(task: TaskState): string | undefined {
  return task.stage === 'omitted' ? task.reason : undefined;
}

export function parsedAnswerOf(task: TaskState): Json | undefined {
  return task.stage === 'done' ? task.result.value : undefined;
}

export function failedOrStopped({ stage }: TaskState): boolean {
  return stage === 'failed' || stage === 'cancelled';
}

/** Only a person or a resume can make it go on. */
export function hasEnded({ stage }: TaskState): boolean {
  return stage !== 'pending' && stage !== 'started' && stage !== 'waiting';
}

/** What depends on it cannot run. */
export function cutsOff(task: TaskState): boolean {
  return task.stage === 'skipped' || (failedOrStopped(task) && task.spec.required);
}

/** Its prompt as written, and then a person's messages. */
export function askedOfAgent({ spec, messages }: TaskRecord): string[] {
  return spec.kind === 'agent' ? [spec.prompt, ...messages.map(({ text }) => text)] : [];
}

/** Names a task's work in this run and in another of the same plan or script, wherever it stands in a list. */
export function carryKey({ id, spec, item }: TaskRecord): string {
  return spec.call ? `${spec.call.hash}#${spec.call.occurrence}` : (item?.key ?? id);
}

/** It works in a clone. An edit may have changed that since its earlier leaves. */
export function hasClone(task: TaskRecord): boolean {
  return task.spec.isolation === 'worktree' && !isApproval(task) && !isGroup(task);
}
