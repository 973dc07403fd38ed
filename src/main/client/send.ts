// How every front end starts a run and asks anything of one.

import { setTimeout as sleep } from 'node:timers/promises';
import { fromProblem, refused } from '../../shared/problem.ts';
import { reduce } from '../../shared/run/model/reducer.ts';
import type { RunCommand } from '../../shared/run/rules/commands.ts';
import { decide, hasTakenEffect } from '../../shared/run/rules/commands.ts';
import { attemptsAway } from '../../shared/run/rules/placement.ts';
import { deleteCommand, insertCommand, selectReceipt } from '../journal/commands.ts';
import { insertEvents, selectEvents } from '../journal/events.ts';
import type { Db } from '../journal/journal.ts';
import type { Ownership } from '../journal/leases.ts';
import { selectOwnership, selectUnsettled } from '../journal/leases.ts';
import { stamp } from '../journal/recorder.ts';
import { selectSlots } from '../journal/slots.ts';
import type { Reading } from '../reading/read-run.ts';
import { readOn, readRun, watchRun } from '../reading/read-run.ts';
import type { Engine } from '../storage/engine.ts';
import type { AttachedOwner } from './owner-process.ts';
import { askOwner } from './owner-process.ts';
import type { Coordinator, Start } from './requests.ts';
import { checkForCoordinator, checkMayAsk } from './who-may-ask.ts';

const POLL_MS = 25;

export interface SendOptions {
  /** If the run gets an owner by this, that owner ends when this process does. */
  isAttached?: boolean;
  coordinator?: Coordinator;
  /** Gives up waiting for a live owner's receipt. The owner may still carry the command out. */
  signal?: AbortSignal;
}

/** A start or a command has been carried out and is in the journal. A refusal is thrown instead. */
export interface SendReceipt {
  runId: string;
  /** It set the run going, under a new owner. */
  hasStarted: boolean;
  /** That owner, if it is attached. */
  owner?: AttachedOwner;
}

/** A refusal is thrown, and then nothing has run and no run exists. */
export async function start(
  engine: Engine,
  request: Start,
  { isAttached = false }: SendOptions = {},
): Promise<SendReceipt> {
  await checkMayAsk(engine, 'start', request.kind === 'plan' ? request.coordinator : undefined);
  if (request.kind === 'plan' && request.approve?.length) await checkMayAsk(engine, 'approve');
  const { answer, owner } = await askOwner({ type: 'own', home: engine.home, request, isAttached });
  if (answer.type === 'failed') throw fromProblem(answer.problem);
  return { runId: answer.runId, hasStarted: true, owner };
}

/**
 * Has `decide` answer a command, in one of three places: in the run's owner, if it has one; in a new owner, if there
 * is work to run or to recover; and otherwise here. If the run changes hands before the command is answered,
 * it is sent again.
 */
export async function send(
  engine: Engine,
  runId: string,
  command: RunCommand,
  options: SendOptions = {},
): Promise<SendReceipt> {
  const { isAttached = false, coordinator, signal } = options;
  await checkMayAsk(engine, command.type, coordinator);
  if (coordinator) checkForCoordinator(await readRun(engine, runId), command, coordinator);

  for (let reading: Reading | undefined; ; ) {
    // Read first, so that the write lock is held only for the events that come in between.
    const known = await readOn(engine, runId, reading);
    reading = known;
    const route = await engine.journal.write((db) => dispatch(db, known, command));
    if (route === 'decided') return { runId, hasStarted: false };
    if (route === 'needs an owner') {
      const request = { kind: 'command', runId, command, coordinator } as const;
      const { answer, owner } = await askOwner({ type: 'own', home: engine.home, request, isAttached });
      if (answer.type === 'failed') throw fromProblem(answer.problem);
      if (answer.type !== 'owned_elsewhere') return { runId, hasStarted: answer.type === 'running', owner };
    } else if (await awaitReceipt(engine, route, signal)) {
      for await (const run of watchRun(engine, runId, undefined, known)) {
        if (hasTakenEffect(run, command)) return { runId, hasStarted: false };
      }
    }
  }
}

/** Has the dead owners' work saved, of one run or of all, so that their patches exist and their slots are free. */
export async function recoverCrashed(engine: Engine, only?: string): Promise<void> {
  for (const { runId, owner } of await engine.journal.read(selectUnsettled)) {
    if ((only ?? runId) === runId && owner !== 'alive') await send(engine, runId, { type: 'recover' });
  }
}

interface Queued extends Ownership {
  number: number;
}

/** Inside a write, so the run cannot change hands meanwhile. */
function dispatch(
  db: Db,
  { journaled, position }: Reading,
  command: RunCommand,
): Queued | 'decided' | 'needs an owner' {
  const runId = journaled.info.id;
  const run = reduce(journaled, selectEvents(db, runId, position).events);
  const ownership = selectOwnership(db, runId);
  if (ownership.owner === 'alive') {
    // Any owner begins by recovering its run.
    if (command.type === 'recover') return 'decided';
    return { ...ownership, number: insertCommand(db, runId, command) };
  }
  const recalls = command.type === 'stop' && attemptsAway(run).length > 0;
  const hasLooseEnds =
    recalls || ownership.owner === 'dead' || run.status === 'running' || selectSlots(db, runId).length > 0;
  // The sender of a record holds the project's lock, which recovery would wait for.
  if (hasLooseEnds && command.type !== 'record') return 'needs an owner';
  const { facts, resume } = decide(run, command);
  if (resume) return 'needs an owner';
  insertEvents(db, runId, stamp(facts));
  return 'decided';
}

/** False if the owner has gone without answering. */
async function awaitReceipt(engine: Engine, { runId, epoch, number }: Queued, signal?: AbortSignal): Promise<boolean> {
  for (;;) {
    await sleep(POLL_MS);
    // The owner first: one that has gone by now has written its last receipt.
    const now = await engine.journal.read((db) => selectOwnership(db, runId));
    const receipt = await engine.journal.read((db) => selectReceipt(db, number));
    if (receipt || now.owner !== 'alive' || now.epoch !== epoch) {
      await engine.journal.writeUnsynced((db) => deleteCommand(db, number));
      if (receipt?.problem) throw fromProblem(receipt.problem);
      return receipt !== undefined;
    }
    if (signal?.aborted) {
      throw fromProblem(
        refused(
          `The process that owns run ${runId} does not answer.`,
          'If it is suspended, let it go on, and try again.',
        ),
      );
    }
  }
}
