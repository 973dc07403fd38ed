import { randomUUID } from 'node:crypto';
import { FanfoldError, fromProblem } from '../../shared/problem.ts';
import { reviseRefusal } from '../../shared/run/rules/revisions.ts';
import type { Budget } from '../../shared/spend.ts';
import { refuseTaskOfRun } from '../client/inside-run.ts';
import { insertCommand } from '../journal/commands.ts';
import { findTask, watchRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import type { RunHandle } from './drive-run.ts';
import { resumeRun } from './resume-run.ts';
import type { ScriptOptions } from './script/run-script.ts';
import { raiseBudget } from './steer-run.ts';

interface ReviseOptions extends ScriptOptions {
  taskId: string;
  message: string;
  /** Lets this task's agent use the network from here on. */
  network?: boolean;
  /** Replaces the limits that it names. */
  budget?: Budget;
}

/**
 * Sends a message to a task's agent, interrupting it if it is at work. A live run's owner takes it from
 * there. Otherwise this process takes the run over, and gets its handle.
 */
export async function reviseRun(engine: Engine, runId: string, options: ReviseOptions): Promise<RunHandle | undefined> {
  await refuseTaskOfRun(engine, 'revise a task');
  const { taskId, message: text, network, ...resumeOptions } = options;
  if (text.trim() === '') {
    throw new FanfoldError('bad_input', { message: 'The message is empty.', next: 'Say what the agent should do.' });
  }
  const message = { id: randomUUID(), text, ...(network && { network }) };
  const limits = Object.values(options.budget ?? {}).some((limit) => limit !== undefined) ? options.budget : undefined;
  let sent = false;
  for await (const run of watchRun(engine, runId)) {
    const task = findTask(run, taskId);
    if (task.messages.some(({ id }) => id === message.id)) return undefined;
    if (run.status !== 'running') continue;
    if (limits) {
      await raiseBudget(engine, runId, limits);
      return reviseRun(engine, runId, { ...options, budget: undefined });
    }
    const refusal = reviseRefusal(run, task);
    if (refusal) throw fromProblem(refusal);
    if (!sent) await engine.journal.write((db) => insertCommand(db, runId, { type: 'revise', taskId, message }));
    sent = true;
  }
  return resumeRun(engine, runId, { ...resumeOptions, revise: { taskId, message } });
}
