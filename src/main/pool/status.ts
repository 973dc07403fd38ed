import type { Pool, PoolStatus } from '../../shared/agents/pools.ts';
import { describeProblem, toProblem } from '../../shared/problem.ts';
import { reachExchange } from '../git/exchange.ts';
import { withoutPasswords } from '../git/remote.ts';
import { isUsable, lackOfWorkers } from './choose-worker.ts';
import { isAllowed } from './consent.ts';
import { openTemporal, type Presence } from './temporal.ts';

const EXCHANGE_MS = 15_000;

async function workersOf(pool: Pool): Promise<Presence[]> {
  await using temporal = await openTemporal(pool);
  return await temporal.workers();
}

export async function statusOf(home: string, top: string | undefined, pool: Pool): Promise<PoolStatus> {
  const { name, address, exchange } = pool;
  const answers = await Promise.allSettled([
    workersOf(pool),
    reachExchange(exchange, AbortSignal.timeout(EXCHANGE_MS)),
  ]);
  const problems = answers.flatMap((each) =>
    each.status === 'rejected' ? describeProblem(toProblem(each.reason)) : [],
  );
  const found = answers[0].status === 'fulfilled' ? answers[0].value : undefined;
  if (found && !found.some(isUsable)) problems.push(lackOfWorkers(name, found).message);
  const workers = (found ?? []).map(({ home: _home, ...worker }) => worker);
  const allowed = top !== undefined && isAllowed(home, top, pool);
  return { name, address, exchange: withoutPasswords(exchange), allowed, workers, problems };
}
