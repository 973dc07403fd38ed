import { type RefObject, useEffect } from 'react';
import { sleepInStep } from './read-page.ts';
import type { TranscriptReader } from './reader.ts';

/** A request that comes before any new output waits a little for some, so a shorter pause would gain nothing. */
const BUSY_MS = 8;
const QUIET_MS = 60;
const FLOODED_MS = 250;
const OUT_OF_SIGHT_MS = 1000;
const QUIET_AFTER_MS = 1000;

/** Reads once, and for as long as `isLive` again and again: often while it is busy and in sight. */
export function usePolling(reader: TranscriptReader, isLive: boolean, pane: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    let isWanted = true;
    let isInSight = true;
    const observer = new IntersectionObserver((entries) => {
      const wasInSight = isInSight;
      isInSight = entries.at(-1)?.isIntersecting ?? true;
      if (isInSight && !wasInSight) void reader.readOn();
    });
    if (pane.current) observer.observe(pane.current);
    void (async () => {
      do {
        await reader.readOn();
        const isBusy = Date.now() - reader.changedAt < QUIET_AFTER_MS;
        const pace = reader.isFlooded ? FLOODED_MS : isBusy ? BUSY_MS : QUIET_MS;
        await sleepInStep(isInSight ? pace : OUT_OF_SIGHT_MS);
      } while (isWanted && isLive);
    })();
    return () => {
      isWanted = false;
      observer.disconnect();
    };
  }, [reader, isLive, pane]);
}
