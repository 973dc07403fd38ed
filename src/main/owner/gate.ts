import { isDeepStrictEqual } from 'node:util';
import { type FanfoldError, fromProblem } from '../../shared/problem.ts';
import type { RunFact } from '../../shared/run/model/events.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { admitTickets, type Ticket } from '../../shared/run/rules/admission.ts';
import type { Recorder } from '../journal/recorder.ts';
import type { SpendHistory } from './spend-history.ts';

// Timers stand still while a laptop sleeps, so a long hold is checked against the clock now and then.
const HOLD_CHECK_MS = 10_000;
const MAY_MAKE_ROOM: readonly RunFact['type'][] = ['leaf.requested', 'attempt.ended', 'attempt.spent', 'run.raised'];

/** The queue of leaves that wait for budget, or for their turn. The rules are in `admitTickets`. */
export interface Gate extends Disposable {
  /** Resolves once the reservation is committed. Throws the reason if the call cannot be launched. */
  enter(ticket: Ticket, signal: AbortSignal): Promise<void>;
}

interface Waiter extends PromiseWithResolvers<void> {
  ticket: Ticket;
}

export function openGate(recorder: Recorder, history: SpendHistory): Gate {
  const queue = new Set<Waiter>();
  let isDue = false;
  let holdTimer: NodeJS.Timeout | undefined;

  function admit(run: Run, settled: Map<Waiter, FanfoldError | undefined>): RunFact[] {
    isDue = false;
    // A leaf is considered only once its `leaf.requested` is committed, which triggers another look.
    const waiters = [...queue].filter(({ ticket }) => run.leaves.has(ticket.leafId));
    const now = Date.now();
    const tickets = waiters.map(({ ticket }) => ticket);
    const admissions = admitTickets(run, tickets, history.typical, now);
    clearTimeout(holdTimer);
    const lifts = [...run.holds.values()].map(({ until }) => until - now).filter((left) => left > 0);
    if (lifts.length > 0) holdTimer = setTimeout(reconsider, Math.min(HOLD_CHECK_MS, ...lifts));

    return waiters.flatMap((waiter, index): RunFact[] => {
      const { leafId, model, pool } = waiter.ticket;
      const admission = admissions[index];
      if (!admission) return [];
      if (admission.kind === 'wait') {
        const known = isDeepStrictEqual(run.leaves.get(leafId)?.wait, admission.wait);
        return known ? [] : [{ type: 'leaf.waiting', leafId, wait: admission.wait }];
      }
      queue.delete(waiter);
      if (admission.kind === 'refuse') {
        settled.set(waiter, fromProblem(admission.problem));
        return [];
      }
      settled.set(waiter, undefined);
      const agent = model?.agent === run.leaves.get(leafId)?.agent ? undefined : model?.agent;
      return [{ type: 'attempt.reserved', leafId, ...admission.reserves, sessionId: model?.sessionId, agent, pool }];
    });
  }

  async function reconsider(): Promise<void> {
    if (isDue || queue.size === 0) return;
    isDue = true;
    const settled = new Map<Waiter, FanfoldError | undefined>();
    try {
      await recorder.decide((run) => admit(run, settled));
      for (const [waiter, refusal] of settled) refusal ? waiter.reject(refusal) : waiter.resolve();
    } catch (error) {
      isDue = false;
      for (const waiter of [...queue, ...settled.keys()]) waiter.reject(error);
    }
  }

  const subscription = recorder.subscribe((events) => {
    history.add(events);
    if (events.some(({ type }) => MAY_MAKE_ROOM.includes(type))) void reconsider();
  });

  return {
    async enter(ticket, signal) {
      signal.throwIfAborted();
      const waiter = { ticket, ...Promise.withResolvers<void>() };
      // Once admitted it is out of the queue, and its attempt must end in the journal like any other.
      const leave = (): void => {
        if (queue.delete(waiter)) waiter.reject(signal.reason);
      };
      signal.addEventListener('abort', leave);
      queue.add(waiter);
      void reconsider();
      return waiter.promise.finally(() => signal.removeEventListener('abort', leave));
    },
    [Symbol.dispose]() {
      clearTimeout(holdTimer);
      subscription[Symbol.dispose]();
    },
  };
}
