import { latestAttemptId } from '../../../shared/run/model/attempt-id.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { changeOf, isCheck } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { Repositories } from '../../executor/executor.ts';
import { localExecutor } from '../../executor/local-executor.ts';
import type { Engine } from '../../storage/engine.ts';

/** How many files a leaf's task has changed so far. Undefined unless the leaf is at work in a clone. */
export async function countChangedFiles(engine: Engine, run: Run, leafId: string): Promise<number | undefined> {
  const leaf = run.leaves.get(leafId);
  const attempt = leaf?.attempts.at(-1);
  if (!leaf?.start || isCheck(leaf) || leaf.candidate || !attempt?.from || attempt.exitedAt || attempt.endedAt)
    return undefined;
  const repositories = new Repositories();
  await using executor = localExecutor({ engine, repositories, agents: [], commands: {} });
  const repository = repositories.idOf(leaf.start.project);
  const paths = await executor.changedFiles({ id: latestAttemptId(run, leaf), runId: run.info.id, repository });
  const carriedOver = attempt.from === leaf.start.commit ? [] : changeOf(run, findTask(run, leaf.taskId))?.files;
  return paths && new Set([...paths, ...(carriedOver ?? [])]).size;
}
