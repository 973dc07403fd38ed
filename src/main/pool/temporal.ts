// All that Fanfold asks of Temporal's server. Everything is a standalone activity with retries off, so there is no workflow.

import { randomUUID } from 'node:crypto';
import type { ActivityOptions } from '@temporalio/client';
import type { Pool, WorkerInfo } from '../../shared/agents/pools.ts';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { credentialsOf } from './credentials.ts';
import { type Asks, ownQueue, PRESENCE } from './protocol.ts';

const CALL_MS = 10_000;
/** An attempt has its own time limit, which its worker keeps. */
const NO_LIMIT = '3650 days';
/** gRPC's codes for a request that is wrong, and will be again: a bad argument, not found, denied, unimplemented, no log-in. */
const [NOT_FOUND, REFUSALS] = [5, [3, 5, 7, 12, 16]];
const RUNNING = 1;

/** An activity at one moment. */
export interface Look<Details, Outcome> {
  isOpen: boolean;
  /** Absent until one has taken it. */
  worker?: string;
  details?: Details;
  /** Present if it has completed. */
  outcome?: Outcome;
  /** What its worker threw. */
  failure?: string;
  /** For waiting until it changes. */
  since?: { runId?: string; longPollToken?: Uint8Array };
}

/** `home` tells its data folder from any other, so that two machines cannot serve under one name. */
export type Presence = WorkerInfo & { home: string };

type Timeouts = Pick<ActivityOptions, 'heartbeatTimeout' | 'scheduleToStartTimeout'>;

/** Each method throws `refused` if the server turns the request down, and `outage` if it cannot be reached. */
export interface Temporal extends AsyncDisposable {
  /** Does nothing if an activity with that id is open. */
  start(type: string, id: string, queue: string, input: unknown, timeouts: Timeouts): Promise<void>;
  /** With `after`, it waits a while for a change. An activity that Temporal does not know is closed. */
  look<Details, Outcome>(
    id: string,
    after?: { look: Look<Details, Outcome>; ms: number; signal?: AbortSignal },
  ): Promise<Look<Details, Outcome>>;
  cancel(id: string): Promise<void>;
  terminate(id: string): Promise<void>;
  /** The pool's workers, of any version. */
  workers(): Promise<Presence[]>;
  /** Undefined if the worker does not answer within `ms`. It never throws. */
  ask<Name extends keyof Asks>(
    worker: string,
    ms: number,
    name: Name,
    ...args: Parameters<Asks[Name]>
  ): Promise<Awaited<ReturnType<Asks[Name]>> | undefined>;
}

function grpcErrorIn(error: unknown): { code: number; details: string } | undefined {
  if (!(error instanceof Error)) return undefined;
  if ('code' in error && typeof error.code === 'number' && 'details' in error)
    return { code: error.code, details: String(error.details) };
  return grpcErrorIn(error.cause);
}

function isUnknownActivity(error: unknown): boolean {
  const { code, details = '' } = grpcErrorIn(error) ?? {};
  return code === NOT_FOUND && !/^namespace/i.test(details);
}

function decoded<T>(payloads: { payloads?: { data?: Uint8Array | null }[] | null } | null | undefined): T | undefined {
  const data = payloads?.payloads?.[0]?.data;
  return data?.length ? JSON.parse(new TextDecoder().decode(data)) : undefined;
}

/** It connects with the first call, and again whenever it has to. */
export async function openTemporal(pool: Pool): Promise<Temporal> {
  // Loaded late, since most runs have no pool.
  const { Client, Connection } = await import('@temporalio/client');
  const { namespace, address } = pool;
  const connection = Connection.lazy({
    ...(await credentialsOf(pool)),
    // The SDK would try again in silence. Its callers here do so, and say why meanwhile.
    interceptors: [],
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
  });
  const [{ activity }, service] = [new Client({ connection, namespace }), connection.workflowService];
  const once = { retry: { maximumAttempts: 1 } };

  function call<T>(request: () => Promise<T>, ms = CALL_MS): Promise<T> {
    return connection.withDeadline(Date.now() + ms, request).catch((cause: unknown) => {
      const { code = 0, details = messageOf(cause) } = grpcErrorIn(cause) ?? {};
      const said = details.replace(/^No connection established\. Last error: (Error: )?| ?Resolution note:.*/gs, '');
      if (!REFUSALS.includes(code))
        throw new FanfoldError('outage', { message: `Temporal at ${address} cannot be reached: ${said}`, cause });
      throw new FanfoldError('refused', {
        message: `Temporal at ${address} refused: ${said}`,
        next: `Check the pool "${pool.name}" in your config.yaml. The server must be 1.31 or later, with standalone activities on.`,
        cause,
      });
    });
  }

  const unlessUnknown = (error: unknown): undefined => {
    if (!isUnknownActivity(error)) throw error;
  };

  const look: Temporal['look'] = async (activityId, after) => {
    const request = {
      namespace,
      activityId,
      ...after?.look.since,
      includeOutcome: true,
      includeHeartbeatDetails: true,
    };
    const describe = () => service.describeActivityExecution(request);
    const signal = after?.signal;
    const found = await call(
      () => (signal ? connection.withAbortSignal(signal, describe) : describe()),
      after?.ms,
    ).catch((error: unknown) => (signal?.aborted ? null : unlessUnknown(error)));
    // The server answers with nothing if nothing has changed in time.
    if (after && found !== undefined && !found?.info) return after.look;
    if (!found?.info) return { isOpen: false, worker: after?.look.worker };
    const { info, outcome, runId, longPollToken } = found;
    return {
      isOpen: info.status === RUNNING,
      worker: info.lastWorkerIdentity || undefined,
      details: decoded(info.heartbeatDetails),
      outcome: decoded(outcome?.result),
      failure: outcome?.failure?.applicationFailureInfo ? (outcome.failure.message ?? undefined) : undefined,
      since: { runId, longPollToken },
    };
  };

  async function listWorkers(): Promise<string[]> {
    const ids: string[] = [];
    for await (const { activityId } of activity.list(`ActivityType = '${PRESENCE}' AND ExecutionStatus = 'Running'`))
      if (activityId.startsWith(ownQueue(pool, ''))) ids.push(activityId);
    return [...new Set(ids)].sort();
  }

  /** One that has ended meanwhile needs no ending. */
  const end = async (id: string, request: () => Promise<unknown>): Promise<void> => {
    await call(request).catch(async (error: unknown) => {
      if ((await look(id)).isOpen) throw error;
    });
  };

  return {
    async start(type, id, taskQueue, input, timeouts) {
      const options = { id, taskQueue, args: [input], startToCloseTimeout: NO_LIMIT, ...timeouts, ...once } as const;
      await call(() => activity.start(type, { ...options, idConflictPolicy: 'USE_EXISTING' }));
    },
    look,
    cancel: (id) => end(id, () => activity.getHandle(id).cancel('stopped')),
    terminate: (id) => end(id, () => activity.getHandle(id).terminate('replaced')),
    async workers() {
      const looks = await Promise.all((await call(listWorkers)).map((id) => look<Presence, unknown>(id)));
      return looks.flatMap(({ isOpen, details }) => (isOpen && details) || []);
    },
    ask(worker, ms, name, ...args) {
      const options = {
        id: randomUUID(),
        taskQueue: ownQueue(pool, worker),
        args,
        scheduleToCloseTimeout: ms,
        ...once,
      };
      return call(() => activity.execute(name, options), ms + 2000).catch(() => undefined);
    },
    [Symbol.asyncDispose]: () => connection.close(),
  };
}
