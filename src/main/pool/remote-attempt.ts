// One attempt at a worker, as its owner sees it: from the activity's heartbeats while it runs, and from the exchange at its end.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool } from '../../shared/agents/pools.ts';
import { ignoringErrors } from '../../shared/problem.ts';
import { NO_SPEND, type Spend, tokensOf } from '../../shared/spend.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import type { AttemptEvent, AttemptRef } from '../executor/executor.ts';
import type { Exchange } from '../git/exchange.ts';
import type { Store } from '../git/store.ts';
import { patiently } from './patience.ts';
import { attemptRefs, type Fact, type Progress, type Reply, type Result, readResult } from './protocol.ts';
import type { Shares } from './shares.ts';
import type { Look, Temporal } from './temporal.ts';

/** How long it is queued before the task says so, and how long one look waits for news. */
const [QUEUED_MS, LOOK_MS] = [3000, 20_000];
const READ_MS = 3000;
const RECORDS_AT_ONCE = 500;

export interface Link {
  pool: Pool;
  temporal(): Promise<Temporal>;
  shares: Shares;
  /** Aborts a while after the run has stopped. Until then, an attempt that is out is waited for, whatever goes wrong. */
  giveUp: AbortSignal;
}

export type Closed = Look<Progress, Reply>;

export class RemoteAttempt {
  /** The latest that its worker reported. */
  spend: Spend = NO_SPEND;
  /** It never reached the worker that Temporal gave it to. */
  wasDropped = false;
  readonly #link: Link;
  readonly #ref: AttemptRef;
  /** How many records of the transcript have been passed on. */
  #seen: number;
  readonly #told = new Set<string>();

  constructor(link: Link, ref: AttemptRef, seen = 0) {
    this.#link = link;
    this.#ref = ref;
    this.#seen = seen;
  }

  /** Passes on what it reports until its activity has closed. The signal cancels it. */
  async *watch(signal: AbortSignal): AsyncGenerator<AttemptEvent, Closed> {
    const { temporal, giveUp, shares, pool } = this.#link;
    const { id } = this.#ref;
    using _share = { [Symbol.dispose]: () => void shares.holders.delete(id) };
    let look: Closed | undefined;
    for (let [isCancelled, isTold] = [false, false]; ; ) {
      const after = look && { look, ms: look.details ? LOOK_MS : QUEUED_MS };
      look = yield* patiently(async () => {
        if (signal.aborted && !isCancelled) {
          await (await temporal()).cancel(id);
          isCancelled = true;
        }
        // A cancel reaches the worker only with its next heartbeat.
        if (isCancelled && !isTold && look?.details && look.worker) {
          isTold = true;
          void (await temporal()).ask(look.worker, READ_MS, 'finish', id);
        }
        return (await temporal()).look(id, after && { ...after, signal: isCancelled ? undefined : signal });
      }, giveUp);

      const { worker, details, isOpen } = look;
      if (worker && details) yield* this.#news(worker, details, isOpen);
      if (!isOpen) return look;
      if (worker && !details && look === after?.look) await this.#endIfDropped(worker);
      if (worker) yield { type: 'waiting', message: details?.waiting && `${worker}: ${details.waiting}` };
      else if (look === after?.look) yield { type: 'waiting', message: `Waiting for a free worker of "${pool.name}"` };
    }
  }

  /** A busy server can note an attempt as started, and fail to hand it over. It would say so only at its timeout. */
  async #endIfDropped(worker: string): Promise<void> {
    const temporal = await this.#link.temporal();
    if ((await temporal.ask(worker, READ_MS, 'holds', this.#ref.id)) !== false) return;
    this.wasDropped = true;
    await temporal.terminate(this.#ref.id).catch(() => undefined);
  }

  async *#news(
    worker: string,
    { facts, records, from, share }: Progress,
    isOpen: boolean,
  ): AsyncGenerator<AttemptEvent> {
    const { temporal, shares } = this.#link;
    const { id } = this.#ref;
    const before = this.spend;
    yield* this.#newFacts(facts);
    const spent = { max_tokens: tokensOf(this.spend), max_usd: this.spend.usd };
    if (share) shares.holders.set(id, { worker, has: share, spent });
    if (share && this.spend !== before) void shares.update();

    if (isOpen && this.#seen < from)
      yield* this.#records((await (await temporal()).ask(worker, READ_MS, 'read', id, this.#seen)) ?? []);
    // After a gap they wait for the next heartbeat, or for the whole transcript.
    if (this.#seen >= from) yield* this.#records(records.slice(this.#seen - from));
  }

  *#newFacts(facts: Fact[]): Generator<AttemptEvent> {
    for (const fact of facts) {
      const key = JSON.stringify(fact);
      if (this.#told.has(key)) continue;
      this.#told.add(key);
      if (fact.type === 'spend') this.spend = fact.spend;
      yield fact;
    }
  }

  *#records(records: TranscriptRecord[]): Generator<AttemptEvent> {
    this.#seen += records.length;
    for (let at = 0; at < records.length; at += RECORDS_AT_ONCE)
      yield { type: 'transcript', records: records.slice(at, at + RECORDS_AT_ONCE) };
  }

  /** Its result, once the rest of what it reported has been passed on. Undefined if there is none, and none will come. */
  async *collect(
    { worker }: Closed,
    store: Store,
    exchange: Exchange,
  ): AsyncGenerator<AttemptEvent, Result | undefined> {
    const { temporal, giveUp, pool } = this.#link;
    const fetch = async (): ReturnType<typeof readResult> => {
      await exchange.fetch([attemptRefs(this.#ref)]);
      return readResult(store, this.#ref);
    };
    // Temporal can give up on a worker that lives, as when the server itself was away. Then the worker still has the work.
    const isComing = async (): Promise<boolean> => {
      const server = await temporal();
      const answer = worker && (await server.ask(worker, (pool.timeout_s * 1000) / 3, 'finish', this.#ref.id));
      // Silence counts only if the question got through.
      if (!answer) await server.look(this.#ref.id);
      return Boolean(answer);
    };

    let result = yield* patiently(fetch, giveUp);
    for (let isAwaited = true; !result && isAwaited; ) {
      isAwaited = yield* patiently(isComing, giveUp);
      if (isAwaited) {
        yield { type: 'waiting', message: `Waiting for ${worker} to send its work` };
        await sleep(1000, undefined, { signal: giveUp });
      }
      result = yield* patiently(fetch, giveUp);
    }
    if (!result) return undefined;
    yield* this.#newFacts(result.facts);
    yield* this.#records(recordsIn(result.transcript).slice(this.#seen));
    return result;
  }
}

function recordsIn(transcript: string): TranscriptRecord[] {
  // A worker that was killed may have left half a line.
  const records = transcript
    .split('\n')
    .flatMap((line): TranscriptRecord | [] => ignoringErrors(() => JSON.parse(line)) ?? []);
  return records.filter(({ type }) => type !== 'attempt');
}
