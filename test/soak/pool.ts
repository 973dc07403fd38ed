// The soak's pool of two workers, and what can go wrong with it.
import { setTimeout as sleep } from 'node:timers/promises';
import { openFarm } from '../support/farm.ts';
import type { Lab } from '../support/lab.ts';
import { type Fault, isAlive } from './faults.ts';

export async function openSoakPool(lab: Lab, agents: object) {
  const farm = await openFarm({ ...lab, home: lab.env.FANFOLD_HOME }, { timeout_s: 5 });
  const start = (name: string) => farm.worker(name, { agents });
  const workers = await Promise.all(['one', 'two'].map(start));
  let turn = 0;

  const whileLive =
    (strike: () => Promise<unknown>): Fault =>
    async (_lab, command) => {
      const wasLive = isAlive(command);
      await strike();
      return wasLive;
    };
  const replacing = (end: (worker: (typeof workers)[number]) => Promise<unknown>) =>
    whileLive(async () => {
      const index = turn++ % workers.length;
      await end(workers[index]);
      workers[index] = await start(workers[index].name);
    });

  const faults: Record<string, Fault> = {
    'kill a worker': replacing((worker) => worker.kill()),
    'stop a worker': replacing(async (worker) => {
      worker.ctrlC();
      if ((await Promise.race([worker.ended, sleep(400, 'busy')])) === 'busy') worker.child.kill('SIGINT');
      await worker.ended;
    }),
    'restart Temporal': whileLive(() => farm.stopServer().then(farm.startServer)),
    'hide the exchange': whileLive(async () => {
      farm.hideExchange();
      await sleep(500);
      farm.showExchange();
    }),
  };
  return { ...farm, faults };
}
