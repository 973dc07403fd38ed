// The entry of a worker's process, which `client/worker-process.ts` starts. It has a session of its own, so that the
// Ctrl-C which asks it to finish does not end its git commands.

import { toProblem } from '../../shared/problem.ts';
import type { FromWorker, ToWorker } from '../client/requests.ts';
import { STOP_SIGNALS } from '../client/stop-signals.ts';
import { serve } from './serve.ts';

const [leave, stop] = [new AbortController(), new AbortController()];

function tell(message: FromWorker): Promise<void> {
  return new Promise((resolve) => process.send?.(message, undefined, undefined, () => resolve()));
}

// As if this process had been killed too. Its supervisors end the agents, and the next start sends their work.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// A service manager signals every process of a unit, and the command passes that on.
for (const signal of STOP_SIGNALS) process.on(signal, () => leave.abort());

process.on('message', async (message: ToWorker) => {
  if (message.type !== 'serve') {
    leave.abort();
    if (message.type === 'stop') stop.abort();
    return;
  }
  const say = (line: string): void => void tell({ type: 'said', line });
  await serve(message, { leave: leave.signal, stop: stop.signal, say }).catch((error: unknown) =>
    leave.signal.aborted ? undefined : tell({ type: 'failed', problem: toProblem(error) }),
  );
  process.exit();
});
