import { changeOf, isCheck } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { changedSoFar } from '../git/changed-so-far.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import { findTask } from './read-run.ts';

/** How many files a leaf's task has changed so far. Undefined unless the leaf is at work in a clone. */
export async function countChangedFiles(engine: Engine, run: Run, leafId: string): Promise<number | undefined> {
  const leaf = run.leaves.get(leafId);
  const attempt = leaf?.attempts.at(-1);
  if (!leaf?.start || isCheck(leaf) || leaf.candidate || !attempt?.from || attempt.exitedAt || attempt.endedAt)
    return undefined;
  // The clone can be taken away at any moment, and the task's own end reports any real fault.
  const paths = await changedSoFar(storeOf(engine, leaf.start.project), String(attempt.slot)).catch(() => undefined);
  const carriedOver = attempt.from === leaf.start.commit ? [] : changeOf(run, findTask(run, leaf.taskId))?.files;
  return paths && new Set([...paths, ...(carriedOver ?? [])]).size;
}
