// What a worker has on its own machine: a store for each repository, and an executor for each run that it works for.

import { existsSync, mkdirSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { type Agent, programOf } from '../../shared/agents/agent.ts';
import { mergeFence } from '../../shared/agents/fence.ts';
import type { AgentLayer } from '../../shared/agents/layer.ts';
import type { Pool } from '../../shared/agents/pools.ts';
import { type PortableAgent, Repositories } from '../executor/executor.ts';
import { type LocalExecutor, localExecutor } from '../executor/local-executor.ts';
import { remembered } from '../executor/remembered.ts';
import { deleteRunRefs } from '../git/clean-up.ts';
import { namesIn, removeAll, statIfAny } from '../git/disk.ts';
import { type Exchange, openExchange } from '../git/exchange.ts';
import { safeName } from '../git/paths.ts';
import { Git } from '../git/run-git.ts';
import { sourceNotesPath } from '../git/source-notes.ts';
import { ensureStore, hashNameOf, type Store, storeGit } from '../git/store.ts';
import type { Env } from '../harness/common/call.ts';
import { findExecutable, taskEnvironment } from '../process/environment.ts';
import { loadAgents, loadConfig } from '../project/agents/config.ts';
import { runDir } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';

/** A run that has sent nothing for this long is taken to be over. If it is not, it is opened again. */
const IDLE_MS = 5 * 60_000;

export interface Repository {
  /** Its `top` is no checkout. It holds the files that `copy` names, if this machine's user has put any there. */
  store: Store;
  exchange: Exchange;
  id: string;
}

/** One run's part of the workshop. */
export interface Bench extends Disposable {
  executor: LocalExecutor;
  /** The executor finds an agent's program and variables here, by its name. */
  agents: Agent[];
  /** What is masked in all that a task prints. */
  secrets: Env[];
}

export class Workshop {
  readonly engine: Engine;
  readonly #home: string;
  readonly #pool: Pool;
  readonly #names = new Repositories();
  readonly #repositories = new Map<string, Promise<Repository>>();
  readonly #runs = new Map<string, Omit<Bench, typeof Symbol.dispose> & { users: number; usedAt: number }>();
  /** No attempt starts while clones and refs are being cleared away. */
  #clearing: Promise<unknown> = Promise.resolve();

  /** `home` is the data folder with the config. The engine's is this worker's alone, so that an owner can share the machine. */
  constructor(home: string, engine: Engine, pool: Pool) {
    this.#home = home;
    this.engine = engine;
    this.#pool = pool;
  }

  repository(name: string, base: string): Promise<Repository> {
    const top = join(this.#home, 'workers', 'files', safeName(name) + (hashNameOf(base) === 'sha1' ? '' : '.sha256'));
    return remembered(this.#repositories, top, async () => {
      mkdirSync(top, { recursive: true, mode: 0o700 });
      const store = storeOf(this.engine, top);
      // Another worker of this machine may be doing the same.
      await Git.user(top).run(['init', '-q', '--template='], { allow: [1, 128] });
      await ensureStore(store, base);
      return { store, exchange: openExchange(store, this.#pool.exchange), id: this.#names.idOf(top) };
    });
  }

  async bench(runId: string): Promise<Bench> {
    const own = await this.#settings();
    await this.#clearing;
    const run = this.#runs.get(runId) ?? { ...this.#open(own), users: 0, usedAt: 0 };
    this.#runs.set(runId, run);
    run.users += 1;
    return { ...run, [Symbol.dispose]: () => void Object.assign(run, { users: run.users - 1, usedAt: Date.now() }) };
  }

  #open(own: AgentLayer): Omit<Bench, typeof Symbol.dispose> {
    const [agents, secrets]: [Agent[], Env[]] = [[], own.agents.map(({ settings }) => settings.env ?? {})];
    const { exchange } = this.#pool;
    const closed = [this.#home, ...(isAbsolute(exchange) && existsSync(exchange) ? [exchange] : [])];
    const machine = {
      engine: this.engine,
      repositories: this.#names,
      commands: mergeFence([own]),
      hasNoCheckout: true,
    };
    return { executor: localExecutor({ ...machine, agents, secrets, closed }), agents, secrets };
  }

  async #settings(): Promise<AgentLayer> {
    return (await loadConfig(this.#home, undefined)).layers[0] ?? { agents: [] };
  }

  /** The agent with this machine's program, variables and fence. Undefined if the program is not here. */
  async agentHere(sent: PortableAgent, sentBin: string | undefined): Promise<Agent | undefined> {
    const own = await this.#settings();
    const named = own.agents.find(({ name }) => name === sent.name)?.settings;
    const { bin, env = {}, fence, writable } = (named?.harness ?? sent.harness) === sent.harness ? (named ?? {}) : {};
    const rules = mergeFence([own, { fence, writable }]);
    const agent: Agent = {
      ...sent,
      env,
      fence: rules.fence,
      writable: rules.writable,
      fenceWaived: rules.fence === false || undefined,
    };
    const { PATH } = await taskEnvironment(env);
    // The owner's path to a program says little here, beyond its name.
    for (const each of bin ? [bin] : sentBin ? [sentBin, basename(sentBin)] : [undefined]) {
      const program = programOf({ ...agent, bin: each });
      const isInClone = program.includes('{workspace}') || (basename(program) !== program && !isAbsolute(program));
      if (isInClone || (await findExecutable(program, PATH))) return { ...agent, bin: each };
    }
    return undefined;
  }

  /** Those of its own config that it could run, each with its harness. */
  async agentNames(): Promise<string[]> {
    const { agents } = await loadAgents(this.#home, undefined);
    const found = await Promise.all(agents.map((agent) => this.agentHere(agent, agent.bin)));
    return found.flatMap((agent) => (agent ? `${agent.name} (${agent.harness})` : []));
  }

  /** Clears away what idle runs left. `keep` are the attempts whose work is not in the exchange yet. */
  clear(keep: () => { id: string; runId: string }[], idleMs = IDLE_MS): Promise<unknown> {
    const clear = async (): Promise<void> => {
      const idle = [...this.#runs].filter(([, { users, usedAt }]) => users === 0 && Date.now() - usedAt >= idleMs);
      for (const [runId, { executor }] of idle) {
        this.#runs.delete(runId);
        await using _executor = executor;
        await executor.tidy(
          runId,
          keep().map(({ id }) => id),
        );
        await removeAll(runDir(this.engine.home, runId));
      }
      for (const { store } of idle.length > 0 ? await Promise.all(this.#repositories.values()) : []) {
        await this.#forgetRuns(store, keep);
        if (idleMs > 0)
          await storeGit(store).run(['gc', '--auto', '-q'], {
            config: { 'gc.auto': '6700', 'gc.autoDetach': 'false' },
          });
      }
    };
    // A clone or a ref that will not go is only disk space.
    this.#clearing = this.#clearing.then(clear).catch(() => undefined);
    return this.#clearing;
  }

  /** The latest stays, so that the next run fetches only what is new. */
  async #forgetRuns(store: Store, keep: () => { runId: string }[]): Promise<void> {
    const timeOf = (runId: string): number => statIfAny(sourceNotesPath(store, runId))?.mtimeMs ?? 0;
    const runIds = namesIn(join(store.dir, 'sources')).map((name) => basename(name, '.json'));
    for (const runId of runIds.sort((a, b) => timeOf(b) - timeOf(a)).slice(1))
      if (!this.#runs.has(runId) && !keep().some((each) => each.runId === runId)) await deleteRunRefs(store, runId);
  }
}
