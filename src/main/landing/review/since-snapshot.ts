import type { Run } from '../../../shared/run/model/state.ts';
import { readLiveTree } from '../../git/live-tree.ts';
import { changedPaths } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';
/** The files that the person has changed since the run's snapshot. None if it began from a ref. */
export async function changedSinceSnapshot(engine: Engine, run: Run): Promise<string[]> {
  const { project, settings } = run.info;
  const base = run.bases.get(project);
  if (!base || settings.base) return [];
  const store = storeOf(engine, project);
  using _lock = await lockProject(store);
  const applied = new Set(run.applies.flatMap(({ files, undone, branch }) => (undone || branch ? [] : files)));
  return (await changedPaths(store, base, (await readLiveTree(store)).tree)).filter((path) => !applied.has(path));
}
