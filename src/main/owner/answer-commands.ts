// Answers the commands that `send` leaves in the journal for a run's owner.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../../shared/problem.ts';
import { toProblem } from '../../shared/problem.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import { reduce } from '../../shared/run/model/reducer.ts';
import type { Run } from '../../shared/run/model/state.ts';
import type { RunCommand } from '../../shared/run/rules/commands.ts';
import { decide } from '../../shared/run/rules/commands.ts';
import { sessionsAtWork } from '../../shared/run/rules/follow-ups.ts';
import { selectOpenCommands, writeReceipt } from '../journal/commands.ts';
import type { Db } from '../journal/journal.ts';
import type { Recorder } from '../journal/recorder.ts';
import { stamp } from '../journal/recorder.ts';
import { refuseBusySession } from '../reading/thread.ts';
import type { Engine } from '../storage/engine.ts';
import { writeLog } from './log.ts';

const POLL_MS = 50;

/** These want a run that is stopping to have stopped, so they wait for that. `decide` refuses most others. */
const AFTER_STOPPING: readonly RunCommand['type'][] = ['resume', 'stop', 'interrupt'];

/** These send an ended task back into its session, which a follow-up may be using by now. */
export async function refuseIfSessionBusy(engine: Engine, run: Run, command: RunCommand): Promise<void> {
  if (command.type !== 'revise' && command.type !== 'retry') return;
  await refuseBusySession(engine, run, sessionsAtWork(reduce(run, stamp(decide(run, command).facts))));
}

/**
 * A command's facts and its receipt share a transaction. While `isOpen` is false, because the run is being recovered
 * or has nothing left to start, commands stay unanswered: their senders wait, and send them again once this owner has
 * gone. The record of an apply is always taken, since its sender holds a lock that this owner may be waiting for.
 */
export function answerCommands(
  engine: Engine,
  recorder: Recorder,
  isOpen: () => boolean,
  prepare?: (command: RunCommand) => Promise<void>,
): AsyncDisposable & { failed: Promise<boolean> } {
  const runId = recorder.run.info.id;
  const done = new AbortController();
  const mayAnswer = ({ type }: RunCommand): boolean =>
    type === 'record' || (isOpen() && !(recorder.run.stopping && AFTER_STOPPING.includes(type)));

  function answer(run: Run, db: Db, number: number, command: RunCommand, failure?: Problem): RunFact[] {
    if (!mayAnswer(command)) return [];
    let facts: RunFact[] = [];
    let problem = failure;
    try {
      if (!failure) ({ facts } = decide(run, command));
    } catch (error) {
      problem = toProblem(error);
    }
    writeReceipt(db, number, { problem });
    writeLog(engine.home, runId, `command ${command.type}: ${problem?.message ?? 'accepted'}`);
    return facts;
  }

  async function poll(): Promise<void> {
    for (;;) {
      await sleep(POLL_MS, undefined, { signal: done.signal });
      for (const { number, command } of await engine.journal.read((db) => selectOpenCommands(db, runId))) {
        if (!mayAnswer(command)) continue;
        const failure = await prepare?.(command).then(() => undefined, toProblem);
        await recorder.decide((run, db) => answer(run, db, number, command, failure));
      }
    }
  }

  const failed = poll().then(
    () => false,
    () => !done.signal.aborted,
  );
  return {
    failed,
    async [Symbol.asyncDispose]() {
      done.abort();
      await failed;
    },
  };
}
