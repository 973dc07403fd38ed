import { toProblem } from '../../../shared/problem.ts';
import { isUnapproved } from '../../../shared/run/approvals.ts';
import { resumeRun } from '../control/resume-run.ts';
import { startPlanRun } from '../control/start-run.ts';
import { STOP_SIGNALS } from '../control/stop-signals.ts';
import { openEngine } from '../engine.ts';
import { readRun } from '../read/read-run.ts';
import type { Order, Reply } from './hand-over.ts';

/** Carries out the order, answers as soon as the run is under way, and stays until it has ended. */
export async function ownRun(order: Order, answer: (reply: Reply) => void): Promise<void> {
  try {
    using engine = await openEngine(order.home);
    const handle = await ('start' in order
      ? startPlanRun(engine, order.start)
      : resumeRun(engine, order.runId, order.resume));
    for (const signal of STOP_SIGNALS) process.on(signal, handle.interrupt);
    // It ends at once, and the asker should find it waiting.
    if (isUnapproved(await readRun(engine, handle.id))) await handle.finished;
    answer({ runId: handle.id });
    await handle.finished;
  } catch (error) {
    answer({ problem: toProblem(error) });
  }
}
