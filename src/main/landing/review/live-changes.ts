import { latestAttemptId } from '../../../shared/run/model/attempt-id.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { changeOf, isCheck } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { Repositories } from '../../executor/executor.ts';
import { localExecutor } from '../../executor/local-executor.ts';
import { openTemporal } from '../../pool/temporal.ts';
import { poolNamed } from '../../project/agents/pools.ts';
import type { Engine } from '../../storage/engine.ts';

/** How many files a leaf's task has changed so far. Undefined unless the leaf is at work in a clone. */
export async function countChangedFiles(engine: Engine, run: Run, leafId: string): Promise<number | undefined> {
  const leaf = run.leaves.get(leafId);
  const attempt = leaf?.attempts.at(-1);
  if (!leaf?.start || isCheck(leaf) || leaf.candidate || !attempt?.from || attempt.exitedAt || attempt.endedAt)
    return undefined;
  const [id, { pool, worker }] = [latestAttemptId(run, leaf), attempt];
  const paths =
    pool && worker
      ? await changedAtWorker(engine, pool, worker, id)
      : await changedHere(engine, run, leaf.start.project, id);
  const carriedOver = attempt.from === leaf.start.commit ? [] : changeOf(run, findTask(run, leaf.taskId))?.files;
  return paths && new Set([...paths, ...(carriedOver ?? [])]).size;
}

async function changedHere(engine: Engine, run: Run, top: string, id: string): Promise<string[] | undefined> {
  const repositories = new Repositories();
  await using executor = localExecutor({ engine, repositories, agents: [], commands: {} });
  return await executor.changedFiles({ id, runId: run.info.id, repository: repositories.idOf(top) });
}

async function changedAtWorker(
  engine: Engine,
  pool: string,
  worker: string,
  id: string,
): Promise<string[] | undefined> {
  await using temporal = await openTemporal(await poolNamed(engine.home, pool));
  return await temporal.ask(worker, 3000, 'changedFiles', id);
}
