import { changeOf, spendOf } from './select.ts';
import type { Spend } from './spend.ts';
import type { Run, RunStatus } from './state.ts';

/** A row in a list of runs. */
export interface RunSummary {
  id: string;
  name: string;
  project: string;
  status: RunStatus;
  createdAt: number;
  updatedAt: number;
  tasks: number;
  done: number;
  /** Finished tasks that changed files. */
  patches: number;
  /** Those of them that have not been applied. */
  unapplied: number;
  spend: Spend;
}

export function appliedTaskIds(run: Run): Set<string> {
  return new Set(run.applies.flatMap((applied) => (applied.undone ? [] : applied.taskIds)));
}

export function summarize(run: Run): RunSummary {
  const done = [...run.tasks.values()].filter((task) => task.stage === 'done');
  const withPatch = done.filter((task) => changeOf(run, task)?.patch);
  const applied = appliedTaskIds(run);
  return {
    id: run.info.id,
    name: run.info.name,
    project: run.info.project,
    status: run.status,
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
    tasks: run.tasks.size,
    done: done.length,
    patches: withPatch.length,
    unapplied: withPatch.filter((task) => !applied.has(task.id)).length,
    spend: spendOf(run),
  };
}
