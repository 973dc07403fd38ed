import type { Problem } from '../../../shared/problem.ts';
import { NO_SPEND } from '../../../shared/run/spend.ts';
import type { Run } from '../../../shared/run/state.ts';
import type { Call, CallOutcome } from '../../harness/call.ts';
import { replayCall } from '../../harness/replay-call.ts';
import { selectUnsettledLeases } from '../../journal/leases.ts';
import { releaseSlot, selectSlots } from '../../journal/slots.ts';
import { isAlive } from '../../process/identity.ts';
import { sweepMarker } from '../../process/sweep.ts';
import { capture, settleOutcome } from '../attempt/run-attempt.ts';
import { transcriptFile } from '../data-folder.ts';
import type { Engine } from '../engine.ts';
import { storeOf } from '../project-store.ts';
import { attemptRecords } from '../transcript.ts';
import { endAttempt, latestAttempt, markerOf, sessionSpend } from './end-attempt.ts';
import { outcomeFacts } from './journaled-attempt.ts';
import { type Recorder, takeRun } from './recorder.ts';
import { tidyWorkspaces } from './tidy-workspaces.ts';

const CRASHED: Problem = { code: 'interrupted', message: 'Fanfold ended while this was running.' };

export function scriptMarkerOf(runId: string): string {
  return `${runId}-script`;
}

/** Settles what a dead owner left: ends its processes, counts what they spent and keeps what they made. */
export async function recover(engine: Engine, recorder: Recorder): Promise<void> {
  const { info, inFlight, status } = recorder.run;
  if (status === 'running' && info.source.kind === 'script') await sweepMarker(scriptMarkerOf(info.id));
  await Promise.all([...inFlight].map((leafId) => recoverAttempt(engine, recorder, leafId)));
  await recorder.decide((run, db) => {
    for (const slot of selectSlots(db, info.id)) releaseSlot(db, info.id, slot);
    return run.status === 'running' ? [{ type: 'run.ended', outcome: 'interrupted' }] : [];
  });
}

/** Recovers every run whose owner died, or just one, so that its partial patches exist and its slots are free. */
export async function recoverAbandoned(engine: Engine, only?: string): Promise<void> {
  for (const { runId, owner } of await engine.journal.read(selectUnsettledLeases)) {
    if ((only ?? runId) !== runId || (owner && isAlive(owner))) continue;
    const taken = await takeRun(engine, runId);
    if ('ownerPid' in taken) continue;
    await using recorder = taken;
    await recover(engine, recorder);
    await tidyWorkspaces(engine, recorder);
  }
}

async function recoverAttempt(engine: Engine, recorder: Recorder, leafId: string): Promise<void> {
  const runId = recorder.run.info.id;
  const { leaf, attempt, number } = latestAttempt(recorder.run, leafId);
  await sweepMarker(markerOf(runId, leafId, number));
  const outcome = await lastKnownOutcome(engine, recorder.run, leafId);
  if (!attempt.answeredAt) await recorder.record(...outcomeFacts(leafId, outcome));
  const end =
    leaf.start && attempt.from
      ? await capture(
          storeOf(engine, leaf.start.project),
          String(attempt.slot),
          { runId, start: attempt.from },
          outcome,
        )
      : { outcome, warnings: [] };
  const warnings = end.warnings.map((message) => ({ type: 'run.warned', message, taskId: leaf.taskId }) as const);
  await endAttempt(engine, recorder, leafId, end, warnings);
}

async function lastKnownOutcome(engine: Engine, run: Run, leafId: string): Promise<CallOutcome> {
  const { leaf, attempt, number } = latestAttempt(run, leafId);
  if (!attempt.launchedAt) return { text: '', spend: NO_SPEND, problem: CRASHED };
  // What it spent was journaled with its answer.
  if (attempt.answeredAt) return { text: attempt.text ?? '' };

  const agent = run.info.agents.find(({ name }) => name === leaf.agent);
  const { sessionId } = attempt;
  const session = sessionId ? { id: sessionId, spent: sessionSpend(run, sessionId) } : undefined;
  const call: Call = agent
    ? { kind: 'agent', agent: { ...agent, env: {} }, prompt: '', session, readable: [] }
    : { kind: 'command', command: [] };
  const outcome = settleOutcome(
    await replayCall(call, attemptRecords(transcriptFile(engine.home, run.info.id, leafId), number)),
  );
  return outcome.problem ? { ...outcome, problem: CRASHED } : outcome;
}
