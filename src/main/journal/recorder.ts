// The one writer of an owned run; only while a run has no owner may `send` add to it. State changes only by events that are committed first, so whatever the owner has acted
// on is there for the next owner to find.

import { setImmediate } from 'node:timers/promises';
import type { RunEvent, RunFact } from '../../shared/run/model/events.ts';
import { reduce } from '../../shared/run/model/reducer.ts';
import type { RunInfo } from '../../shared/run/model/spec.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { insertEvents, selectEvents } from './events.ts';
import { type Db, isJournalError, type Journal } from './journal.ts';
import { checkLease, type Lease, releaseLease, selectOwnership, takeLease } from './leases.ts';
import { insertRun } from './runs.ts';

type Step = (run: Run, db: Db) => RunFact[];

/** The owner's hold on a run: the only way to change it. Disposal releases the lease. */
export interface Recorder extends AsyncDisposable {
  /** The state after the last committed event. */
  readonly run: Run;
  /** Aborts if a write fails. Every later write then fails too, so the journal has no gaps. */
  readonly failure: AbortSignal;
  record(...facts: RunFact[]): Promise<void>;
  /** Commits without waiting for the disk: for a running figure, which recovery can read from the transcript. */
  recordUnsynced(fact: RunFact): Promise<void>;
  /** Commits what `decision` makes of the state, with nothing in between. It runs inside the transaction. */
  decide(decision: Step): Promise<RunEvent[]>;
  subscribe(listener: (events: RunEvent[]) => void): Disposable;
}

export async function createRun(journal: Journal, info: RunInfo, facts: RunFact[]): Promise<Recorder> {
  const events = stamp([{ type: 'run.created', info }, ...facts]);
  const lease = await journal.write((db) => {
    insertRun(db, info.id, info.project);
    insertEvents(db, info.id, events);
    return takeLease(db, info.id);
  });
  return recorderFor(journal, lease, reduce(undefined, events));
}

/** Takes over a run, unless a living process owns it. */
export async function takeRun(journal: Journal, runId: string): Promise<Recorder | undefined> {
  return journal.write((db) => {
    if (selectOwnership(db, runId).owner === 'alive') return undefined;
    const run = reduce(undefined, selectEvents(db, runId).events);
    return recorderFor(journal, takeLease(db, runId), run);
  });
}

export function stamp(facts: RunFact[]): RunEvent[] {
  const at = Date.now();
  return facts.map((fact) => ({ ...fact, at }));
}

/** A decision that waits for the next transaction. */
interface Pending extends PromiseWithResolvers<RunEvent[]> {
  decision: Step;
  flush: boolean;
}

function recorderFor(journal: Journal, lease: Lease, initial: Run): Recorder {
  let run = initial;
  let queue: Promise<void> = Promise.resolve();
  let pending: Pending[] = [];
  const failure = new AbortController();
  const listeners = new Set<(events: RunEvent[]) => void>();

  /** Each decision sees the events of those before it. One that throws ends the list, and spares those before it. */
  function decideAll(batch: Pending[], db: Db): { decided: RunEvent[][]; after: Run; error?: unknown } {
    checkLease(db, lease);
    const committed = run;
    const decided: RunEvent[][] = [];
    // Nested, so if it throws, only its own writes are taken back.
    const decideOne = db.transaction((decision: Step) => {
      const events = stamp(decision(run, db));
      insertEvents(db, lease.runId, events);
      if (events.length > 0) run = reduce(run, events);
      return events;
    });
    try {
      for (const { decision } of batch) decided.push(decideOne(decision));
      return { decided, after: run };
    } catch (error) {
      if (isJournalError(error)) throw error;
      return { decided, after: run, error };
    } finally {
      run = committed;
    }
  }

  /** All that tasks ask for in one turn of the event loop shares a transaction, and so one wait for the disk. */
  async function commitPending(): Promise<void> {
    await setImmediate();
    const batch = pending;
    pending = [];
    try {
      failure.signal.throwIfAborted();
      const write = batch.some(({ flush }) => flush) ? journal.write : journal.writeUnsynced;
      const { decided, after, error } = await write((db) => decideAll(batch, db));
      run = after;
      const events = decided.flat();
      if (events.length > 0) for (const listener of listeners) listener(events);
      for (const [index, own] of decided.entries()) batch[index]?.resolve(own);
      if (decided.length < batch.length) throw error;
    } catch (error) {
      failure.abort(error);
      for (const { reject } of batch) reject(error);
    }
  }

  function decide(decision: Step, flush = true): Promise<RunEvent[]> {
    const waiter = { decision, flush, ...Promise.withResolvers<RunEvent[]>() };
    if (pending.push(waiter) === 1) queue = queue.then(commitPending);
    return waiter.promise;
  }

  return {
    get run() {
      return run;
    },
    failure: failure.signal,
    decide,
    record: async (...facts) => void (await decide(() => facts)),
    recordUnsynced: async (fact) => void (await decide(() => [fact], false)),
    subscribe(listener) {
      listeners.add(listener);
      return { [Symbol.dispose]: () => listeners.delete(listener) };
    },
    async [Symbol.asyncDispose]() {
      await queue;
      // If even this cannot be written, freeing the lock ends the lease.
      await journal.write((db) => releaseLease(db, lease)).catch(() => undefined);
      lease[Symbol.dispose]();
    },
  };
}
