import { ignoringErrors, messageOf } from '../../shared/problem.ts';
import { type Child, openChild } from './child.ts';
import { spawnDetached } from './own-runtime.ts';
import { type Exit, type Report, type SpawnRequest, SUPERVISOR_LOST, type SupervisorRequest } from './protocol.ts';
import { endProcessTree, newProcessTree } from './sweep.ts';

/** Disposing ends every child and waits until they are gone. */
export interface Supervisor extends AsyncDisposable {
  /** Never throws: a child that cannot start has a `failure` in its exit. The signal stops the child. */
  spawn(request: SpawnRequest, signal?: AbortSignal): Child;
  /** Has this run if the present process dies before it disposes the supervisor. */
  spawnIfOrphaned(request: SpawnRequest, timeoutMs: number): void;
}

interface Connection {
  isOpen(): boolean;
  spawn: Supervisor['spawn'];
  spawnIfOrphaned: Supervisor['spawnIfOrphaned'];
  close(): Promise<void>;
  /** Only for one that has no children. */
  kill(): void;
}

function endedChild(exit: Exit): Child {
  const { child, receive } = openChild(0, () => {});
  receive({ id: 0, type: 'ended', exit });
  return child;
}

function lost(message: string, survivors: number[] = []): Exit {
  return { code: null, failure: { code: SUPERVISOR_LOST, message }, stopped: false, survivors };
}

function connect(): Connection {
  // NODE_OPTIONS could open a debugger port or load the user's hooks.
  const { NODE_OPTIONS: _, ...env } = process.env;
  const supervisor = spawnDetached('supervisor', [], env);
  const live = new Map<number, ReturnType<typeof openChild> & { marker: string }>();
  const gone = Promise.withResolvers<string>();
  let nextId = 1;
  let isOpen = true;

  function send(message: SupervisorRequest): void {
    // A failed write means that the supervisor died, which its exit reports.
    if (supervisor.connected) supervisor.send(message, () => {});
  }

  // An idle supervisor does not keep its owner from exiting.
  function updateRef(): void {
    const method = live.size > 0 || !isOpen ? 'ref' : 'unref';
    supervisor[method]();
    supervisor.channel?.[method]();
  }

  function deliver(report: Report): void {
    live.get(report.id)?.receive(report);
    if (report.type !== 'ended') return;
    live.delete(report.id);
    updateRef();
  }

  supervisor.on('message', (reports: Report[]) => reports.forEach(deliver));
  supervisor.on('error', (error) => gone.resolve(error.message));
  supervisor.on('exit', (code, signal) => gone.resolve(signal ?? `exit status ${code}`));
  const swept = gone.promise.then(async (reason) => {
    isOpen = false;
    const sweeps = [...live].map(async ([id, { child, marker }]) => {
      const survivors = await endProcessTree(newProcessTree(marker, child.pid));
      deliver({ id, type: 'ended', exit: lost(`Fanfold's supervisor process ended (${reason}).`, survivors) });
    });
    await Promise.all(sweeps);
  });

  updateRef();
  return {
    isOpen: () => isOpen,
    spawn(request, signal) {
      const id = nextId++;
      const { child, receive } = openChild(id, send);
      live.set(id, { child, receive, marker: request.marker });
      updateRef();
      send({ id, type: 'spawn', request });
      const stop = (): void => send({ id, type: 'stop' });
      signal?.addEventListener('abort', stop);
      void child.exit.then(() => signal?.removeEventListener('abort', stop));
      return child;
    },
    spawnIfOrphaned: (request, timeoutMs) => send({ id: nextId++, type: 'spawn-if-orphaned', request, timeoutMs }),
    async close() {
      await Promise.all([...live.values()].map(({ child }) => child[Symbol.asyncDispose]()));
      isOpen = false;
      updateRef();
      supervisor.kill('SIGKILL');
      await swept;
    },
    kill: () => void supervisor.kill('SIGTERM'),
  };
}

let spare: Connection | undefined;

/** Starts the next supervisor's process ahead of its first child, so that it loads while this process does. */
export function prepareSupervisor(): void {
  // If this fails, the first child tries again, and reports it.
  spare ??= ignoringErrors(connect);
  // An unused one would exit by itself, but only after it has finished loading.
  process.once('exit', () => spare?.kill());
}

function takeConnection(): Connection {
  const prepared = spare;
  spare = undefined;
  return prepared?.isOpen() ? prepared : connect();
}

/** Its process starts with the first child, and again with the next one if it dies. */
export function startSupervisor(): Supervisor {
  let connection: Connection | undefined;
  let disposed = false;
  return {
    spawn(request, signal) {
      if (disposed || signal?.aborted) return endedChild({ code: null, stopped: true, survivors: [] });
      try {
        if (!connection?.isOpen()) connection = takeConnection();
      } catch (error) {
        return endedChild(lost(`Fanfold's supervisor process could not start: ${messageOf(error)}`));
      }
      return connection.spawn(request, signal);
    },
    spawnIfOrphaned(request, timeoutMs) {
      if (!connection?.isOpen()) connection = ignoringErrors(connect);
      connection?.spawnIfOrphaned(request, timeoutMs);
    },
    async [Symbol.asyncDispose]() {
      disposed = true;
      await connection?.close();
    },
  };
}
