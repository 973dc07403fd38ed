// Finished work that is put on a new start, so that its agent need not do it again.

import { DEFAULT_AGENT } from '../../plan/plan.ts';
import type { Carried } from '../model/edits.ts';
import type { RunFact } from '../model/events.ts';
import { changeOf, startOf, textOf, workOf } from '../model/select.ts';
import { isStale } from '../model/stale.ts';
import type { Run, TaskState } from '../model/state.ts';
import { carryKey, isGroup } from '../model/task.ts';
import { sessionOf } from './follow-ups.ts';

/** Those of these tasks that have an agent's result. A command costs nothing, and runs again. */
export function tasksToCarry(tasks: Iterable<TaskState>): TaskState[] {
  return [...tasks].filter(
    (task) => task.stage === 'done' && task.spec.kind === 'agent' && !isGroup(task) && !task.spec.mends,
  );
}

/** One that changed no file is all answer, and that is about code which has been revised since. */
export function staleTasksToCarry(run: Run): TaskState[] {
  return tasksToCarry(run.tasks.values()).filter((task) => isStale(run, task) && changeOf(run, task)?.patch !== '');
}

export function carriedFact(run: Run, tasks: readonly TaskState[]): RunFact {
  const work = tasks.map((task): [string, Carried] => {
    const [start, change] = [startOf(run, task), changeOf(run, task)];
    const { id: sessionId, agent = DEFAULT_AGENT } = sessionOf(run, task);
    const code = start && change && { from: start.commit, to: change.commit };
    return [carryKey(task), { code, text: textOf(run, task), agent, sessionId, heard: task.messages.length }];
  });
  return { type: 'graph.carried', work };
}

/** Its result was made on other inputs, and has been carried over. */
export function isCarried(run: Run, task: TaskState): boolean {
  return (
    task.stage === 'done' && workOf(run, task).findLast(({ purpose }) => purpose === 'task')?.carries !== undefined
  );
}
