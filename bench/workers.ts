// Pools: a real Temporal server, its workers and the run's owner, all on this machine.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunReport } from '../src/shared/run/views/report.ts';
import { MAX_CONCURRENCY, MAX_POOL_CONCURRENCY } from '../src/shared/yaml/limits.ts';
import { openFarm } from '../test/support/farm.ts';
import { timedFanfold } from './processes.ts';
import { makeRepository, pathOf } from './repository.ts';
import { describe, median, milliseconds, type Row, type Samples } from './row.ts';

/** The pool `farm`, for the data folder `data`. */
export async function openPool(dir: string, repo: string, data: string, workers: number, slots: number) {
  const user = join(dir, 'user');
  for (const folder of [user, data]) mkdirSync(folder, { recursive: true });
  const env = { PATH: '/usr/bin:/bin', HOME: user };
  const farm = await openFarm({ repo, home: data, env, path: (...parts) => join(dir, ...parts) });
  writeFileSync(join(data, 'config.yaml'), JSON.stringify({ pools: { farm: farm.pool } }));
  await Promise.all(
    Array.from({ length: workers }, (_, index) => farm.worker(`w${index}`, { slots, agents: { coder: {} } })),
  );
  return farm;
}

async function openProject(dir: string, files: number, workers: number, slots: number) {
  const [repo, home, file] = [makeRepository(dir, files), join(dir, 'home'), join(dir, 'plan.json')];
  const farm = await openPool(dir, repo, join(home, 'fanfold'), workers, slots);
  /** Each task is an agent that only sleeps, and then adds a file. */
  function run(on: string, count: number, sleepS: number, concurrency: number): number {
    const sleeper = {
      harness: 'generic',
      cmd_template: ['sh', '-c', `sleep ${sleepS}; echo done | tee $FANFOLD_TASK`],
    };
    const tasks = Array.from({ length: count }, (_, index) => ({ id: `t${index}`, agent: 'sleeper', prompt: 'Go.' }));
    writeFileSync(file, JSON.stringify({ agents: { sleeper }, tasks }));
    const args = ['run', file, '--json', '--on', on, '--concurrency', String(concurrency)];
    const { seconds, stdout } = timedFanfold(args, repo, home);
    const report: RunReport = JSON.parse(stdout);
    assert.deepEqual(report.warnings, []);
    assert.equal(report.tasks.filter(({ receipt }) => receipt?.patch?.changed).length, count);
    return seconds;
  }
  return { ...farm, repo, run };
}

export const poolThroughput: Row = {
  name: 'pool-throughput',
  async measure(dir, rounds) {
    await using pool = await openProject(dir, 200, 4, 8);
    const times = Array.from({ length: rounds }, () => pool.run('farm', 128, 10, 32));
    const what = '128 tasks of 10 s on 4 workers of 8 slots, over the ideal 40 s';
    return [{ what, value: median(times) / 40, target: 1.25, detail: describe(times) }];
  },
};

export const poolAttempt: Row = {
  name: 'pool-attempt',
  async measure(dir, rounds) {
    await using pool = await openProject(dir, 200, 1, 1);
    const [there, here]: [Samples, Samples] = [[], []];
    for (let round = 0; round < rounds; round++) {
      there.push(pool.run('farm', 10, 0, 1));
      here.push(pool.run('local', 10, 0, 1));
    }
    const added = there.map((seconds, round) => (seconds - (here[round] ?? 0)) * 100);
    return [milliseconds('What a remote attempt adds, over ten in a row', 1000, added)];
  },
};

export const poolTransfer: Row = {
  name: 'pool-transfer',
  async measure(dir) {
    await using pool = await openProject(dir, 5000, 1, 1);
    // Each push then stays one pack, as it came.
    pool.git('config', 'receive.unpackLimit', '1');
    writeFileSync(join(pool.repo, 'uncommitted.bin'), randomBytes(2 ** 20));
    const packs = join(pool.pool.exchange, 'objects', 'pack');
    const sentBy = (): number => {
      const kB = () =>
        readdirSync(packs).reduce(
          (sum, name) => sum + (name.endsWith('.pack') ? statSync(join(packs, name)).size : 0),
          0,
        ) / 1000;
      const before = kB();
      pool.run('farm', 1, 0, 1);
      return kB() - before;
    };
    const first = sentBy();
    appendFileSync(join(pool.repo, pathOf(0)), '// One more line.\n');
    const detail = `The first sent ${first.toFixed()} kB, with an uncommitted file of 1 MiB.`;
    return [
      {
        what: 'What a second run sends after an edit of one file among 5,000, in kB',
        value: sentBy(),
        target: 50,
        detail,
      },
    ];
  },
};

export const poolWide: Row = {
  name: 'pool-wide',
  async measure(dir) {
    await using pool = await openProject(dir, 200, MAX_POOL_CONCURRENCY / MAX_CONCURRENCY, MAX_CONCURRENCY);
    const seconds = pool.run('farm', MAX_POOL_CONCURRENCY, 60, MAX_POOL_CONCURRENCY);
    const what = `${MAX_POOL_CONCURRENCY} tasks of 60 s at once, over the ideal`;
    return [{ what, value: seconds / 60, target: 2, detail: `${seconds.toFixed()} s, and no attempt was lost.` }];
  },
};
