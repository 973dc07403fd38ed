// The executor of a pool: it sends each attempt to a worker, and reports it as if it ran here.

import { setMaxListeners } from 'node:events';
import { basename } from 'node:path';
import type { Agent } from '../../shared/agents/agent.ts';
import type { Pool } from '../../shared/agents/pools.ts';
import { type Problem, STOPPED, toProblem } from '../../shared/problem.ts';
import { type Budget, NO_SPEND, type Spend } from '../../shared/spend.ts';
import type { AttemptEnd, AttemptEvent, AttemptRef, AttemptSpec, Executor } from '../executor/executor.ts';
import { remembered } from '../executor/remembered.ts';
import { type Exchange, openExchange } from '../git/exchange.ts';
import type { Store } from '../git/store.ts';
import { putSession } from '../harness/sessions.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import { Workers } from './choose-worker.ts';
import { requireConsent } from './consent.ts';
import { patiently, unlessAborted } from './patience.ts';
import { attemptRefs, type Dispatch, ownQueue, readResult, sharedQueue } from './protocol.ts';
import { type Closed, type Link, RemoteAttempt } from './remote-attempt.ts';
import { maskerFor } from './secrets.ts';
import { packOrder, pushOrder, readSource, type Source } from './sending.ts';
import { Shares } from './shares.ts';
import { openTemporal, type Temporal } from './temporal.ts';

/** An attempt that no worker takes in this time is queued anew. So none starts long after its owner has gone, on an old share. */
const QUEUED_MS = 10_000;
/** How long a worker holds an attempt that it has no slot for, if another worker could take it. */
const SHARED_WAIT_MS = 1000;
const SHARES_MS = 1000;
/** How long a run that has stopped waits for a pool that does not answer. */
const LAST_CALL_MS = 10_000;

/** What the executor needs of the run that it works for. */
export interface PoolClient {
  engine: Engine;
  /** With the values of their `env`, which say where sessions are kept and what to mask. */
  agents: readonly Agent[];
  /** The repository that an attempt is for, its snapshot and the run's `copy`. */
  sourceOf(attempt: AttemptRef): { top: string; base: string; copy: string[] };
  shares(): Map<string, Budget>;
  /** Aborts when the whole run stops. */
  signal: AbortSignal;
}

export interface PoolExecutor extends Executor {
  /** Goes on reporting an attempt that an earlier owner sent. `seen` records of its transcript are here already. */
  follow(attempt: AttemptRef & { agent?: string; seen: number }, signal: AbortSignal): AsyncIterable<AttemptEvent>;
  /** What an attempt that was given up as lost had spent in the end, if its worker has told since. */
  lateSpend(attempt: AttemptRef): Promise<Spend | undefined>;
}

