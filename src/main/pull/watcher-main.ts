// The entry of the process that `detach.ts` starts. What it finds and why it ends go to the journal.

import { STOP_SIGNALS } from '../client/stop-signals.ts';
import { openEngine } from '../storage/engine.ts';
import type { WatchRequest } from './detach.ts';
import { tend } from './tend.ts';

const { home, runId, ...how }: WatchRequest = JSON.parse(process.argv[2] ?? '');
const stop = new AbortController();
for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort());
const engine = await openEngine(home);
await tend(engine, runId, {
  ...how,
  signal: stop.signal,
  attend: async ({ owner }) => owner?.exited,
  // Whoever asked may be gone.
  onBegun: () => process.send?.('begun', undefined, undefined, () => undefined),
});
process.exit();
