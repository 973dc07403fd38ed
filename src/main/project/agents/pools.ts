import { join } from 'node:path';
import type { Pool, PoolStatus } from '../../../shared/agents/pools.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { listNames } from '../../../shared/text.ts';
import { statusOf } from '../../pool/status.ts';
import { USER_FILE } from '../../storage/data-folder.ts';
import { loadPools } from './config.ts';

export async function poolNamed(home: string, name: string): Promise<Pool> {
  const pools = await loadPools(home);
  const pool = pools.find((each) => each.name === name);
  if (pool) return pool;
  const known = pools.length > 0 ? `Its pools are: ${listNames(pools.map((each) => each.name))}.` : undefined;
  throw new FanfoldError('bad_input', {
    message: `There is no pool "${name}" in ${join(home, USER_FILE)}.`,
    next: known ?? `Add \`pools: { ${name}: { address: HOST:7233, exchange: GIT_URL } }\` there.`,
  });
}

/** Of one pool, or of each. It asks Temporal and the exchange. */
export async function poolStatuses(home: string, top: string | undefined, name?: string): Promise<PoolStatus[]> {
  const pools = name === undefined ? await loadPools(home) : [await poolNamed(home, name)];
  return Promise.all(pools.map((pool) => statusOf(home, top, pool)));
}
