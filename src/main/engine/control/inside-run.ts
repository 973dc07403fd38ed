// A task must not start work that its run's budget does not count, nor answer for a person.
import { FanfoldError } from '../../../shared/problem.ts';
import { selectRunIds } from '../../journal/runs.ts';
import { enclosingAttempt } from '../../process/enclosing-attempt.ts';
import { MARKER_VARIABLE } from '../../process/process-table.ts';
import type { Engine } from '../engine.ts';
import { readRun } from '../read/read-run.ts';

/** For what no task may do, be it an agent's or a command. `act` completes "it cannot …". */
export function refuseInsideRun(act: string): void {
  if (process.env.FANFOLD_RUN || enclosingAttempt()) throw refusal(act);
}

/** A command that a person put in a plan may use Fanfold, and so may a test that has a data folder of its own. */
export async function refuseAgentOfRun(engine: Engine): Promise<void> {
  const [runId, leafPrefix] = process.env[MARKER_VARIABLE]?.split('-') ?? [];
  if (!runId || !leafPrefix) return;
  const known = await engine.journal.read((db) => selectRunIds(db, { prefix: runId }));
  if (!known.includes(runId)) return;
  const { leaves } = await readRun(engine, runId);
  if ([...leaves.values()].some(({ id, agent }) => agent && id.startsWith(leafPrefix))) {
    throw refusal('start or resume a run');
  }
}

function refusal(act: string): FanfoldError {
  return new FanfoldError('refused', {
    message: `This process is part of a task in a Fanfold run, so it cannot ${act}.`,
    next: 'Do the task itself. If you need a person, end your answer with a line `BLOCKED: <question>`.',
  });
}
