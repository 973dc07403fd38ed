// A worker is on its pool's list for as long as an activity of its own keeps beating. Temporal ends that of a dead one.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool } from '../../shared/agents/pools.ts';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { ownQueue, PRESENCE } from '../pool/protocol.ts';
import type { Presence, Temporal } from '../pool/temporal.ts';
import type { ActivityContext } from './sdk.ts';

const BEAT_MS = 1000;
const LONGEST_TIMEOUT_S = 15;

export interface Standing {
  temporal: Temporal;
  pool: Pool;
  self(): Presence;
  /** Aborts when the worker goes. */
  gone: AbortSignal;
}

/** The activity. */
export async function beat(
  { self, gone }: Standing,
  { heartbeat, cancellationSignal }: ActivityContext,
): Promise<void> {
  const signal = AbortSignal.any([gone, cancellationSignal]);
  while (!signal.aborted) {
    heartbeat(self());
    await sleep(BEAT_MS, undefined, { signal }).catch(() => undefined);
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
  const timeoutMs = Math.min(pool.timeout_s, LONGEST_TIMEOUT_S) * 1000;
  // By the clock on the wall, which goes on while the machine sleeps.
  let heardAt = Date.now();
  const timer = setInterval(() => listener.onSilence(Date.now() - heardAt), BEAT_MS / 4);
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
    await sleep(state === 'new' ? BEAT_MS / 10 : BEAT_MS, undefined, { signal: gone }).catch(() => undefined);
  }
}
