import { setTimeout as sleep } from 'node:timers/promises';
import { toProblem } from '../../shared/problem.ts';

const LONGEST_PAUSE_MS = 3000;

/** An attempt cannot go on at present, or, with no message, now can. */
export interface Waiting {
  type: 'waiting';
  message?: string;
}

/** Rejects as soon as the signal aborts. The work goes on, since others may be waiting for it too. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const giveUp = (): void => reject(signal.reason);
  if (signal.aborted) giveUp();
  signal.addEventListener('abort', giveUp);
  work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  return promise;
}

/** Tries until it works or the signal aborts, and says why meanwhile. With `mayRefuse`, a refusal is thrown instead. */
export async function* patiently<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  { mayRefuse = false } = {},
): AsyncGenerator<Waiting, T> {
  for (let tries = 0; ; tries++) {
    try {
      signal.throwIfAborted();
      const value = await unlessAborted(work(), signal);
      if (tries > 0) yield { type: 'waiting' };
      return value;
    } catch (error) {
      const { code, message } = toProblem(error);
      if (signal.aborted || (mayRefuse && code === 'refused')) throw error;
      yield { type: 'waiting', message };
      await sleep(Math.min(LONGEST_PAUSE_MS, 250 * 2 ** tries), undefined, { signal });
    }
  }
}
