// The life of a process that is talked to: it is asked to end before it is made to.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Child } from '../process/child.ts';
import type { SpawnRequest } from '../process/protocol.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Channel, Parser } from './adapter.ts';
import type { CallPlace } from './call.ts';
import type { OutputReader } from './output-reader.ts';
import { runShortCommand } from './short-command.ts';

/** For a cancelled turn to end and report its usage. */
const CANCEL_MS = 2000;
/** For a CLI to save its session and exit once its stdin is closed. */
const EXIT_MS = 1000;

interface Parties {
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
  /** For when the process is gone and its output parsed. Throws what the parser's `converse` threw. */
  hangUp(): Promise<void>;
}

export function startDialogue({ parser, reader, child, request, place, supervisor, stop }: Parties): Dialogue {
  const over = new AbortController();
  const { cwd, env } = request;
  const channel: Channel = {
    place,
    argv: [request.file, ...request.args],
    stop,
    gone: once(over.signal, 'abort').then(() => {}),
    send(message) {
      const line = JSON.stringify(message);
      reader.takeSent(line);
      child.write(`${line}\n`);
    },
    note: (finding) => reader.noteAside(finding),
    runAside: ([file = '', ...args]) =>
      runShortCommand(supervisor, { file, args, cwd, env }, AbortSignal.any([stop, over.signal])),
  };
  const talk = parser.converse?.(channel);
  const settled = Promise.allSettled([talk]);
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });

  async function endProcess(): Promise<void> {
    await Promise.race([settled, once(stop, 'abort').then(() => pause(CANCEL_MS))]);
    // A stop kills at once: an exit would cut the ancestry by which the tools of an unfinished turn are found.
    if (!stop.aborted) {
      child.endInput();
      await Promise.race([child.exit, pause(EXIT_MS)]);
    }
    await child[Symbol.asyncDispose]();
  }
  void endProcess();

  return {
    async hangUp() {
      over.abort();
      await talk;
    },
    async [Symbol.asyncDispose]() {
      over.abort();
      await settled;
    },
  };
}
