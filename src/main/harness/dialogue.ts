// Runs a CLI that has a two-way protocol. It gets a chance to exit by itself before it is killed.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Child } from '../process/child.ts';
import type { SpawnRequest } from '../process/protocol.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Channel, Parser } from './common/adapter.ts';
import type { CallPlace } from './common/call.ts';
import { runShortCommand } from './common/short-command.ts';
import type { OutputReader } from './output-reader.ts';

/** Time for a cancelled turn to end and report its usage. */
const CANCEL_MS = 2000;
/** Time for a CLI to save its session and exit once its stdin is closed. */
const EXIT_MS = 1000;

interface DialogueOptions {
  parser: Parser;
  reader: OutputReader;
  child: Child;
  /** As it would be started without the fence. */
  request: SpawnRequest;
  place: CallPlace;
  supervisor: Supervisor;
  stop: AbortSignal;
}

interface Dialogue extends AsyncDisposable {
  /** Call once the process has exited and its output is parsed. Throws what the parser's `converse` threw. */
  finish(): Promise<void>;
}

export function startDialogue({ parser, reader, child, request, place, supervisor, stop }: DialogueOptions): Dialogue {
  const over = new AbortController();
  const { cwd, env } = request;
  const channel: Channel = {
    place,
    argv: [request.file, ...request.args],
    stop,
    closed: once(over.signal, 'abort').then(() => {}),
    send(message) {
      const line = JSON.stringify(message);
      reader.takeSent(line);
      child.write(`${line}\n`);
    },
    note: (parsed) => reader.maskAndNote(parsed),
    runCommand: ([file = '', ...args]) =>
      runShortCommand(supervisor, { file, args, cwd, env }, AbortSignal.any([stop, over.signal])),
  };
  const exchange = parser.converse?.(channel);
  const finished = Promise.allSettled([exchange]);
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });

  async function endProcess(): Promise<void> {
    await Promise.race([finished, once(stop, 'abort').then(() => pause(CANCEL_MS))]);
    // After a stop, kill at once: if the CLI exited first, its running tools could not be found as its descendants.
    if (!stop.aborted) {
      child.endInput();
      await Promise.race([child.exit, pause(EXIT_MS)]);
    }
    await child[Symbol.asyncDispose]();
  }
  void endProcess();

  return {
    async finish() {
      over.abort();
      await exchange;
    },
    async [Symbol.asyncDispose]() {
      over.abort();
      await finished;
    },
  };
}

/** A first start that hangs must not hold up the others for its whole time limit. */
const FIRST_START_MS = 30_000;
const firstStarts = new Map<string, Promise<void>>();

/**
 * Makes later launches of a program wait until its first has disposed the result, once it is up or has exited.
 * Two OpenCodes that start together on a new database both create its tables, and one of them fails.
 */
export async function awaitFirstStart(program: string, signal: AbortSignal): Promise<Disposable | undefined> {
  const first = firstStarts.get(program);
  if (first) {
    await Promise.race([first, sleep(FIRST_START_MS, undefined, { signal, ref: false }).catch(() => {})]);
    return undefined;
  }
  const { promise, resolve } = Promise.withResolvers<void>();
  firstStarts.set(program, promise);
  return { [Symbol.dispose]: resolve };
}
