// A task must not start work that its run's budget does not count, nor act for a person.

import { access, constants } from 'node:fs/promises';
import { FENCE_ADVICE } from '../../shared/agents/fence.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { scriptMarkerOf } from '../executor/markers.ts';
import { selectRunIds } from '../journal/runs.ts';
import { enclosingAttempt } from '../process/enclosing-attempt.ts';
import { readRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';

/** For what no task may do, be it an agent's or a command. `act` completes "it cannot …". */
export function refuseInsideRun(act: string): void {
  if (process.env.FANFOLD_RUN || enclosingAttempt()) throw refusal(act);
}

/** The run of this data folder that this process works for, and the start of its leaf's id. A script is no task. */
async function enclosingTask(engine: Engine): Promise<{ runId: string; leafPrefix: string } | undefined> {
  const [runId, leafPrefix] = enclosingAttempt()?.split('-') ?? [];
  if (!runId || !leafPrefix || enclosingAttempt() === scriptMarkerOf(runId)) return undefined;
  const known = await engine.journal.read((db) => selectRunIds(db, { prefix: runId }));
  return known.includes(runId) ? { runId, leafPrefix } : undefined;
}

/** The same, but a test that has a data folder of its own may do it there. */
export async function refuseTaskOfRun(engine: Engine, act: string): Promise<void> {
  if (await enclosingTask(engine)) throw refusal(act);
}

/** A command that a person put in a plan may start a run of its own, if no fence is in its way. */
export async function refuseAgentOfRun(engine: Engine): Promise<void> {
  const task = await enclosingTask(engine);
  if (!task) return;
  const { leaves } = await readRun(engine, task.runId);
  if ([...leaves.values()].some(({ id, agent }) => agent && id.startsWith(task.leafPrefix)))
    throw refusal('start or resume a run');
  await access(engine.home, constants.W_OK).catch(() => {
    const message = 'This process is part of a task in a Fanfold run, and its fence closes the data folder.';
    throw new FanfoldError('fence', { message, next: `Give it a FANFOLD_HOME of its own. ${FENCE_ADVICE}` });
  });
}

function refusal(act: string): FanfoldError {
  return new FanfoldError('refused', {
    message: `This process is part of a task in a Fanfold run, so it cannot ${act}.`,
    next: 'Do the task itself. If you need a person, end your answer with a line `BLOCKED: <question>`.',
  });
}
