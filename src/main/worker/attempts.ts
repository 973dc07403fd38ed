// The attempts that a worker holds, and the activities by which owners reach them.

import { setMaxListeners } from 'node:events';
import { messageOf } from '../../shared/problem.ts';
import { unlessAborted } from '../pool/patience.ts';
import type { Asks, Dispatch, Reply } from '../pool/protocol.ts';
import { AttemptLog } from './attempt-log.ts';
import { HeldAttempt } from './held-attempt.ts';
import type { ActivityContext } from './sdk.ts';
import type { Slots } from './slots.ts';
import type { Workshop } from './workshop.ts';

/** In each of Temporal's timeouts, when there is nothing to tell. Each is a write to its database. */
const IDLE_BEATS = 6;
const NEWS_MS = 100;
/** Of Temporal's timeout. A worker that is cut off has ended its agents by the time that their tasks go to another. */
const CUT_OFF = 2 / 3;

export class Attempts {
  /** It takes no more. */
  isLeaving = false;
  readonly #shop: Workshop;
  readonly #name: string;
  readonly #slots: Slots;
  readonly #say: (line: string) => void;
  readonly #held = new Map<string, { attempt: HeldAttempt; ended: Promise<Reply> }>();
  readonly #exiting = new AbortController();

  constructor(shop: Workshop, name: string, slots: Slots, say: (line: string) => void) {
    this.#shop = shop;
    this.#name = name;
    this.#slots = slots;
    this.#say = say;
    setMaxListeners(0, this.#exiting.signal);
  }

  #hold(
    dispatch: Dispatch,
    work: (attempt: HeldAttempt) => Promise<Reply>,
  ): { attempt: HeldAttempt; ended: Promise<Reply> } {
    const attempt = new HeldAttempt(this.#shop, this.#name, dispatch, this.#exiting.signal);
    const held = { attempt, ended: work(attempt).finally(() => this.#held.delete(dispatch.id)) };
    held.ended.catch(
      (error) => this.#exiting.signal.aborted || this.#say(`run ${dispatch.runId}: ${messageOf(error)}`),
    );
    this.#held.set(dispatch.id, held);
    return held;
  }

  /** Sends the work that an earlier process left, or that the exchange has refused so far. */
  recoverLeftovers(): void {
    for (const note of AttemptLog.leftIn(this.#shop.engine.home)) {
      if (this.#held.has(note.dispatch.id) || this.#exiting.signal.aborted) continue;
      if (!note.isPacked) this.#say(`run ${note.dispatch.runId}: sending the work of a task that was cut short`);
      this.#hold(note.dispatch, (attempt) => attempt.recover(note));
    }
  }

  async #carryOut(attempt: HeldAttempt): Promise<Reply> {
    const { runId, waitMs, replaces } = attempt.dispatch;
    if (replaces) {
      // If the lost attempt was this worker's, its work goes first.
      this.recoverLeftovers();
      const lost = this.#held.get(replaces);
      lost?.attempt.stopper.abort();
      const reply = lost && (await unlessAborted(lost.ended, attempt.stopper.signal).catch(() => undefined));
      if (reply?.refused) return { refused: { message: reply.refused.message } };
    }
    const free = await this.#slots.take(AbortSignal.any([attempt.stopper.signal, AbortSignal.timeout(waitMs)]));
    if (!free) return { declined: 'busy' };
    using _slot = { [Symbol.dispose]: free };
    if (this.isLeaving) return { declined: 'busy' };
    let task: string | undefined;
    const reply = await attempt.carryOut((label) => {
      task = `run ${runId}: ${label}`;
      this.#say(`${task} started`);
    }, free);
    if (task) this.#say(reply.refused ? `${task} is kept here. ${reply.refused.message}` : `${task} sent back`);
    return reply;
  }

  /** The activity of an attempt. It ends when the result is in the exchange. */
  async take(dispatch: Dispatch, { heartbeat, cancellationSignal: cancelled }: ActivityContext): Promise<Reply> {
    const { attempt, ended } = this.#held.get(dispatch.id) ?? this.#hold(dispatch, (each) => this.#carryOut(each));
    cancelled.addEventListener('abort', () => attempt.stopper.abort());
    let [beatAt, hasNews] = [0, true];
    attempt.onNews = () => {
      hasNews = true;
    };
    const timer = setInterval(() => {
      if (!hasNews && performance.now() - beatAt < (dispatch.timeoutS * 1000) / IDLE_BEATS) return;
      [beatAt, hasNews] = [performance.now(), false];
      heartbeat(attempt.progress());
    }, NEWS_MS);
    return ended.finally(() => clearInterval(timer));
  }

  readonly asks: Asks = {
    read: async (id, from) => (await this.#held.get(id)?.attempt.log.read(from)) ?? [],
    setShares: async (shares) => {
      for (const [id, share] of shares) this.#held.get(id)?.attempt.setShare(share);
    },
    holds: async (id) => this.#held.has(id),
    changedFiles: async (id) => this.#held.get(id)?.attempt.changedFiles(),
    finish: async (id) => {
      this.#held.get(id)?.attempt.stopper.abort();
      return this.#held.has(id);
    },
  };

  /** Temporal has not answered for this long. */
  noteSilence(ms: number): void {
    for (const { attempt } of this.#held.values()) {
      const { timeoutS, runId } = attempt.dispatch;
      if (ms < timeoutS * 1000 * CUT_OFF || attempt.stopper.signal.aborted || attempt.isPacked) continue;
      this.#say(`run ${runId}: ending a task, since this worker is cut off`);
      attempt.stopper.abort();
    }
  }

  /** Ends every agent. Results that are not in the exchange after `ms` stay here until the next start. */
  stopAll(ms: number): void {
    for (const { attempt } of this.#held.values()) attempt.stopper.abort();
    setTimeout(() => this.#exiting.abort(), ms).unref();
  }

  async drained(): Promise<void> {
    while (this.#held.size > 0) await Promise.allSettled(Array.from(this.#held.values(), ({ ended }) => ended));
  }
}
