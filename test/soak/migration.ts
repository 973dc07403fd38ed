import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { archives, unpack } from '../compat/stored.ts';

const OLD = ['format-1', 'format-2', 'format-2-steered'];
const POINTS = ['copied', 'rewritten', 'committed'];

/** Kills the migration of an earlier release's journal, up to three times over, while another command starts too. */
export async function migrate(seed: number): Promise<string[]> {
  await using lab = await unpack(join(archives, `${OLD[seed % OLD.length]}.tar.gz`));
  const struck: string[] = [];
  for (const [index, point] of POINTS.entries()) {
    if ((seed >> index) % 4 === 0) continue;
    const killed = lab.start(['runs'], { env: { FANFOLD_TEST_CRASH_AT: `migration:${point}` } });
    if (point === 'committed') {
      const other = lab.start(['runs']);
      await sleep((seed * 37) % 400);
      other.child.kill('SIGKILL');
    }
    if ((await killed.ended).signal) struck.push('kill a migration');
  }
  expect((await lab.fanfold('runs', '--json')).json).toMatchObject(lab.stored.readBack.list);
  const { applied } = lab.stored.runIds;
  expect((await lab.fanfold('status', applied, '--json')).json).toMatchObject(lab.stored.readBack.runs.applied);
  return struck;
}
