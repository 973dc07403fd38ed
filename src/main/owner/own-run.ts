import { toProblem } from '../../shared/problem.ts';
import { isUnapproved } from '../../shared/run/rules/approvals.ts';
import type { Order, Reply } from '../client/hand-over.ts';
import { STOP_SIGNALS } from '../client/stop-signals.ts';
import { readRun } from '../reading/read-run.ts';
import { openEngine } from '../storage/engine.ts';
import { resumeRun } from './resume-run.ts';
import { startPlanRun } from './start-run.ts';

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
