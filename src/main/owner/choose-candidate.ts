import { fromProblem } from '../../shared/problem.ts';
import { chooseRefusal, chosenFacts, isChosen } from '../../shared/run/rules/contest.ts';
import { handOver } from '../client/hand-over.ts';
import { refuseInsideRun } from '../client/inside-run.ts';
import { insertCommand } from '../journal/commands.ts';
import { takeRun } from '../journal/recorder.ts';
import { findTask, readRun, watchRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import type { RunHandle } from './drive-run.ts';
import { recover } from './recover.ts';
import { resumeRun } from './resume-run.ts';

/**
 * Makes a candidate its task's result. A live run's owner takes it from there. If an ended run was held up
 * by the task, this process goes on with it and gets its handle. Replacing a winner starts no agent.
 */
export async function chooseCandidate(
  engine: Engine,
  runId: string,
  choose: { taskId: string; candidate: number },
): Promise<RunHandle | undefined> {
  refuseInsideRun('choose a candidate');
  const { taskId, candidate } = choose;
  let sent = false;
  for await (const run of watchRun(engine, runId)) {
    const task = findTask(run, taskId);
    if (isChosen(task, candidate)) return undefined;
    const refusal = chooseRefusal(run, task, candidate);
    if (refusal) throw fromProblem(refusal);
    if (sent || run.status !== 'running') continue;
    await engine.journal.write((db) => insertCommand(db, runId, { type: 'choose', ...choose }));
    sent = true;
  }

  const run = await readRun(engine, runId);
  const { stage, group } = findTask(run, taskId);
  // An item's group has to gather its items' results again, which an interrupted run leaves to its resume.
  if (stage !== 'done' || (group !== undefined && run.status !== 'interrupted')) {
    if (!run.info.coordinator) return resumeRun(engine, runId, { choose });
    await handOver({ home: engine.home, runId, resume: { choose } });
    return undefined;
  }
  const taken = await takeRun(engine, runId);
  if ('ownerPid' in taken) return chooseCandidate(engine, runId, choose);
  await using recorder = taken;
  await recover(engine, recorder);
  const task = findTask(recorder.run, taskId);
  const refusal = chooseRefusal(recorder.run, task, candidate);
  if (refusal) throw fromProblem(refusal);
  await recorder.record(...chosenFacts(recorder.run, task, candidate));
  return undefined;
}
