// How long an agent is left alone after its provider has turned a call away.
import type { Hold } from '../model/events.ts';

const MINUTE = 60_000;
const BACKOFF_MS = {
  rate_limit: { first: 30_000, longest: 15 * MINUTE },
  outage: { first: 2000, longest: 2 * MINUTE },
};
/** With the backoff above, these come to half an hour, and to half a minute for an agent that starts over each time. */
const MOST_OUTAGE_WAITS = { withSession: 20, withoutSession: 4 };
/** A wait that lasts longer in all goes to the agent's `fallback`. */
const LONG_WAIT_MS = 3 * MINUTE;

type Fault = keyof typeof BACKOFF_MS;

/** A leaf's calls that were turned away one after another, with no progress in between. */
export interface Streak {
  /** Of the latest. */
  code: Fault;
  /** How many of each kind came before that. */
  earlier: Record<Fault, number>;
  waitedMs: number;
}

export function extended(streak: Streak | undefined, code: Fault, waitedMs: number): Streak {
  if (!streak) return { code, earlier: { rate_limit: 0, outage: 0 }, waitedMs };
  const earlier = { ...streak.earlier, [streak.code]: streak.earlier[streak.code] + 1 };
  return { code, earlier, waitedMs: streak.waitedMs + waitedMs };
}

export function isPastWaiting({ code, earlier }: Streak, hasSession: boolean): boolean {
  return code === 'outage' && earlier.outage >= MOST_OUTAGE_WAITS[hasSession ? 'withSession' : 'withoutSession'];
}

/** `retryAt` is when the CLI says that the limit lifts. */
export function holdFor(
  { code, earlier, waitedMs }: Streak,
  reason: string,
  retryAt: number | undefined,
  now: number,
): Hold {
  const { first, longest } = BACKOFF_MS[code];
  const backoff = (firstMs: number): number => now + Math.min(firstMs * 2 ** earlier[code], longest);
  // A CLI that keeps naming a time already past must not be called in a tight loop.
  const until = retryAt === undefined ? backoff(first) : Math.max(retryAt, backoff(500));
  return { code, until, reason, ...(waitedMs + until - now > LONG_WAIT_MS && { isLong: true }) };
}
