import { FanfoldError } from '../../../shared/problem.ts';
import type { RunEvent, RunFact, RunInfo } from '../../../shared/run/events.ts';
import { reduce } from '../../../shared/run/reducer.ts';
import type { Run } from '../../../shared/run/state.ts';
import { insertEvents, selectEvents } from '../../journal/events.ts';
import type { Db, Journal } from '../../journal/journal.ts';
import { checkLease, type Lease, releaseLease, selectLease, takeLease } from '../../journal/leases.ts';
import { insertRun } from '../../journal/runs.ts';
import { currentProcess, isAlive } from '../../process/identity.ts';
import type { Engine } from '../engine.ts';

type Decision = (run: Run, db: Db) => RunFact[];

/** The owner's hold on a run: the only way to change it. Disposal releases the lease. */
export interface Recorder extends AsyncDisposable {
  /** The state after the last committed event. */
  readonly run: Run;
  /** Aborts if a write fails. Every later write then fails too, so the journal has no gaps. */
  readonly failure: AbortSignal;
  record(...facts: RunFact[]): Promise<void>;
  /** Commits without waiting for the disk: for a running figure, which recovery can read from the transcript. */
  jot(fact: RunFact): Promise<void>;
  /** Commits what `decision` makes of the state, with nothing in between. It runs inside the transaction. */
  decide(decision: Decision): Promise<RunEvent[]>;
  subscribe(listener: (events: RunEvent[]) => void): Disposable;
}

export async function createRun(engine: Engine, info: RunInfo, facts: RunFact[]): Promise<Recorder> {
  const events = stamp([{ type: 'run.created', info }, ...facts]);
  const lease = await engine.journal.write((db) => {
    insertRun(db, info.id, info.project);
    insertEvents(db, info.id, events);
    return takeLease(db, info.id, currentProcess());
  });
  return recorderFor(engine, lease, reduce(undefined, events));
}

/** Takes over a run, unless a living process owns it. */
export async function takeRun(engine: Engine, runId: string): Promise<Recorder | { ownerPid: number }> {
  return engine.journal.write((db) => {
    const { owner } = selectLease(db, runId);
    if (owner && isAlive(owner)) return { ownerPid: owner.pid };
    const run = reduce(undefined, selectEvents(db, runId).events);
    return recorderFor(engine, takeLease(db, runId, currentProcess()), run);
  });
}

export function ownedElsewhere(runId: string, ownerPid: number): FanfoldError {
  return new FanfoldError('refused', {
    message: `Run ${runId} is still running, in process ${ownerPid}.`,
    next: `Watch it with \`fanfold status ${runId}\`, or end it with \`fanfold stop ${runId}\`.`,
  });
}

export function stamp(facts: RunFact[]): RunEvent[] {
  const at = Date.now();
  return facts.map((fact) => ({ ...fact, at }));
}

function recorderFor(engine: Engine, lease: Lease, initial: Run): Recorder {
  let run = initial;
  let queue: Promise<unknown> = Promise.resolve();
  const failure = new AbortController();
  const listeners = new Set<(events: RunEvent[]) => void>();

  const commit = async (decision: Decision, write: Journal['write']): Promise<RunEvent[]> => {
    failure.signal.throwIfAborted();
    const events = await write((db) => {
      checkLease(db, lease);
      const decided = stamp(decision(run, db));
      insertEvents(db, lease.runId, decided);
      return decided;
    });
    if (events.length === 0) return events;
    run = reduce(run, events);
    for (const listener of listeners) listener(events);
    return events;
  };
  const decide = (decision: Decision, write = engine.journal.write): Promise<RunEvent[]> => {
    const committed = queue.then(() => commit(decision, write));
    queue = committed.catch((error) => failure.abort(error));
    return committed;
  };

  return {
    get run() {
      return run;
    },
    failure: failure.signal,
    decide,
    record: async (...facts) => void (await decide(() => facts)),
    jot: async (fact) => void (await decide(() => [fact], engine.journal.writeUnsynced)),
    subscribe(listener) {
      listeners.add(listener);
      return { [Symbol.dispose]: () => listeners.delete(listener) };
    },
    async [Symbol.asyncDispose]() {
      await queue;
      // If even this cannot be written, the lease ends with the process.
      await engine.journal.write((db) => releaseLease(db, lease)).catch(() => undefined);
    },
  };
}
