// A run's executors: this machine's, and one for each pool that a task has come to need.

import type { Agent, FenceSettings } from '../../shared/agents/agent.ts';
import type { RunSettings } from '../../shared/plan/plan.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { baseOf } from '../../shared/run/model/select.ts';
import type { TaskSpec } from '../../shared/run/model/spec.ts';
import { poolsOf, sharesOf } from '../../shared/run/rules/placement.ts';
import { MAX_CONCURRENCY } from '../../shared/yaml/limits.ts';
import type { AttemptRef, Executor, Repositories } from '../executor/executor.ts';
import { type LocalExecutor, localExecutor } from '../executor/local-executor.ts';
import { remembered } from '../executor/remembered.ts';
import type { Recorder } from '../journal/recorder.ts';
import { requireConsent } from '../pool/consent.ts';
import { credentialsOf } from '../pool/credentials.ts';
import { type PoolClient, type PoolExecutor, poolExecutor } from '../pool/pool-executor.ts';
import { poolNamed } from '../project/agents/pools.ts';
import type { Engine } from '../storage/engine.ts';

export interface Executors extends AsyncDisposable {
  local: LocalExecutor;
  onPool(name: string): Promise<PoolExecutor>;
  /** This machine's if there is no pool. */
  of(pool: string | undefined): Promise<Executor>;
  /** Those that have been opened. */
  all(): Promise<Executor[]>;
}

interface Owner {
  engine: Engine;
  recorder: Recorder;
  repositories: Repositories;
  agents: readonly Agent[];
  commands: FenceSettings;
  signal: AbortSignal;
}

export function openExecutors({ recorder, signal, ...machine }: Owner): Executors {
  const { engine, agents } = machine;
  const local = localExecutor(machine);
  const pools = new Map<string, Promise<PoolExecutor>>();

  function sourceOf({ id }: AttemptRef): ReturnType<PoolClient['sourceOf']> {
    const { run } = recorder;
    const prefix = id.split('-')[1] ?? '';
    // Only a script can have several repositories.
    const leaf = run.bases.size > 1 ? [...run.leaves.values()].find((each) => each.id.startsWith(prefix)) : undefined;
    const top = leaf?.start?.project ?? run.bases.keys().next().value ?? run.info.project;
    return { top, base: baseOf(run, top), copy: run.info.settings.copy };
  }

  const client: PoolClient = { engine, agents, sourceOf, shares: () => sharesOf(recorder.run), signal };
  const onPool = (name: string): Promise<PoolExecutor> =>
    remembered(pools, name, async () => poolExecutor(await poolNamed(engine.home, name), client));
  async function all(): Promise<Executor[]> {
    const opened = await Promise.allSettled(pools.values());
    return [local, ...opened.flatMap((each) => (each.status === 'fulfilled' ? each.value : []))];
  }
  return {
    local,
    onPool,
    of: async (pool) => (pool === undefined ? local : onPool(pool)),
    all,
    async [Symbol.asyncDispose]() {
      await Promise.all((await all()).map((executor) => executor[Symbol.asyncDispose]()));
    },
  };
}

/** Before a run starts or goes on, so that it is refused as a whole and not task by task. */
export async function checkPools(
  home: string,
  { project, settings }: { project: string; settings: RunSettings },
  specs: readonly TaskSpec[],
): Promise<void> {
  for (const name of poolsOf(settings, specs)) {
    const pool = await poolNamed(home, name);
    await credentialsOf(pool);
    requireConsent(home, project, pool);
  }
}

export function checkConcurrency(settings: RunSettings, specs: readonly TaskSpec[]): void {
  if (settings.concurrency <= MAX_CONCURRENCY || poolsOf(settings, specs).length > 0) return;
  throw new FanfoldError('bad_input', {
    message: `A concurrency of ${settings.concurrency} is over one machine's limit of ${MAX_CONCURRENCY}.`,
    next: 'Lower it, or run on a pool with --on.',
  });
}
