// A task keeps each result that it finished with. So a revision that fails takes nothing away, and a person can go back.

import type { TaskMessage, TaskResult } from './events.ts';
import { inputsHash, isStale } from './stale.ts';
import type { PastResult, Run, TaskState } from './state.ts';
import { inStage } from './task.ts';

/** Adds the result of a task that has just finished to its past ones. */
export function withResultNoted(task: TaskState): TaskState {
  if (task.stage !== 'done' || !leafOfResult(task.result)) return task;
  const { result, messages, inputs, candidates, choice, results = [] } = task;
  const others = results.filter((past) => leafOfResult(past.result) !== leafOfResult(result));
  return { ...task, results: [...others, { result, messages, inputs, candidates, choice }] };
}

export function leafOfResult({ codeLeaf, answerLeaf }: TaskResult): string | undefined {
  return codeLeaf ?? answerLeaf;
}

/** The task as it stood with that result. */
export function restored(
  run: Run,
  task: TaskState,
  { result, messages, inputs, candidates, choice }: PastResult,
): TaskState {
  // A task that ran again on other inputs has leaves from both times, and its latest ones count.
  const originOf = (id: string | undefined): string | undefined => run.leaves.get(id ?? '')?.origin ?? id;
  const isOwn = (id: string): boolean => originOf(id) === originOf(leafOfResult(result));
  const leafIds = [...task.leafIds.filter((id) => !isOwn(id)), ...task.leafIds.filter(isOwn)];
  return withResultNoted(inStage(task, { stage: 'done', result }, { messages, inputs, candidates, choice, leafIds }));
}

/** The messages that it has been sent since it last finished, if it ever has. */
export function unansweredMessages({ messages, results, stage }: TaskState): TaskMessage[] {
  const last = results?.at(-1);
  return last && stage !== 'done' ? messages.filter(({ id }) => !last.messages.some((each) => each.id === id)) : [];
}

/** The run with each task at its last good result, whatever has become of a later revision. This is what can land. */
export function asItStands(run: Run): Run {
  const tasks = new Map(run.tasks);
  const unfinished = [...tasks.values()].filter(
    ({ stage, results }) => results && stage !== 'done' && stage !== 'omitted',
  );
  if (unfinished.length === 0) return run;
  for (const task of unfinished) {
    const last = task.results?.at(-1);
    if (last) tasks.set(task.id, restored(run, task, last));
  }
  // A task that started after an optional task's revision had failed built on the last good result too.
  const standing = { ...run, tasks };
  const fresh = [...run.tasks.values()].filter((task) => task.stage === 'done' && !isStale(run, task));
  const rehashed = fresh.map((task) => [task.id, { ...task, inputs: inputsHash(standing, task) }] as const);
  return { ...run, tasks: new Map([...tasks, ...rehashed]) };
}
