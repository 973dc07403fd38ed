// What an owner does first: it settles whatever the owner before it left unfinished.

import type { Problem } from '../../shared/problem.ts';
import { messageOf } from '../../shared/problem.ts';
import { latestAttemptId, scriptMarkerOf } from '../../shared/run/model/attempt-id.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import { agentOf, attemptsInFlight, isCheck, unsavedAttempts } from '../../shared/run/model/select.ts';
import { latestAttempt, sessionSpend } from '../../shared/run/rules/past-attempts.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import type { Job, PortableAgent, Recovered } from '../executor/executor.ts';
import { portable, Repositories } from '../executor/executor.ts';
import type { CallOutcome } from '../harness/common/call.ts';
import { selectUnsettled } from '../journal/leases.ts';
import type { Recorder } from '../journal/recorder.ts';
import { takeRun } from '../journal/recorder.ts';
import { selectSlots } from '../journal/slots.ts';
import { readResult } from '../pool/protocol.ts';
import { sweepMarker } from '../process/sweep.ts';
import { acrossThread } from '../reading/thread.ts';
import { attemptRecords } from '../reading/transcript/transcript.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { lockProject, storeOf } from '../storage/project-store.ts';
import { answerCommands } from './answer-commands.ts';
import type { Holding } from './context.ts';
import { endAttempt, saveWork } from './end-attempt.ts';
import { openExecutors } from './executors.ts';
import { writeLog } from './log.ts';
import { outcomeFacts } from './record-attempt.ts';
import { loadSpendHistory } from './spend-history.ts';

const CRASHED: Problem = { code: 'interrupted', message: 'Fanfold ended while this was running.' };

/**
 * Ends a dead owner's processes, counts what they spent and keeps what they made. It also tries again to save the work
 * that an owner could not. Afterwards the run no longer says `running`.
 */
export async function recover(engine: Engine, recorder: Recorder): Promise<void> {
  const { info, status, bases } = recorder.run;
  const repositories = new Repositories();
  await using executors = openExecutors({
    engine,
    recorder,
    repositories,
    agents: [],
    commands: {},
    signal: recorder.failure,
  });
  // Only the record of an apply is answered meanwhile.
  await using _records = answerCommands(engine, recorder, () => false);
  const holding = { engine, recorder, repositories, executors };

  if (status === 'running') {
    await recorder.record({ type: 'run.orphaned' });
    writeLog(engine.home, info.id, 'the owner before this one ended without finishing, so its work is being saved');
  }
  for (const project of bases.keys()) {
    // A gc that began before this lease was taken has to end first. A later one spares the project.
    using _lock = await lockProject(storeOf(engine, project));
  }
  if (status === 'running' && info.source.kind === 'script') await sweepMarker(scriptMarkerOf(info.id));
  for (const { leaf } of unsavedAttempts(recorder.run)) await saveKeptWork(holding, leaf.id);
  // Those at workers go on, until the run is resumed or stopped.
  const here = attemptsInFlight(recorder.run).filter(({ attempt }) => !attempt.pool);
  await Promise.all(here.map(({ leaf }) => recoverAttempt(holding, leaf.id)));
  const holdsSlots = (await engine.journal.read((db) => selectSlots(db, info.id))).length > 0;
  if (status !== 'running' && !holdsSlots) return;
  await tidyUp(holding);
  if (status === 'running') await recorder.record({ type: 'run.ended', outcome: 'interrupted' });
}

/** Before a new run, so that the slots of crashed ones are free for it. One that cannot be recovered does not hold it up. */
export async function recoverOthers(engine: Engine): Promise<void> {
  for (const { runId, owner } of await engine.journal.read(selectUnsettled)) {
    try {
      await using recorder = owner === 'alive' ? undefined : await takeRun(engine.journal, runId);
      if (recorder) await recover(engine, recorder);
    } catch (error) {
      writeLog(engine.home, runId, `it could not be recovered: ${messageOf(error)}`);
    }
  }
}

