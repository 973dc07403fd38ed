// The life of an owner's process, from its request to its run's end.

import { describeProblem, toProblem } from '../../../shared/problem.ts';
import type { OwnerAnswer, ToOwner } from '../../client/requests.ts';
import { STOP_SIGNALS } from '../../client/stop-signals.ts';
import { keepAwakeUntil } from '../../process/keep-awake.ts';
import { openEngine } from '../../storage/engine.ts';
import { writeLog } from '../log.ts';
import { ownRun } from './own-run.ts';

export async function serve(
  { home, request, isAttached }: ToOwner & { type: 'own' },
  answer: (message: OwnerAnswer) => Promise<void>,
): Promise<void> {
  let log = (_text: string): void => {};
  if (isAttached) {
    // As if this process had been killed too. The supervisor ends the agents, and the next owner saves their work. An
    // orderly stop would keep the run from being resumed for seconds after its command has gone.
    const die = (): void => {
      log('the command that it was attached to has gone');
      process.kill(process.pid, 'SIGKILL');
    };
    if (process.connected) process.on('disconnect', die);
    else die();
  }
  process.on('uncaughtExceptionMonitor', (error) => log(`it crashed: ${error.stack}`));

  try {
    using engine = await openEngine(home);
    const handle = await ownRun(engine, request);
    if ('type' in handle) return await answer(handle);
    const { id: runId } = handle;
    log = (text) => writeLog(engine.home, runId, text);
    const interrupt = (why: string): void => {
      log(`interrupted by ${why}`);
      handle.interrupt();
    };
    for (const signal of STOP_SIGNALS) process.on(signal, () => interrupt(signal));
    process.on('message', ({ type }: ToOwner) => type === 'interrupt' && interrupt('its command'));

    // A run that waits for approval as a whole ends at once, and the asker should find it waiting.
    await Promise.all([
      handle.finished,
      (handle.isProposal ? handle.finished : Promise.resolve()).then(() => answer({ type: 'running', runId })),
      keepAwakeUntil(handle.finished, log),
    ]);
  } catch (error) {
    const problem = toProblem(error);
    log(`it had to stop: ${describeProblem(problem)}`);
    await answer({ type: 'failed', problem });
  }
}
