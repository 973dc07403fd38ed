import { ancestorsOf } from '../../../shared/graph/relations.ts';
import { graphOf } from '../../../shared/run/model/graph.ts';
import { changeOf, workOf } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { dependencyIdsOf } from '../../../shared/run/model/task.ts';
import { mergeCommits } from '../../git/merge.ts';
import type { Engine } from '../../storage/engine.ts';
import { storeOf } from '../../storage/project-store.ts';

/** Where an isolated task started, once it has. */
export function startOf(run: Run, task: TaskState): { project: string; commit: string } | undefined {
  return workOf(run, task).findLast((leaf) => leaf.start)?.start;
}

export function baseOf(run: Run, project: string): string {
  const base = run.bases.get(project);
  if (!base) throw new Error(`Run ${run.info.id} has no snapshot of ${project}.`);
  return base;
}

export function ancestorIds(run: Run, taskIds: readonly string[]): Set<string> {
  return ancestorsOf(graphOf(run), taskIds);
}

/**
 * The merge of what these tasks hand on. One that has no finished code of its own, because it failed or
 * ran in place, hands on its dependencies'.
 */
export async function combineCode(
  engine: Engine,
  run: Run,
  project: string,
  taskIds: readonly string[],
): Promise<{ commit: string; conflicts: string[] }> {
  const commits: string[] = [];
  const reached = new Set(taskIds);
  for (const id of reached) {
    const task = run.tasks.get(id);
    if (!task) continue;
    const change = task.stage === 'done' ? changeOf(run, task) : undefined;
    if (change && startOf(run, task)?.project === project) commits.push(change.commit);
    else for (const dependency of dependencyIdsOf(task)) reached.add(dependency);
  }
  if (commits.length === 0) return { commit: baseOf(run, project), conflicts: [] };
  return mergeCommits(storeOf(engine, project), run.info.id, commits);
}
