import { FanfoldError, toProblem } from '../../../shared/problem.ts';
import { latestAttemptId } from '../../../shared/run/model/attempt-id.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { attemptsAway } from '../../../shared/run/rules/placement.ts';
import { openExchange } from '../../git/exchange.ts';
import { openTemporal } from '../../pool/temporal.ts';
import { loadPools } from '../../project/agents/config.ts';
import type { Engine } from '../../storage/engine.ts';
import { storeOf } from '../../storage/project-store.ts';

/** Throws if an exchange is away, so that the run stays until it can go whole. A pool that the config no longer has is passed over. */
export async function removeFromExchanges(engine: Engine, run: Run): Promise<void> {
  const used = new Set([...run.leaves.values()].flatMap(({ attempts }) => attempts.flatMap(({ pool }) => pool ?? [])));
  const pools = used.size > 0 ? (await loadPools(engine.home)).filter(({ name }) => used.has(name)) : [];
  try {
    for (const pool of pools) {
      for (const { leaf } of attemptsAway(run).filter((each) => each.pool === pool.name)) {
        await using temporal = await openTemporal(pool);
        const id = latestAttemptId(run, leaf);
        await temporal.cancel(id);
        // Its worker pushes a result before the activity closes.
        if ((await temporal.look(id)).isOpen) throw new Error('A worker is ending one of its tasks.');
      }
      using exchange = openExchange(storeOf(engine, run.bases.keys().next().value ?? run.info.project), pool.exchange);
      await exchange.remove(run.info.id);
    }
  } catch (cause) {
    const message = `Run ${run.info.id} stays, since its pool still has some of it. ${toProblem(cause).message}`;
    throw new FanfoldError('refused', { message, next: 'Run `fanfold gc` again in a while.', cause });
  }
}
