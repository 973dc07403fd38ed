// A real Temporal server, an exchange, and workers that have a home and a data folder each and cannot read the owner's.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { launcher } from './launcher.ts';
import { writeFiles } from './repo.ts';

/** Where the optional package is installed for the tests. */
const WORKER_PACKAGES = fileURLToPath(new URL('../temporal/node_modules', import.meta.url));

/** The owner's side: a lab, or the like. */
interface Owner {
  repo: string;
  home: string;
  env: { HOME: string };
  path(...parts: string[]): string;
}

interface WorkerOptions {
  slots?: number;
  /** Replace the owner's, for this worker's config. */
  agents?: object;
  pool?: object;
  env?: object;
  /** Another copy of Fanfold. */
  entry?: string;
}

async function listen(server: Server, port = 0): Promise<number> {
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return (server.address() as any).port;
}

/** Below the range that the system hands out, so that no other test takes it while the server restarts. */
async function freePort(): Promise<number> {
  for (;;) {
    const server = createServer();
    const port = await listen(server, 12_000 + Math.floor(Math.random() * 18_000)).catch(() => undefined);
    server.close();
    if (port) return port;
  }
}

async function until(isSo: () => boolean, child: ChildProcess, said: () => string): Promise<void> {
  while (!isSo()) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`It ended early: ${said()}`);
    await sleep(25);
  }
}

/** Passes connections on. Once cut it swallows all that is sent, as a dead link does. */
export async function openLink(to: number, server: Server = createServer(), event = 'connection') {
  const sockets = new Set<Socket>();
  let isCut = false;
  server.on(event, (near: Socket) => {
    const far = connect(to, '127.0.0.1');
    for (const [from, onto] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from.setNoDelay());
      from.on('data', (bytes) => isCut || onto.write(bytes));
      from.on('error', () => {}).on('close', () => isCut || onto.destroy());
    }
  });
  const dropAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: await listen(server),
    cut() {
      isCut = true;
    },
    mend() {
      isCut = false;
      dropAll();
    },
    [Symbol.dispose]() {
      server.close();
      dropAll();
    },
  };
}

export async function openFarm(owner: Owner, settings: { timeout_s?: number } = {}) {
  const [port, exchange] = [await freePort(), owner.path('farm', 'exchange.git')];
  mkdirSync(exchange, { recursive: true });
  execFileSync('git', ['init', '-q', '--bare', exchange]);
  const children = new Map<ChildProcess, Promise<unknown>>();

  function start(file: string, args: string[], env: object) {
    // It ends with this process, also after a test has timed out.
    const child = spawn('setpriv', ['--pdeathsig', 'KILL', file, ...args], {
      env: { PATH: '/usr/bin:/bin', ...env },
      cwd: '/',
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    let said = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (chunk) => {
        said += chunk;
      });
    const ended = once(child, 'close').then(([code]) => code);
    children.set(child, ended);
    return { child, ended, said: () => said };
  }

  async function startServer() {
    const args = [
      'server',
      'start-dev',
      '--headless',
      '--ip',
      '127.0.0.1',
      '--port',
      String(port),
      '--sqlite-pragma',
      'journal_mode=WAL',
      '--sqlite-pragma',
      'synchronous=NORMAL',
    ];
    const file = join(process.env.FANFOLD_TEST_TOOLS!, 'temporal');
    const started = start(file, [...args, '--db-filename', owner.path('farm', 'temporal.db')], {
      HOME: owner.path('farm'),
    });
    await until(() => started.said().includes('Server:'), started.child, started.said);
    return started;
  }
  let server = await startServer();
  const pool = { address: `127.0.0.1:${port}`, exchange, ...settings };

  function startWorker(name: string, { slots = 2, agents, pool: own, env, entry = launcher }: WorkerOptions = {}) {
    const inside = (folder: string) => owner.path('farm', name, folder);
    const [home, data, temp] = [inside('user'), inside('data'), inside('tmp')];
    for (const folder of [join(home, '.codex'), temp]) mkdirSync(folder, { recursive: true });
    const codex = join(owner.env.HOME, '.codex', 'config.toml');
    if (existsSync(codex)) cpSync(codex, join(home, '.codex', 'config.toml'));
    const absent = { bin: owner.path('absent') };
    const config = {
      pools: { farm: { ...pool, ...own } },
      agents: { coder: absent, reviewer: absent, planner: absent, ...agents },
    };
    writeFiles(data, { 'config.yaml': JSON.stringify(config) });

    // Root only to mount. A Codex that took itself for root would make root's folder in /tmp, and lock the real one out.
    const asUser = `unshare --map-user=${process.getuid!()} --map-group=${process.getgid!()}`;
    const hide = `for dir in "$1" "$2" "$3"; do mount -t tmpfs none "$dir"; done; shift 3; exec ${asUser} "$@"`;
    const command = [process.execPath, entry, 'worker', 'farm', '--slots', String(slots), '--name', name];
    const started = start(
      'unshare',
      ['-Urm', 'sh', '-ec', hide, 'sh', owner.repo, owner.home, owner.env.HOME, ...command],
      {
        ...owner.env,
        HOME: home,
        TMPDIR: temp,
        CLAUDE_CODE_TMPDIR: temp,
        FANFOLD_HOME: data,
        NODE_PATH: WORKER_PACKAGES,
        ELECTRON_RUN_AS_NODE: '1',
        WORKER: name,
        ...env,
      },
    );
    return {
      ...started,
      name,
      home,
      data,
      /** As a terminal sends it: to the whole group. */
      ctrlC: () => process.kill(-started.child.pid!, 'SIGINT'),
      async kill() {
        const [own] = readFileSync(`/proc/${started.child.pid}/task/${started.child.pid}/children`, 'utf8').split(' ');
        process.kill(Number(own), 'SIGKILL');
        await started.ended;
      },
    };
  }

  const git = (...args: string[]) =>
    execFileSync('git', ['--git-dir', exchange, ...args], { maxBuffer: 2 ** 28 }).toString('latin1');
  return {
    pool,
    port,
    git,
    startWorker,
    /** Resolves once it serves. */
    async worker(name: string, options?: WorkerOptions) {
      const worker = startWorker(name, options);
      await until(() => worker.said().includes('serves the pool'), worker.child, worker.said);
      return worker;
    },
    refs: () => git('for-each-ref', '--format=%(refname)').split('\n').filter(Boolean),
    /** Every object that was ever pushed, and all of Temporal's database. */
    stored: () => ({
      exchange: git('cat-file', '--batch-all-objects', '--batch'),
      temporal: readdirSync(owner.path('farm'))
        .filter((name) => name.startsWith('temporal.db'))
        .map((name) => readFileSync(owner.path('farm', name), 'latin1'))
        .join(''),
    }),
    async stopServer() {
      server.child.kill('SIGKILL');
      await server.ended;
    },
    async startServer() {
      server = await startServer();
    },
    hideExchange: () => renameSync(exchange, `${exchange}.away`),
    showExchange: () => renameSync(`${exchange}.away`, exchange),
    async [Symbol.asyncDispose]() {
      for (const child of children.keys()) child.kill('SIGKILL');
      await Promise.all(children.values());
    },
  };
}
