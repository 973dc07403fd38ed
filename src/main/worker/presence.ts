// A worker is on its pool's list for as long as an activity of its own keeps beating. Temporal ends that of a dead one.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool } from '../../shared/agents/pools.ts';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { ownQueue, PRESENCE } from '../pool/protocol.ts';
import type { Presence, Temporal } from '../pool/temporal.ts';
import type { ActivityContext } from './sdk.ts';

const CHECK_MS = 250;
const LONGEST_TIMEOUT_S = 15;

export interface Standing {
  temporal: Temporal;
  pool: Pool;
  self(): Presence;
  /** Aborts when the worker goes. */
  gone: AbortSignal;
}

const timeoutOf = (pool: Pool): number => Math.min(pool.timeout_s, LONGEST_TIMEOUT_S) * 1000;

/** The activity. */
export async function beat(
  { pool, self, gone }: Standing,
  { heartbeat, cancellationSignal }: ActivityContext,
): Promise<void> {
  const signal = AbortSignal.any([gone, cancellationSignal]);
  for (let [told, toldAt] = ['', 0]; !signal.aborted; ) {
    const now = self();
    if (JSON.stringify(now) !== told || performance.now() - toldAt > timeoutOf(pool) / 5) {
      [told, toldAt] = [JSON.stringify(now), performance.now()];
      heartbeat(now);
    }
    await sleep(2 * CHECK_MS, undefined, { signal }).catch(() => undefined);
  }
}

/** Throws if another machine serves under this name. What an earlier process of this worker left is ended. */
export async function claimName({ temporal, pool, self }: Standing): Promise<void> {
  const { name, home } = self();
  const { isOpen, details } = await temporal.look<Presence, unknown>(ownQueue(pool, name));
  if (!isOpen) return;
  if (details && details.home !== home)
    throw new FanfoldError('refused', {
      message: `The pool "${pool.name}" has a worker named ${name} already.`,
      next: 'Give this one another with --name.',
    });
  await temporal.terminate(ownQueue(pool, name));
}

interface Listener {
  /** It is on the list, for the first time or again. */
  onListed(): void;
  onTrouble(message: string): void;
  /** Called again and again, with the time since Temporal last answered. */
  onSilence(ms: number): void;
}

/** Keeps the worker on the list until it goes. These calls are also how it knows that it is cut off: heartbeats get no answer. */
export async function stayListed({ temporal, pool, self, gone }: Standing, listener: Listener): Promise<void> {
  const id = ownQueue(pool, self().name);
  const timeoutMs = timeoutOf(pool);
  // By the clock on the wall, which goes on while the machine sleeps.
  let heardAt = Date.now();
  const timer = setInterval(() => listener.onSilence(Date.now() - heardAt), CHECK_MS);
  using _timer = { [Symbol.dispose]: () => clearInterval(timer) };
  for (let state = 'new'; !gone.aborted; ) {
    try {
      const { isOpen, details } = await temporal.look(id);
      heardAt = Date.now();
      if (!isOpen)
        await temporal.start(PRESENCE, id, id, {}, { heartbeatTimeout: timeoutMs, scheduleToStartTimeout: timeoutMs });
      else if (details && state !== 'listed') {
        state = 'listed';
        listener.onListed();
      }
    } catch (error) {
      if (state !== 'in trouble') listener.onTrouble(messageOf(error));
      state = 'in trouble';
    }
    await sleep(state === 'listed' ? timeoutMs / 8 : CHECK_MS, undefined, { signal: gone }).catch(() => undefined);
  }
}
