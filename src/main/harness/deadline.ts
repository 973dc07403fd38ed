const TICK_MS = 100;
/** A longer gap between two ticks means that the machine slept or the process was suspended. */
const MAX_GAP_MS = 2000;

type Deadline = Disposable & { extend(ms: number): void };

/** Calls `onExpiry` once `limitMs` have passed while `isRunning`. Time that the machine sleeps is not counted. */
export function startDeadline(limitMs: number, isRunning: () => boolean, onExpiry: () => void): Deadline {
  let left = limitMs;
  let last = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    if (isRunning()) left -= Math.min(now - last, MAX_GAP_MS);
    last = now;
    if (left > 0) return;
    clearInterval(timer);
    onExpiry();
  }, TICK_MS);
  return {
    extend(ms) {
      left += ms;
    },
    [Symbol.dispose]: () => clearInterval(timer),
  };
}
