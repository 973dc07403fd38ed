import { once } from 'node:events';
import { fromProblem, type Problem } from '../../shared/problem.ts';
import { spawnDetached } from '../process/own-runtime.ts';
import type { FromWorker, ToWorker, WorkerRequest } from './requests.ts';
import { STOP_SIGNALS } from './stop-signals.ts';

/** One Ctrl-C comes twice if a launcher passes on what the terminal has sent to both. */
const ECHO_MS = 200;

/** Runs a worker until it has left. At the first signal it finishes what it has, and at the second it stops. */
export async function runWorker(request: WorkerRequest, say: (line: string) => void): Promise<void> {
  const child = spawnDetached('worker', []);
  const tell = (message: ToWorker): void => void child.send(message, () => undefined);
  let problem: Problem | undefined;
  child.on('message', (message: FromWorker) => {
    if (message.type === 'said') say(message.line);
    else problem = message.problem;
  });
  let firstAt: number | undefined;
  for (const signal of STOP_SIGNALS)
    process.on(signal, () => {
      firstAt ??= performance.now();
      tell({ type: performance.now() - firstAt > ECHO_MS ? 'stop' : 'leave' });
    });
  tell({ type: 'serve', ...request });

  const [code, signal] = await once(child, 'close');
  if (code !== 0)
    problem ??= { code: 'internal', message: `The worker ended unexpectedly (${signal ?? `exit status ${code}`}).` };
  if (problem) throw fromProblem(problem);
}
