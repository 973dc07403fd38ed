// A supervised child, as its owner sees it.
import type { Exit, Report, StreamName, SupervisorRequest } from './protocol.ts';

/** Read output is acknowledged in batches of this size, far below the amount at which the supervisor blocks a child. */
const ACKNOWLEDGE_LENGTH = 32 * 1024;
/** A much longer string goes to V8's large-object space, where it is freed late. */
const LONGEST_JOINED = 32 * 1024;

export interface Output {
  stream: StreamName;
  /** Never ends in the middle of a character. */
  text: string;
}

/** Iterating gives its output. Disposing stops it and waits until it is gone. */
export interface Child extends AsyncIterable<Output>, AsyncDisposable {
  /** Absent until it has started. */
  pid?: number;
  /** It has exited with 0, and `exit` still waits for what it started. */
  hasSucceeded: boolean;
  /**
   * The output since the last read: `[]` if none came within `timeoutMs`, `undefined` after the end.
   * A child whose output is not read blocks.
   */
  read(timeoutMs?: number): Promise<Output[] | undefined>;
  /** Needs `keepStdinOpen`. */
  write(text: string): void;
  endInput(): void;
  /** Resolves once the child and all that it started are gone. Never rejects. */
  exit: Promise<Exit>;
}

export function openChild(
  id: number,
  send: (message: SupervisorRequest) => void,
): { child: Child; receive: (report: Report) => void } {
  const exit = Promise.withResolvers<Exit>();
  let queue: Output[] = [];
  let unacknowledged = 0;
  let ended = false;
  let wake = (): void => {};

  function enqueue(stream: StreamName, text: string): void {
    const last = queue.at(-1);
    if (last?.stream === stream && last.text.length < LONGEST_JOINED) last.text += text;
    else if (text) queue.push({ stream, text });
  }

  function receive(report: Report): void {
    if (report.type === 'started') {
      child.pid = report.pid;
      return;
    }
    if (report.type === 'succeeded') {
      child.hasSucceeded = true;
    } else if (report.type === 'output') {
      unacknowledged += report.text.length;
      enqueue(report.stream, report.text);
    } else {
      ended = true;
      exit.resolve(report.exit);
    }
    wake();
  }

  async function read(timeoutMs?: number): Promise<Output[] | undefined> {
    if (queue.length === 0 && !ended) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = timeoutMs === undefined ? undefined : setTimeout(resolve, timeoutMs);
      wake = resolve;
      await promise;
      clearTimeout(timer);
    }
    if (queue.length === 0 && ended) return undefined;
    if (unacknowledged >= ACKNOWLEDGE_LENGTH && !ended) {
      send({ id, type: 'taken', length: unacknowledged });
      unacknowledged = 0;
    }
    const taken = queue;
    queue = [];
    return taken;
  }

  const child: Child = {
    hasSucceeded: false,
    read,
    write: (text) => send({ id, type: 'write', text }),
    endInput: () => send({ id, type: 'end-input' }),
    exit: exit.promise,
    async *[Symbol.asyncIterator]() {
      for (let batch = await read(); batch; batch = await read()) yield* batch;
    },
    async [Symbol.asyncDispose]() {
      if (!ended) send({ id, type: 'stop' });
      await exit.promise;
    },
  };
  return { child, receive };
}
