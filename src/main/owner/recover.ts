import { existsSync } from 'node:fs';
import type { Problem } from '../../shared/problem.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import { agentOf, isCheck, unsavedAttempts } from '../../shared/run/model/select.ts';
import type { Attempt, Leaf, Run } from '../../shared/run/model/state.ts';
import { latestAttempt, sessionSpend } from '../../shared/run/rules/past-attempts.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import { markerOf, scriptMarkerOf } from '../executor/markers.ts';
import { type AttemptEnd, capture, settleOutcome } from '../executor/run-attempt.ts';
import { afterSetup } from '../executor/run-setup.ts';
import { workspaceDir } from '../git/slot.ts';
import type { Call, CallOutcome } from '../harness/common/call.ts';
import { replayCall } from '../harness/replay-call.ts';
import { selectUnsettledLeases } from '../journal/leases.ts';
import { type Recorder, takeRun } from '../journal/recorder.ts';
import { isAlive } from '../process/identity.ts';
import { sweepMarker } from '../process/sweep.ts';
import { attemptRecords } from '../reading/transcript/transcript.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { lockProject, storeOf } from '../storage/project-store.ts';
import { endAttempt, saveWork } from './end-attempt.ts';
import { outcomeFacts } from './journaled-attempt.ts';
import { loadSpendHistory } from './spend-history.ts';
import { releaseIdleSlots, tidyWorkspaces } from './tidy-workspaces.ts';

const CRASHED: Problem = { code: 'interrupted', message: 'Fanfold ended while this was running.' };
const GONE: Problem = { code: 'workspace', message: 'Its workspace was deleted before its changes were saved.' };

/**
 * Settles what a dead owner left: ends its processes, counts what they spent and keeps what they made.
 * It also tries again to save the work that an owner could not.
 */
export async function recover(engine: Engine, recorder: Recorder): Promise<void> {
  const { info, inFlight, status, bases } = recorder.run;
  if (status === 'running') await recorder.record({ type: 'run.orphaned' });
  for (const project of bases.keys()) {
    // A gc that began before this lease was taken has to end first. A later one spares the project.
    using _lock = await lockProject(storeOf(engine, project));
  }
  if (status === 'running' && info.source.kind === 'script') await sweepMarker(scriptMarkerOf(info.id));
  for (const { leaf } of unsavedAttempts(recorder.run)) await saveKeptWork(engine, recorder, leaf.id);
  await Promise.all([...inFlight].map((leafId) => recoverAttempt(engine, recorder, leafId)));
  await recorder.decide((run, db) => {
    releaseIdleSlots(db, run);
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
  const { warnings, ...captured } = await captureLatest(engine, recorder.run, leafId);
  // Its session must not be told that its work is in place.
  const problem = isWorkspaceGone(engine, leaf, attempt) ? GONE : outcome.problem;
  await endAttempt(engine, recorder, leafId, { outcome: { ...outcome, problem }, ...captured }, warnings);
}

async function saveKeptWork(engine: Engine, recorder: Recorder, leafId: string): Promise<void> {
  const { leaf, attempt } = latestAttempt(recorder.run, leafId);
  const { warnings, ...captured } = await captureLatest(engine, recorder.run, leafId);
  const { change, conflict, unsaved } = await saveWork(engine, recorder.run, leafId, captured);
  if (unsaved) return;
  const failure = attempt.answeredAt ? conflict : attempt.problem;
  const problem = isWorkspaceGone(engine, leaf, attempt) ? GONE : failure;
  await recorder.record(...warnings, { type: 'attempt.saved', leafId, change, problem });
}

async function captureLatest(
  engine: Engine,
  run: Run,
  leafId: string,
): Promise<Omit<AttemptEnd, 'outcome'> & { warnings: RunFact[] }> {
  const { leaf, attempt } = latestAttempt(run, leafId);
  if (!leaf.start || !attempt.from || isCheck(leaf)) return { warnings: [] };
  const source = { runId: run.info.id, start: attempt.from };
  const { warnings, ...captured } = await capture(storeOf(engine, leaf.start.project), String(attempt.slot), source);
  return { ...captured, warnings: warnings.map((message) => ({ type: 'run.warned', message, taskId: leaf.taskId })) };
}

/** An answer without the files that go with it must not pass for a task that changed nothing. */
function isWorkspaceGone(engine: Engine, leaf: Leaf, { slot, from }: Attempt): boolean {
  const start = isCheck(leaf) ? undefined : leaf.start;
  return Boolean(start && from && !existsSync(workspaceDir(storeOf(engine, start.project), String(slot))));
}

async function lastKnownOutcome(engine: Engine, run: Run, leafId: string): Promise<CallOutcome> {
  const { leaf, attempt, number } = latestAttempt(run, leafId);
  if (!attempt.launchedAt) return { text: '', spend: NO_SPEND, problem: CRASHED };
  // What it spent was journaled with its answer.
  if (attempt.answeredAt) return { text: attempt.text ?? '' };

  const agent = run.info.agents.find(({ name }) => name === agentOf(leaf, attempt));
  const { sessionId } = attempt;
  const session = sessionId ? { id: sessionId, spent: sessionSpend(run, sessionId) } : undefined;
  const earlierCosts = agent && (await loadSpendHistory(engine, run.info.project)).costs();
  const call: Call = agent
    ? { kind: 'agent', agent: { ...agent, env: {} }, prompt: '', session, readable: [], earlierCosts }
    : { kind: 'command', command: [] };
  const outcome = settleOutcome(
    await replayCall(call, afterSetup(attemptRecords(transcriptFile(engine.home, run.info.id, leafId), number))),
  );
  return outcome.problem ? { ...outcome, problem: CRASHED } : outcome;
}
