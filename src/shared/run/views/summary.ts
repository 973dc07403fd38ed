import type { Spend } from '../../spend.ts';
import { countedTasks } from '../model/graph.ts';
import { asItStands } from '../model/past-results.ts';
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
  const standing = run.applies.filter(({ undone }) => !undone);
  // A later apply to the same working tree may have taken some back.
  const latest = new Map(standing.map(({ applyId, branch, base, results }) => [branch ? applyId : base, results]));
  const commits = new Set([...latest.values()].flat().flatMap(({ commit, isPart }) => (isPart ? [] : commit)));
  const isApplied = (task: TaskState): boolean => commits.has(changeOf(run, task)?.commit ?? '');
  return new Set(commits.size === 0 ? [] : [...run.tasks.values()].filter(isApplied).map(({ id }) => id));
}

export function summarize(run: Run): RunSummary {
  const tasks = countedTasks(run).filter(({ stage }) => stage !== 'omitted');
  const done = tasks.filter((task) => task.stage === 'done');
  const standing = asItStands(run);
  const hasPatch = (task: TaskState): boolean => task.stage === 'done' && !!changeOf(run, task)?.patch;
  const withPatch = run.info.drafting ? [] : countedTasks(standing).filter(hasPatch);
  const applied = appliedTaskIds(standing);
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
