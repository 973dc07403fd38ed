// The copy of a run that the reducer changes while it folds one batch of events.

import { withResultNoted } from './past-results.ts';
import type { Leaf, Run, TaskRecord, TaskStage, TaskState } from './state.ts';
import { inStage } from './task.ts';

export interface MutableRun extends Run {
  tasks: Map<string, TaskState>;
  leaves: Map<string, Leaf>;
  inFlight: Set<string>;
}

export function setStage(run: MutableRun, id: string, stage: TaskStage, changes?: Partial<TaskRecord>): void {
  const task = run.tasks.get(id);
  if (task) run.tasks.set(id, withResultNoted(inStage(task, stage, changes)));
}

export function reopen(run: MutableRun, id: string): void {
  if (run.tasks.get(id)?.isRemoved) {
    const stage = { stage: 'omitted', reason: 'It was removed from the run.', isLeftOver: true } as const;
    setStage(run, id, stage, { inputs: undefined, results: undefined, endedAt: run.updatedAt });
  } else setStage(run, id, { stage: 'pending' }, { startedAt: undefined, endedAt: undefined });
}

export function changeTask(run: MutableRun, id: string, changes: (task: TaskState) => Partial<TaskRecord>): void {
  const task = run.tasks.get(id);
  if (task) run.tasks.set(id, { ...task, ...changes(task) });
}

export function setLeaf(run: MutableRun, id: string, changes: (leaf: Leaf) => Partial<Leaf>): void {
  const leaf = run.leaves.get(id);
  if (leaf) run.leaves.set(id, { ...leaf, ...changes(leaf) });
}

export function clearWait(run: MutableRun, task: TaskState | undefined, candidate?: number): void {
  for (const id of task?.leafIds ?? []) {
    const leaf = run.leaves.get(id);
    if (leaf?.wait && (candidate ?? leaf.candidate) === leaf.candidate) setLeaf(run, id, () => ({ wait: undefined }));
  }
}

export function untested({ whole }: Run): Partial<Run> {
  return { whole: whole && { ...whole, isCurrent: false } };
}
