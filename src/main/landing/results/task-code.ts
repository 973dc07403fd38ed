import type { LandedResult } from '../../../shared/run/model/events.ts';
import { restored } from '../../../shared/run/model/past-results.ts';
import { baseOf, changeOf, startOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { dependencyIdsOf, failedOrStopped } from '../../../shared/run/model/task.ts';
import type { TaskCode } from '../../../shared/run/rules/selected-tasks.ts';
import { withDescendants } from '../../../shared/run/rules/selected-tasks.ts';
import type { Merged } from '../../git/merge.ts';
import { mergeCommits } from '../../git/merge.ts';
import type { Store } from '../../git/store.ts';
import type { Engine } from '../../storage/engine.ts';
import { storeOf } from '../../storage/project-store.ts';
import { relocker } from '../folder/relock.ts';

/** A task's result, of this run or of one that it reuses. */
type Result = Pick<LandedResult, 'taskId' | 'commit'>;

export function asResults(codes: readonly TaskCode[]): Result[] {
  return codes.map(({ task, commit }) => ({ taskId: task.id, commit }));
}

/** The caller holds the project's lock or owns the run, so that gc cannot delete the new commit. */
export function mergeResults(engine: Engine, run: Run, store: Store, results: readonly Result[]): Promise<Merged> {
  if (results.length === 0) return Promise.resolve({ commit: baseOf(run, store.top), conflicts: [] });
  // A task that has resolved a conflict goes first, or two others that each build on one side would meet it again.
  const resolvers = [...run.tasks.values()].flatMap((task) => (startOf(run, task)?.conflicts ? task.id : []));
  const first = resolvers.length > 0 ? withDescendants(run, resolvers) : new Set();
  const commits = results.toSorted((a, b) => Number(first.has(b.taskId)) - Number(first.has(a.taskId)));
  return mergeCommits(
    store,
    run.info.id,
    commits.map(({ commit }) => commit),
    relocker(engine, run, store),
  );
}

/**
 * The merge of what these tasks hand on. One that has no finished code of its own, because it failed or
 * ran in place, hands on its dependencies'.
 */
export function combineCode(engine: Engine, run: Run, project: string, taskIds: readonly string[]): Promise<Merged> {
  const results: Result[] = [];
  const reached = new Set(taskIds);
  for (const taskId of reached) {
    const task = run.tasks.get(taskId);
    if (!task) continue;
    const last = failedOrStopped(task) ? task.results?.at(-1) : undefined;
    const standing = last && last.inputs === task.inputs ? restored(run, task, last) : task;
    const change = standing.stage === 'done' ? changeOf(run, standing) : undefined;
    if (change && startOf(run, standing)?.project === project) results.push({ taskId, commit: change.commit });
    else for (const dependency of dependencyIdsOf(task)) reached.add(dependency);
  }
  const store = storeOf(engine, project);
  const [only, other] = results;
  return only && !other
    ? Promise.resolve({ commit: only.commit, conflicts: [] })
    : mergeResults(engine, run, store, results);
}