export function poolExecutor(pool: Pool, client: PoolClient): PoolExecutor {
  const { engine, agents } = client;
  const connections = new Map<string, Promise<Temporal>>();
  const temporal = (): Promise<Temporal> => remembered(connections, '', () => openTemporal(pool));
  const [workers, shares] = [new Workers(pool, temporal), new Shares(client.shares, temporal)];
  const timer = setInterval(() => void shares.update(), SHARES_MS);
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const leaveSoon = (): void => void setTimeout(() => leaving.abort(), LAST_CALL_MS).unref();
  if (client.signal.aborted) leaveSoon();
  client.signal.addEventListener('abort', leaveSoon);
  const link: Link = { pool, temporal, shares, giveUp: leaving.signal };
  const [exchanges, sources] = [new Map<string, Exchange>(), new Map<string, Promise<Source>>()];
  /** By id, the attempts whose result has been taken, each with its refs. */
  const [collected, released] = [new Map<string, string>(), new Set<string>()];

  function placeOf(attempt: AttemptRef): { store: Store; exchange: Exchange } {
    const store = storeOf(engine, client.sourceOf(attempt).top);
    const exchange = exchanges.get(store.top) ?? openExchange(store, pool.exchange);
    exchanges.set(store.top, exchange);
    return { store, exchange };
  }

  async function* send(spec: AttemptSpec, signal: AbortSignal): AsyncGenerator<AttemptEvent, Source> {
    const { top, base, copy } = client.sourceOf(spec);
    requireConsent(engine.home, top, pool);
    const { store, exchange } = placeOf(spec);
    const source = await remembered(sources, top, () => readSource(store, exchange, { runId: spec.runId, base, copy }));
    const message = await packOrder(source, spec, agents);
    if (message) yield { type: 'warning', message };
    yield* patiently(() => pushOrder(source, spec), signal, { mayRefuse: true });
    return source;
  }

  /** Offers it until a worker has taken it, and follows it there. */
  async function* offer(
    spec: AttemptSpec,
    attempt: RemoteAttempt,
    signal: AbortSignal,
    state: { isOut: boolean },
  ): AsyncGenerator<AttemptEvent, Closed> {
    const { id, runId, job, replaces } = spec;
    const wish = { agent: job.kind === 'agent' ? job.agent.name : undefined, worker: spec.worker };
    for (let source: Source | undefined; ; ) {
      const worker = yield* workers.choose(wish, signal);
      source ??= yield* send(spec, signal);
      const common = {
        id,
        runId,
        replaces,
        repository: basename(source.store.top),
        base: source.base,
        timeoutS: pool.timeout_s,
      };
      const start = async (): Promise<void> => {
        const input: Dispatch = {
          ...common,
          share: await shares.claim(id),
          waitMs: worker ? QUEUED_MS : SHARED_WAIT_MS,
        };
        const timeouts = { heartbeatTimeout: pool.timeout_s * 1000, scheduleToStartTimeout: QUEUED_MS };
        await (await temporal()).start(
          'attempt',
          id,
          worker ? ownQueue(pool, worker) : sharedQueue(pool),
          input,
          timeouts,
        );
      };
      signal.throwIfAborted();
      // From here on a worker may have it, even if the call seems to fail.
      state.isOut = true;
      yield* patiently(start, link.giveUp, { mayRefuse: true });
      const closed = yield* attempt.watch(signal);
      const declined = closed.outcome?.declined;
      if (closed.worker && (closed.failure || declined === 'no_exchange')) workers.shun(closed.worker);
      if (closed.worker && (!declined || declined === 'late')) return closed;
      state.isOut = false;
      if (closed.worker && declined === 'no_agent') workers.passOver(closed.worker, wish.agent);
    }
  }

  /** The result of the lost attempt, in place of a new call. What that spent is charged to it, as `lateSpend` tells. */
  async function* takeLate(ref: AttemptRef & { agent?: string }, signal: AbortSignal): AsyncGenerator<AttemptEvent> {
    const events = finish(ref, new RemoteAttempt(link, ref), { isOpen: false }, signal);
    for (let step = await events.next(); ; step = await events.next()) {
      if (step.done) return yield { type: 'ended', ...step.value, outcome: { ...step.value.outcome, spend: NO_SPEND } };
      if (step.value.type === 'outcome') yield { type: 'outcome', outcome: { ...step.value.outcome, spend: NO_SPEND } };
      else if (step.value.type !== 'spend') yield step.value;
    }
  }

  async function* finish(
    ref: AttemptRef & { agent?: string },
    attempt: RemoteAttempt,
    closed: Closed,
    signal: AbortSignal,
  ): AsyncGenerator<AttemptEvent, AttemptEnd> {
    const { store, exchange } = placeOf(ref);
    const hasNone = closed.outcome?.declined || closed.outcome?.refused;
    const result = hasNone ? undefined : yield* attempt.collect(closed, store, exchange);
    if (!result) return lost(closed, attempt, signal);
    const worker = closed.worker ?? result.facts.find((fact) => fact.type === 'launching')?.worker;
    workers.noteWorker();
    collected.set(ref.id, attemptRefs(ref));

    const { end, session } = result;
    const { problem, sessionId: id } = end.outcome;
    const agent = agents.find(({ name }) => name === ref.agent);
    // This machine has each session as it last was, so that it can go on anywhere. Without it, a new one is told the task.
    if (agent && id && session)
      await putSession({ agent, id }, session, await maskerFor(agents.map(({ env }) => env))).catch(() => undefined);
    yield { type: 'outcome', outcome: end.outcome };

    if (signal.aborted || !problem || !worker) return end;
    const at = (problem: Problem): AttemptEnd => ({ ...end, outcome: { ...end.outcome, problem } });
    if (problem.code === 'cancelled' || problem.code === 'interrupted')
      return {
        ...at({ code: 'interrupted', message: `It was cut short at the worker ${worker}.` }),
        isHandedBack: true,
      };
    if (problem.code !== 'auth' && problem.code !== 'agent_missing' && problem.code !== 'fence') return end;
    // These are one machine's faults.
    const hasOther = await workers.hasOtherFor(worker, ref.agent).catch(() => false);
    if (hasOther) workers.passOver(worker, ref.agent);
    return { ...at({ ...problem, message: `At the worker ${worker}: ${problem.message}` }), isHandedBack: hasOther };
  }

  return {
    async *run(spec, signal) {
      const [attempt, state] = [new RemoteAttempt(link, spec), { isOut: false }];
      const agent = spec.job.kind === 'agent' ? spec.job.agent.name : undefined;
      try {
        const closed = yield* offer(spec, attempt, signal, state);
        if (closed.outcome?.declined === 'late' && spec.replaces)
          return yield* takeLate({ ...spec, id: spec.replaces, agent }, signal);
        yield { type: 'ended', ...(yield* finish({ ...spec, agent }, attempt, closed, signal)) };
      } catch (error) {
        if (state.isOut && link.giveUp.aborted) return yield { type: 'left' };
        const problem = signal.aborted ? STOPPED : toProblem(error);
        // A task's error has a task's code.
        const code = problem.code === 'refused' ? 'worker' : problem.code;
        yield { type: 'ended', outcome: { text: '', spend: attempt.spend, problem: { ...problem, code } } };
      }
    },

    async *follow(ref, signal) {
      const attempt = new RemoteAttempt(link, ref, ref.seen);
      try {
        yield { type: 'ended', ...(yield* finish(ref, attempt, yield* attempt.watch(signal), signal)) };
      } catch (error) {
        if (!link.giveUp.aborted) throw error;
        yield { type: 'left' };
      }
    },

    async lateSpend(attempt) {
      const { store, exchange } = placeOf(attempt);
      if (!(await readResult(store, attempt)))
        await unlessAborted(exchange.fetch([attemptRefs(attempt)]), AbortSignal.timeout(LAST_CALL_MS));
      return (await readResult(store, attempt))?.end.outcome.spend;
    },

    async release(id) {
      const refs = collected.get(id);
      if (refs) released.add(refs);
    },

    async tidy(runId) {
      const isDone = (ref: string): boolean => released.has(ref.slice(0, ref.lastIndexOf('/')));
      const removals = Array.from(released.size > 0 ? exchanges.values() : [], (each) => each.remove(runId, isDone));
      // What stays is `gc`'s to remove.
      await unlessAborted(Promise.all(removals), AbortSignal.timeout(LAST_CALL_MS)).catch(() => undefined);
    },

    async [Symbol.asyncDispose]() {
      clearInterval(timer);
      leaving.abort();
      for (const exchange of exchanges.values()) exchange[Symbol.dispose]();
      await (await connections.get('')?.catch(() => undefined))?.[Symbol.asyncDispose]();
    },
  };
}

/** The end of an attempt that left no result. */
function lost({ worker, outcome, failure }: Closed, attempt: RemoteAttempt, signal: AbortSignal): AttemptEnd {
  if (!worker || outcome?.declined || attempt.wasDropped) {
    const problem: Problem = { code: 'worker', message: 'No worker had begun it.' };
    return {
      outcome: { text: '', spend: NO_SPEND, problem: signal.aborted ? STOPPED : problem },
      isHandedBack: !signal.aborted,
    };
  }
  if (outcome?.refused) {
    const { message, spend } = outcome.refused;
    const next = `${worker} keeps the work, and offers it again every minute. Let the exchange take it, and then resume the run.`;
    return { outcome: { text: '', spend, problem: { code: 'worker', message, next } } };
  }
  const problem: Problem = {
    code: 'worker',
    message: failure ? `The worker ${worker} could not finish it: ${failure}` : `The worker ${worker} went silent.`,
    next: 'Look at its log, and resume the run.',
  };
  // With no figure, it is charged as any call that reports none.
  return {
    outcome: { text: '', spend: attempt.spend === NO_SPEND ? undefined : attempt.spend, problem },
    isHandedBack: !signal.aborted,
  };
}