/** For a run with no attempt under way. */
export async function tidyUp({ recorder, executors }: Holding): Promise<void> {
  // After a failed write the state may lack an attempt's end, and its clone then holds the only copy of its work.
  recorder.failure.throwIfAborted();
  const { run } = recorder;
  const keep = unsavedAttempts(run).map(({ leaf }) => latestAttemptId(run, leaf));
  await Promise.all((await executors.all()).map((executor) => executor.tidy(run.info.id, keep)));
}

async function recoverAttempt(holding: Holding, leafId: string): Promise<void> {
  const { recorder, executors, repositories } = holding;
  const { launched, warnings, ...captured } = await askExecutor(holding, leafId);
  const { leaf, attempt } = latestAttempt(recorder.run, leafId);
  if (launched && !attempt.launchedAt) {
    // An executor does not wait for its owner to record a launch.
    const top = leaf.start?.project ?? recorder.run.info.project;
    const place = { kind: leaf.start ? 'clone' : 'in_place', repository: repositories.idOf(top), folder: '' } as const;
    await recorder.record({
      type: 'attempt.launched',
      leafId,
      workspace: executors.local.describe(place, launched.slot),
      from: launched.from,
    });
  }
  const outcome = await lastKnownOutcome(holding, leafId);
  if (!attempt.answeredAt) await recorder.record(...outcomeFacts(leafId, outcome));
  await endAttempt(holding, leafId, { outcome, ...captured }, warnings);
}

async function saveKeptWork(holding: Holding, leafId: string): Promise<void> {
  const { engine, recorder } = holding;
  const { attempt } = latestAttempt(recorder.run, leafId);
  const { warnings, ...captured } = await askExecutor(holding, leafId);
  const { change, flaw, unsaved } = await saveWork(engine, recorder.run, leafId, captured);
  if (unsaved) return;
  const problem = attempt.answeredAt || captured.isGone ? flaw : attempt.problem;
  await recorder.record(...warnings, { type: 'attempt.saved', leafId, change, problem });
}

async function askExecutor(
  { engine, recorder: { run }, executors, repositories }: Holding,
  leafId: string,
): Promise<Omit<Recovered, 'warnings'> & { warnings: RunFact[] }> {
  const { leaf, attempt } = latestAttempt(run, leafId);
  const repository = leaf.start && !isCheck(leaf) ? repositories.idOf(leaf.start.project) : undefined;
  const ref = { id: latestAttemptId(run, leaf), runId: run.info.id };
  // A worker's work has been fetched, and only its patch could not be written.
  const fetched = attempt.pool && leaf.start && (await readResult(storeOf(engine, leaf.start.project), ref));
  if (fetched) return { ...fetched.end, warnings: [] };
  const found = await executors.local.recover({ ...ref, repository });
  // An executor that knows nothing of a launch that is on record has lost its clone.
  const isGone = found.isGone ?? (repository && attempt.from && !found.launched ? true : undefined);
  return {
    ...found,
    isGone,
    warnings: found.warnings.map((message) => ({ type: 'run.warned', message, taskId: leaf.taskId })),
  };
}

async function lastKnownOutcome(
  { engine, recorder: { run }, executors }: Holding,
  leafId: string,
): Promise<CallOutcome> {
  const { leaf, attempt, number } = latestAttempt(run, leafId);
  if (!attempt.launchedAt) return { text: '', spend: NO_SPEND, problem: CRASHED };
  // What it spent was journaled with its answer.
  if (attempt.answeredAt) return { text: attempt.text ?? '' };

  const agent = run.info.agents.find(({ name }) => name === agentOf(leaf, attempt));
  const { sessionId } = attempt;
  const session = sessionId
    ? await acrossThread(engine, run, { id: sessionId, spent: sessionSpend(run, sessionId) })
    : undefined;
  const earlierCosts = agent && (await loadSpendHistory(engine, run.info.project)).costs();
  const job: Job<PortableAgent> = agent
    ? { kind: 'agent', agent: portable({ ...agent, env: {} }), prompt: '', session, attachments: [], earlierCosts }
    : { kind: 'command', command: [] };
  const outcome = await executors.local.replay(
    job,
    attemptRecords(transcriptFile(engine.home, run.info.id, leafId), number),
  );
  return outcome.problem ? { ...outcome, problem: CRASHED } : outcome;
}
