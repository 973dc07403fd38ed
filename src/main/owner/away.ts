// Attempts at workers outlast their owner. The next owner takes them up where they are, and launches none again.

import { describeProblem, fromProblem, STOPPED, toProblem } from '../../shared/problem.ts';
import { attemptId, latestAttemptId } from '../../shared/run/model/attempt-id.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import { agentOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { RunCommand } from '../../shared/run/rules/commands.ts';
import { decide } from '../../shared/run/rules/commands.ts';
import { latestAttempt } from '../../shared/run/rules/past-attempts.ts';
import { attemptsAway, attemptsOvertaken, isLost } from '../../shared/run/rules/placement.ts';
import { spendBeyond, tokensOf } from '../../shared/spend.ts';
import { Repositories } from '../executor/executor.ts';
import type { Recorder } from '../journal/recorder.ts';
import { settingsToResumeWith } from '../project/runs/resume-agents.ts';
import { attemptRecords } from '../reading/transcript/transcript.ts';
import { transcriptFile } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import type { Holding } from './context.ts';
import { endAttempt } from './end-attempt.ts';
import { openExecutors } from './executors.ts';
import { recordAttempt } from './record-attempt.ts';

const LATE_SPEND_MS = 10_000;

export interface Adopted extends AsyncDisposable {
  /** Resolves once the leaf has no attempt of an earlier owner's under way. The signal stops that attempt. */
  ended(leafId: string, signal: AbortSignal): Promise<void>;
}

/** All at once, and not as their tasks come round: they count against `concurrency`. Disposal stops those that no task has asked for. */
export function adoptAttempts(holding: Holding, signal: AbortSignal): Adopted {
  const adopted = new Map(
    attemptsAway(holding.recorder.run).map(({ leaf, pool }) => {
      const stopper = new AbortController();
      const ended = follow(holding, leaf.id, pool, AbortSignal.any([signal, stopper.signal]));
      ended.catch(() => undefined);
      return [leaf.id, { stopper, ended }];
    }),
  );
  const changes = holding.recorder.subscribe((events) => {
    for (const { leaf } of adopted.size > 0 ? attemptsOvertaken(holding.recorder.run, events) : [])
      adopted.get(leaf.id)?.stopper.abort(fromProblem(STOPPED));
  });
  return {
    async ended(leafId, taskSignal) {
      const { stopper, ended } = adopted.get(leafId) ?? {};
      if (!stopper) return;
      const stop = (): void => stopper.abort(taskSignal.reason);
      if (taskSignal.aborted) stop();
      taskSignal.addEventListener('abort', stop);
      await ended?.finally(() => taskSignal.removeEventListener('abort', stop));
    },
    async [Symbol.asyncDispose]() {
      changes[Symbol.dispose]();
      for (const { stopper } of adopted.values()) stopper.abort(fromProblem(STOPPED));
      await Promise.allSettled(Array.from(adopted.values(), ({ ended }) => ended));
    },
  };
}

async function follow(holding: Holding, leafId: string, pool: string, signal: AbortSignal): Promise<void> {
  const { engine, recorder, executors } = holding;
  const { leaf, attempt, number } = latestAttempt(recorder.run, leafId);
  const runId = recorder.run.info.id;
  const executor = await executors.onPool(pool);
  let seen = 0;
  for await (const _record of attemptRecords(transcriptFile(engine.home, runId, leafId), number)) seen += 1;
  const ref = { id: latestAttemptId(recorder.run, leaf), runId, agent: agentOf(leaf, attempt), seen };
  const events = (stop: AbortSignal) => executor.follow(ref, stop);
  const end = await recordAttempt(holding, { leafId, label: leaf.taskId, isBegun: seen > 0, events }, signal);
  await endAttempt(holding, leafId, end);
}

/**
 * Before a command to a run with no owner at work: stops the attempts at workers that it concerns, and keeps what they
 * made. Those that cannot be reached stay as they are, unless the person gives them up with `--fresh`.
 */
export async function recallAttempts(engine: Engine, recorder: Recorder, command: RunCommand): Promise<void> {
  const { run } = recorder;
  const givesUp = command.type === 'resume' && command.fresh === true;
  const isForAll = givesUp || (command.type === 'stop' && command.taskId === undefined);
  const away = isForAll || run.inFlight.size === 0 ? attemptsAway(run) : attemptsOvertaken(run, factsOf(run, command));
  if (away.length === 0) return;
  const { agents } = await settingsToResumeWith(engine, recorder.run).catch(() => ({ agents: [] }));
  const [repositories, signal] = [new Repositories(), AbortSignal.abort(fromProblem(STOPPED))];
  await using executors = openExecutors({ engine, recorder, repositories, agents, commands: {}, signal });
  const holding = { engine, recorder, repositories, executors };
  await Promise.all(
    away.map(({ leaf, pool }) =>
      follow(holding, leaf.id, pool, signal).catch((error: unknown) => {
        const { spend } = latestAttempt(recorder.run, leaf.id).attempt;
        const message = `It was given up, since its pool did not answer. ${describeProblem(toProblem(error))}`;
        const outcome = { text: '', spend, problem: { code: 'worker', message } } as const;
        return givesUp ? endAttempt(holding, leaf.id, { outcome }) : undefined;
      }),
    ),
  );
}

/** A worker that was given up may report after all. Its work is not taken, since the task has gone on, but what it spent is counted. */
export function countLateSpend({ recorder, executors }: Holding): AsyncDisposable {
  const settled = new Set<string>();
  async function count(): Promise<void> {
    const { run } = recorder;
    for (const leaf of run.leaves.values()) {
      for (const [index, attempt] of leaf.attempts.entries()) {
        const id = attempt.pool && isLost(attempt) && leaf.agent && attemptId(run, leaf, index + 1);
        if (!id || !attempt.pool || !attempt.launchedAt || settled.has(id)) continue;
        const spend = await (await executors.onPool(attempt.pool)).lateSpend({ id, runId: run.info.id });
        if (!spend) continue;
        settled.add(id);
        const more = spendBeyond(spend, attempt.spend);
        if (tokensOf(more) > 0)
          await recorder.record({ type: 'attempt.charged', leafId: leaf.id, number: index + 1, more });
      }
    }
  }
  let counting: Promise<void> | undefined;
  function look(): Promise<void> {
    // An exchange that is away now is asked again later.
    counting ??= count()
      .catch(() => undefined)
      .finally(() => {
        counting = undefined;
      });
    return counting;
  }
  const timer = setInterval(look, LATE_SPEND_MS);
  return {
    async [Symbol.asyncDispose]() {
      clearInterval(timer);
      await counting;
      await look();
    },
  };
}

/** A stop of a task that has ended decides nothing, and its attempt is to end all the same. */
function factsOf(run: Run, command: RunCommand): RunFact[] {
  if (command.type !== 'stop' || command.taskId === undefined) return decide(run, command).facts;
  return [{ type: 'task.ended', taskId: command.taskId, status: 'cancelled', problem: STOPPED }];
}
