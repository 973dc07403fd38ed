import type { Spend } from '../../spend.ts';
import { countedTasks } from '../model/graph.ts';
import { changeOf, spendOf } from '../model/select.ts';
import { needsResume } from '../model/stale.ts';
import type { Run, RunStatus, TaskState } from '../model/state.ts';

/** A row in a list of runs. */
export interface RunSummary {
  id: string;
  name: string;
  project: string;
  /** The plan that it ran as written. */
  planFile?: string;
  status: RunStatus;
  needsResume?: true;
  createdAt: number;
  updatedAt: number;
  tasks: number;
  done: number;
  /** Finished tasks that changed files. */
  patches: number;
  /** Those of them that have not been applied. */
  unapplied: number;
  spend: Spend;
  /** The run is the planner's. */
  drafting: boolean;
}

/** The tasks whose code, as it now stands, has gone in full to the working tree or to a branch. */
export function appliedTaskIds(run: Run): Set<string> {
  const commits = new Set(run.applies.flatMap((applied) => (applied.undone ? [] : applied.commits)));
  const isApplied = (task: TaskState): boolean => commits.has(changeOf(run, task)?.commit ?? '');
  return new Set(commits.size === 0 ? [] : [...run.tasks.values()].filter(isApplied).map(({ id }) => id));
}

export function summarize(run: Run): RunSummary {
  const tasks = countedTasks(run).filter(({ stage }) => stage !== 'omitted');
  const done = tasks.filter((task) => task.stage === 'done');
  const withPatch = run.info.drafting ? [] : done.filter((task) => changeOf(run, task)?.patch);
  const applied = appliedTaskIds(run);
  const { source, carries } = run.info;
  return {
    id: run.info.id,
    name: run.info.name,
    project: run.info.project,
    planFile: source.kind === 'plan' && !carries ? source.file : undefined,
    status: run.status,
    ...(needsResume(run) && { needsResume: true }),
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
    tasks: tasks.length,
    done: done.length,
    patches: withPatch.length,
    unapplied: withPatch.filter((task) => !applied.has(task.id)).length,
    spend: spendOf(run),
    drafting: run.info.drafting !== undefined,
  };
}
