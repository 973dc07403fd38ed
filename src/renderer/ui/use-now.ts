import { useEffect, useReducer } from 'react';

/** By interval. All that tick at one pace share a timer, and so one render: a graph may have hundreds of clocks. */
const clocks = new Map<number, { timer: number; ticks: Set<() => void> }>();

function startClock(everyMs: number): { timer: number; ticks: Set<() => void> } {
  const ticks = new Set<() => void>();
  const timer = window.setInterval(() => {
    for (const tick of ticks) tick();
  }, everyMs);
  return { timer, ticks };
}

/** The time, with a new render every `everyMs` while that is given. */
export function useNow(everyMs: number | undefined): number {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    if (everyMs === undefined) return;
    const clock = clocks.get(everyMs) ?? startClock(everyMs);
    clocks.set(everyMs, clock);
    clock.ticks.add(tick);
    return () => {
      clock.ticks.delete(tick);
      if (clock.ticks.size > 0) return;
      window.clearInterval(clock.timer);
      clocks.delete(everyMs);
    };
  }, [everyMs]);
  return Date.now();
}
