// Changes to a run that whoever owns it carries out.

import { formatUsd, withCommas } from '../../shared/format.ts';
import { FanfoldError, fromProblem } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { higherOf } from '../../shared/run/rules/budget.ts';
import { retryRefusal } from '../../shared/run/rules/retry.ts';
import type { Budget } from '../../shared/spend.ts';
import { refuseTaskOfRun } from '../client/inside-run.ts';
import { insertCommand } from '../journal/commands.ts';
import { ownedElsewhere, takeRun } from '../journal/recorder.ts';
import { findTask, readRun, watchRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import { recover } from './recover.ts';

/** Raises a run's limits, and resolves once that is on record. In a live run, tasks that the budget had failed run again. */
export async function raiseBudget(engine: Engine, runId: string, budget: Budget): Promise<void> {
  await refuseTaskOfRun(engine, 'raise a budget');
  const before = await readRun(engine, runId);
  checkHigher('token', before.budget.max_tokens, budget.max_tokens, withCommas);
  checkHigher('cost', before.budget.max_usd, budget.max_usd, formatUsd);
  const covers = ({ budget: { max_tokens = Infinity, max_usd = Infinity } }: Run): boolean =>
    max_tokens >= (budget.max_tokens ?? 0) && max_usd >= (budget.max_usd ?? 0);
  if (before.status === 'running') {
    await engine.journal.write((db) => insertCommand(db, runId, { type: 'raise', budget }));
    for await (const run of watchRun(engine, runId)) if (covers(run)) return;
  }
  const taken = await takeRun(engine, runId);
  if ('ownerPid' in taken) throw ownedElsewhere(runId, taken.ownerPid);
  await using recorder = taken;
  await recover(engine, recorder);
  await recorder.decide((run) => [{ type: 'run.raised', budget: higherOf(run.budget, budget) }]);
}

function checkHigher(
  name: string,
  limit: number | undefined,
  wanted: number | undefined,
  format: (limit: number) => string,
): void {
  if (wanted === undefined || wanted >= (limit ?? Infinity)) return;
  throw new FanfoldError('bad_input', {
    message:
      limit === undefined
        ? `This run has no ${name} limit to raise.`
        : `The ${name} limit is already ${format(limit)}.`,
    next: 'To set a lower limit, stop the run and resume it with that limit.',
  });
}

/** Has the owner of a live run retry a task. False if the run has no owner, so that it has to be resumed for that. */
export async function retryInLiveRun(engine: Engine, runId: string, taskId: string): Promise<boolean> {
  await refuseTaskOfRun(engine, 'retry a task');
  let asked: { endedAt?: number } | undefined;
  for await (const run of watchRun(engine, runId)) {
    const task = findTask(run, taskId);
    if (asked && task.endedAt !== asked.endedAt) return true;
    if (run.status !== 'running') continue;
    const refusal = retryRefusal(run, task);
    if (refusal) throw fromProblem(refusal);
    if (!asked) await engine.journal.write((db) => insertCommand(db, runId, { type: 'retry', taskId }));
    asked ??= task;
  }
  return false;
}
