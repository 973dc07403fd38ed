// A plan can name a pool, and a plan can come from anyone. So a repository goes to an exchange only once its user has said so.

import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describeSending, type Pool } from '../../shared/agents/pools.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { remedy } from '../../shared/remedy.ts';
import { withoutPasswords } from '../git/remote.ts';
import { localConfigFile } from '../storage/data-folder.ts';

function markOf(home: string, top: string, { exchange }: Pool): string {
  const name = createHash('sha256').update(withoutPasswords(exchange)).digest('hex').slice(0, 16);
  return join(dirname(localConfigFile(home, top)), `exchange-${name}`);
}

export function isAllowed(home: string, top: string, pool: Pool): boolean {
  return existsSync(markOf(home, top, pool));
}

export function sendingTo(pool: Pool): string {
  return describeSending(pool.name, withoutPasswords(pool.exchange));
}

export async function allowPool(home: string, top: string, pool: Pool): Promise<void> {
  const mark = markOf(home, top, pool);
  await mkdir(dirname(mark), { recursive: true, mode: 0o700 });
  await writeFile(mark, `${withoutPasswords(pool.exchange)}\n`);
}

export function requireConsent(home: string, top: string, pool: Pool): void {
  if (isAllowed(home, top, pool)) return;
  throw new FanfoldError('refused', { message: sendingTo(pool), ...remedy({ kind: 'allow_pool', pool: pool.name }) });
}
