// Temporal hands an attempt to whichever worker is free. This decides when it must go to a certain one, and when none can take it.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool, WorkerInfo } from '../../shared/agents/pools.ts';
import { fromProblem, type Problem } from '../../shared/problem.ts';
import { listNames } from '../../shared/text.ts';
import { patiently, type Waiting } from './patience.ts';
import { VERSION } from './protocol.ts';
import type { Temporal } from './temporal.ts';

const FRESH_MS = 1000;
const SHUNNED_MS = 5 * 60_000;
/** For a worker that was started just before the run. */
const FIRST_WAIT_MS = 5000;
/** In timeouts of the pool. One that had workers may be restarting them. */
const LATER_WAIT = 10;

export interface Wish {
  agent?: string;
  /** The one that has its session. */
  worker?: string;
}

export class Workers {
  readonly #pool: Pool;
  readonly #temporal: () => Promise<Temporal>;
  #latest: { at: number; workers: Promise<WorkerInfo[]> } | undefined;
  #hasHadAny = false;
  /** By agent, the workers that lack its program or its log-in. */
  readonly #unfit = new Map<string | undefined, Set<string>>();

  /** Since when each worker has been in trouble of its own. */
  readonly #shunned = new Map<string, number>();

  constructor(pool: Pool, temporal: () => Promise<Temporal>) {
    this.#pool = pool;
    this.#temporal = temporal;
  }

  /** It has shown that it cannot run this agent. */
  passOver(worker: string, agent: string | undefined): void {
    this.#unfit.set(agent, (this.#unfit.get(agent) ?? new Set()).add(worker));
  }

  /** For a while it gets nothing that another can take. */
  shun(worker: string): void {
    this.#shunned.set(worker, Date.now());
  }

  /** An attempt of this run has come back from a worker. */
  noteWorker(): void {
    this.#hasHadAny = true;
  }

  async hasOtherFor(worker: string, agent: string | undefined): Promise<boolean> {
    return this.#fitOf(await this.#list(), agent).some(({ name }) => name !== worker);
  }

  /** The worker that the attempt is to go to, or undefined for any. Throws if none can take it. */
  async *choose({ agent, worker }: Wish, signal: AbortSignal): AsyncGenerator<Waiting, string | undefined> {
    for (let waitedMs = 0; ; waitedMs += FRESH_MS) {
      const all = yield* patiently(() => this.#list(), signal, { mayRefuse: true });
      const [usable, able] = [all.filter(isUsable), this.#fitOf(all, agent)];
      const sound = able.filter(({ name }) => Date.now() - (this.#shunned.get(name) ?? 0) > SHUNNED_MS);
      const fit = sound.length > 0 ? sound : able;
      this.#hasHadAny ||= usable.length > 0;
      if (fit.some(({ name }) => name === worker)) return worker;
      if (fit.length > 0) return fit.length === usable.length ? undefined : leastBusy(fit);

      const problem = this.#lackOf(all, agent);
      const patienceMs = this.#hasHadAny ? LATER_WAIT * this.#pool.timeout_s * 1000 : FIRST_WAIT_MS;
      if (usable.length > 0 || waitedMs >= patienceMs) {
        // It may have been mended by the time that the task is tried again.
        this.#unfit.delete(agent);
        throw fromProblem(problem);
      }
      yield { type: 'waiting', message: problem.message };
      await sleep(FRESH_MS, undefined, { signal });
    }
  }

  #fitOf(workers: WorkerInfo[], agent: string | undefined): WorkerInfo[] {
    return workers.filter((worker) => isUsable(worker) && !this.#unfit.get(agent)?.has(worker.name));
  }

  #list(): Promise<WorkerInfo[]> {
    if (!this.#latest || performance.now() - this.#latest.at >= FRESH_MS)
      this.#latest = { at: performance.now(), workers: this.#temporal().then((temporal) => temporal.workers()) };
    return this.#latest.workers;
  }

  #lackOf(all: WorkerInfo[], agent: string | undefined): Problem {
    const { name } = this.#pool;
    const usable = all.filter(isUsable).map((worker) => worker.name);
    if (usable.length === 0) return lackOfWorkers(name, all);
    return {
      code: 'agent_missing',
      message: `No worker of the pool "${name}" has the program of the agent "${agent}". Asked: ${listNames(usable)}.`,
      next: 'Install it there, or set its `bin` in the worker’s config.yaml. Then resume the run.',
    };
  }
}

export const isUsable = ({ version, leaving }: WorkerInfo): boolean => version === VERSION && !leaving;

/** For a pool with no usable worker. */
export function lackOfWorkers(pool: string, all: WorkerInfo[]): Problem {
  const others = all.filter(({ version }) => version !== VERSION).map(({ name, version }) => `${name} has ${version}`);
  const elsewhere = 'Then resume the run. `fanfold resume --on local` runs it here instead.';
  return others.length > 0
    ? {
        code: 'worker',
        message: `No worker of the pool "${pool}" has this version of Fanfold, ${VERSION}: ${listNames(others)}.`,
        next: `Install one version on both sides. ${elsewhere}`,
      }
    : {
        code: 'worker',
        message: `No worker serves the pool "${pool}".`,
        next: `Start one with \`fanfold worker ${pool}\`. ${elsewhere}`,
      };
}

/** With some chance in it, or attempts that start together would all go to one. */
function leastBusy(workers: WorkerInfo[]): string | undefined {
  const scored = workers.map(({ name, busy, slots }) => ({ name, room: Math.random() * Math.max(0.1, slots - busy) }));
  return scored.sort((a, b) => b.room - a.room)[0]?.name;
}
