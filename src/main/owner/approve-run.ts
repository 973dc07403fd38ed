// A person's answer to an `approval` task, or to a run that a coordinator has proposed.
import { FanfoldError, fromProblem } from '../../shared/problem.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import type { Run } from '../../shared/run/model/state.ts';
import {
  type ApprovalAnswer,
  answeredFact,
  answerRefusal,
  awaitsApproval,
  openApprovals,
  REJECTED,
} from '../../shared/run/rules/approvals.ts';
import { listNames } from '../../shared/text.ts';
import { handOver } from '../client/hand-over.ts';
import { refuseInsideRun } from '../client/inside-run.ts';
import { insertCommand } from '../journal/commands.ts';
import { ownedElsewhere, takeRun } from '../journal/recorder.ts';
import { findTask, readOn, readRun, watchRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import { cancelUnfinished } from './cancel-unfinished.ts';
import type { RunHandle } from './drive-run.ts';
import { recover } from './recover.ts';
import { resumeRun } from './resume-run.ts';

/** The task that an answer with no task is meant for. Undefined if it is meant for the run as a whole. */
export function soleApproval(run: Run): string | undefined {
  if (awaitsApproval(run)) return undefined;
  const ids = openApprovals(run).map(({ id }) => id);
  if (ids.length === 1) return ids[0];
  const { id } = run.info;
  throw ids.length === 0
    ? new FanfoldError('refused', {
        message: `Nothing in run ${id} waits for an approval.`,
        next: `\`fanfold status ${id}\` shows where it stands.`,
      })
    : new FanfoldError('bad_input', {
        message: `More than one approval waits: ${listNames(ids)}.`,
        next: `Name one, as in \`fanfold approve ${id} TASK\`.`,
      });
}

/**
 * A live run's owner takes the answer from here, and a coordinator's run goes on in a detached process.
 * Otherwise this process takes the run over, and gets its handle.
 */
export async function approveRun(engine: Engine, runId: string, given: ApprovalAnswer): Promise<RunHandle | undefined> {
  refuseInsideRun('answer an approval');
  const before = await readRun(engine, runId);
  const { taskId, approved } = given;
  const answer = {
    ...given,
    askedAt: given.askedAt ?? (taskId === undefined ? undefined : findTask(before, taskId).endedAt),
  };
  let sent = false;
  let run = before;
  for await (run of watchRun(engine, runId)) {
    const task = taskId === undefined ? undefined : findTask(run, taskId);
    if (sent && (approved ? task?.stage === 'done' : task?.problem?.code === 'rejected')) return undefined;
    const refusal = answerRefusal(run, answer);
    if (refusal) throw fromProblem(refusal);
    if (sent || !task || run.status !== 'running') continue;
    const command = { type: 'approve', taskId: task.id, approved, askedAt: answer.askedAt } as const;
    await engine.journal.write((db) => insertCommand(db, runId, command));
    sent = true;
  }
  try {
    // Saying no must not set an interrupted run's agents going again.
    if (!approved && (taskId === undefined || run.status === 'interrupted')) await reject(engine, runId, answer);
    else if (run.info.coordinator) await handOver({ home: engine.home, runId, resume: { answer } });
    else return await resumeRun(engine, runId, { answer });
    return undefined;
  } catch (error) {
    if ((await readOn(engine, runId)).abandoned) throw error;
    // Another process took the run first, perhaps to answer another approval.
    return approveRun(engine, runId, answer);
  }
}

async function reject(engine: Engine, runId: string, answer: ApprovalAnswer): Promise<void> {
  const taken = await takeRun(engine, runId);
  if ('ownerPid' in taken) throw ownedElsewhere(runId, taken.ownerPid);
  await using recorder = taken;
  await recover(engine, recorder);
  const refusal = answerRefusal(recorder.run, answer);
  if (refusal) throw fromProblem(refusal);
  const ending: RunFact[] = [
    ...cancelUnfinished(recorder.run),
    { type: 'run.ended', outcome: 'failed', problem: REJECTED },
  ];
  await recorder.record(answeredFact(answer), ...(answer.taskId === undefined ? ending : []));
}
