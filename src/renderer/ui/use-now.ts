import { useEffect, useReducer } from 'react';

/** The time, with a new render every `everyMs` while that is given. */
export function useNow(everyMs: number | undefined): number {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    if (everyMs === undefined) return;
    const timer = window.setInterval(tick, everyMs);
    return () => window.clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}
