// The life of a worker: it joins its pool, takes attempts until it is told to leave, and sends back all that it has.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { plural } from '../../shared/format.ts';
import { FanfoldError, ignoringErrors } from '../../shared/problem.ts';
import type { WorkerRequest } from '../client/requests.ts';
import { readIfAny } from '../git/disk.ts';
import { reachExchange } from '../git/exchange.ts';
import { holdLock } from '../journal/file-lock.ts';
import { credentialsOf } from '../pool/credentials.ts';
import { patiently } from '../pool/patience.ts';
import { type Dispatch, ownQueue, PRESENCE, sharedQueue, VERSION } from '../pool/protocol.ts';
import { openTemporal } from '../pool/temporal.ts';
import { poolNamed } from '../project/agents/pools.ts';
import { openEngine } from '../storage/engine.ts';
import { AttemptLog } from './attempt-log.ts';
import { Attempts } from './attempts.ts';
import { beat, claimName, type Standing, stayListed } from './presence.ts';
import { type ActivityContext, loadSdk, type Poller } from './sdk.ts';
import { Slots } from './slots.ts';
import { Workshop } from './workshop.ts';

const CHORES_MS = 60_000;
/** How long a worker that is told to stop goes on trying to send its results. */
const LAST_CALL_MS = 10_000;

export interface Orders {
  /** Take no more attempts. */
  leave: AbortSignal;
  /** End those that it has. */
  stop: AbortSignal;
  say(line: string): void;
}

const aborted = (signal: AbortSignal): Promise<unknown> => (signal.aborted ? Promise.resolve() : once(signal, 'abort'));

export async function serve(
  { home: folder, pool: poolName, name, slots: size }: WorkerRequest,
  orders: Orders,
): Promise<void> {
  const { say } = orders;
  using outer = await openEngine(folder);
  const pool = await poolNamed(outer.home, poolName);
  const sdk = loadSdk(outer.home);
  const dir = join(outer.home, 'workers', 'pools', pool.name, name);
  using _lock = lockFolder(dir, name);
  using engine = await openEngine(dir);
  await using temporal = await openTemporal(pool);

  const [shop, slots, gone] = [new Workshop(outer.home, engine, pool), new Slots(size), new AbortController()];
  const attempts = new Attempts(shop, name, slots, say);
  let agents = await shop.agentNames();
  const home = idOfFolder(dir);
  const self = () => ({
    name,
    home,
    version: VERSION,
    slots: size,
    busy: slots.taken,
    agents,
    leaving: attempts.isLeaving,
  });
  const standing: Standing = { temporal, pool, self, gone: gone.signal };

  // Under a service manager, the network may come up after the worker.
  const reachPool = (): Promise<unknown> =>
    Promise.all([claimName(standing), reachExchange(pool.exchange, orders.leave)]);
  let said: string | undefined;
  for await (const { message } of patiently(reachPool, orders.leave, { mayRefuse: true })) {
    if (message && message !== said) say(`${message} Trying again.`);
    said = message;
  }

  sdk.Runtime.install({
    logger: new sdk.DefaultLogger('ERROR', () => {}),
    shutdownSignals: [],
    telemetryOptions: { logging: { forward: {} } },
  });
  const context = (): ActivityContext => {
    const current = sdk.Context.current();
    return { heartbeat: (details) => current.heartbeat(details), cancellationSignal: current.cancellationSignal };
  };
  const attempt = (dispatch: Dispatch) => attempts.take(dispatch, context());
  const common = {
    connection: await sdk.NativeConnection.connect(await credentialsOf(pool)),
    namespace: pool.namespace,
    identity: name,
    maxHeartbeatThrottleInterval: 250,
    // An attempt ends when it is done or told to, and not because its poller has stopped.
    shutdownGraceTime: '20 days',
  };
  const shared = await sdk.Worker.create({
    ...common,
    taskQueue: sharedQueue(pool),
    activities: { attempt },
    maxConcurrentActivityTaskExecutions: size,
    maxConcurrentActivityTaskPolls: Math.min(size, 4),
  });
  const own = await sdk.Worker.create({
    ...common,
    taskQueue: ownQueue(pool, name),
    activities: { attempt, ...attempts.asks, [PRESENCE]: () => beat(standing, context()) },
    maxConcurrentActivityTaskExecutions: 1000,
    maxConcurrentActivityTaskPolls: 4,
  });

  const unsent = (): Dispatch[] => AttemptLog.leftIn(engine.home).map(({ dispatch }) => dispatch);
  attempts.recoverLeftovers();
  const polling = Promise.all([shared.run(), own.run()]);
  const listed = stayListed(standing, {
    onListed: () => say(`${name} serves the pool ${pool.name} with ${plural(size, 'slot')}.`),
    onTrouble: say,
    onSilence: (ms) => attempts.noteSilence(ms),
  });
  const chores = setInterval(async () => {
    attempts.recoverLeftovers();
    await shop.clear(unsent);
    agents = await shop.agentNames();
  }, CHORES_MS);
  void aborted(orders.stop).then(() => attempts.stopAll(LAST_CALL_MS));

  try {
    await Promise.race([aborted(orders.leave), polling]);
  } finally {
    clearInterval(chores);
    attempts.isLeaving = true;
    shutDown(shared);
    if (slots.taken > 0 && !orders.stop.aborted)
      say(`Finishing ${plural(slots.taken, 'task')}. Press Ctrl-C again to stop, and hand them to other workers.`);
    await attempts.drained();
    await shop.clear(unsent, 0);
    gone.abort();
    shutDown(own);
    // The last replies are on their way, unless Temporal is away.
    await Promise.race([Promise.allSettled([polling, listed]), sleep(2000)]);
  }
}

function shutDown(poller: Poller): void {
  if (poller.getState() === 'RUNNING') poller.shutdown();
}

function lockFolder(dir: string, name: string): Disposable {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const lock = ignoringErrors(() => holdLock(join(dir, 'lock')));
  if (lock) return lock;
  throw new FanfoldError('refused', {
    message: `The worker ${name} is running here already.`,
    next: 'Give another one a name of its own with --name.',
  });
}

function idOfFolder(dir: string): string {
  const id = readIfAny(join(dir, 'id')) || randomUUID();
  writeFileSync(join(dir, 'id'), id);
  return id;
}
