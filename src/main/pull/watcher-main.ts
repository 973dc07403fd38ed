// The entry of the process that `detach.ts` starts. What it finds and why it ends go to the journal.

import { standingOfPull } from '../../shared/run/model/pull.ts';
import { abbreviate } from '../../shared/text.ts';
import { STOP_SIGNALS } from '../client/stop-signals.ts';
import { record } from '../landing/apply/settle.ts';
import { runNotify } from '../project/runs/notify-command.ts';
import { openEngine } from '../storage/engine.ts';
import type { WatchRequest } from './detach.ts';
import { tend } from './tend.ts';

const { home, runId, ...how }: WatchRequest = JSON.parse(process.argv[2] ?? '');
const stop = new AbortController();
for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort());
const engine = await openEngine(home);
const { holder, problem } = await tend(engine, runId, {
  ...how,
  signal: stop.signal,
  attend: async ({ owner }) => owner?.exited,
  // Whoever asked may be gone.
  onBegun: () => process.send?.('begun', undefined, undefined, () => undefined),
});
if (problem?.code !== 'cancelled') {
  const { number, seen } = holder.pull;
  const news = problem ? `It needs you. ${abbreviate(problem.message, 600)}` : `${seen && standingOfPull(seen).words}.`;
  const warning = await runNotify(
    home,
    holder,
    'pull_request',
    `${holder.info.name}: pull request #${number}. ${news}`,
  );
  if (warning) await record(engine, runId, [{ type: 'run.warned', message: warning }]);
}
process.exit();
