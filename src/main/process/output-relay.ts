// Carries one child's output from its pipes to the owner, in few pieces and never far ahead of what is taken.
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { notePassedOutput } from './garbage.ts';
import type { StreamName } from './protocol.ts';

/** Output that the owner has not taken yet. Beyond it the child blocks on its pipe. */
const WINDOW_BYTES = 256 * 1024;
/** More than the pipes can hold, so that all is read once the writers are gone. */
const DRAIN_BYTES = 8 * 1024 * 1024;
/** Small pieces wait for the next tick, so that many chatty children wake the owner, and its window, once. */
const TICK_MS = 30;
const LARGE_PIECE_BYTES = 16 * 1024;

export interface OutputPipe {
  reader: Readable;
  /** What has come that `reader` has not given yet, if it can be had without waiting. */
  readNow?(): Buffer | undefined;
}

const due = new Set<() => void>();
let lastTickAt = 0;

function atNextTick(action: () => void): void {
  if (due.size === 0) setTimeout(tick, Math.max(1, lastTickAt + TICK_MS - performance.now()));
  due.add(action);
}

function tick(): void {
  lastTickAt = performance.now();
  const actions = [...due];
  due.clear();
  for (const action of actions) action();
}

export class OutputRelay {
  readonly #send: (stream: StreamName, data: Buffer) => void;
  readonly #pipes = new Map<StreamName, OutputPipe>();
  #room = WINDOW_BYTES;
  #gathered: { stream: StreamName; pieces: Buffer[]; bytes: number } | undefined;
  /** A steady trickle on stdout is left in the pipe until each tick, because waking for every write costs more. */
  #isTrickling = false;

  constructor(send: (stream: StreamName, data: Buffer) => void) {
    this.#send = send;
  }

  /** Resolves at the end of the pipe. */
  add(stream: StreamName, pipe: OutputPipe): Promise<void> {
    this.#pipes.set(stream, pipe);
    pipe.reader.on('data', (data: Buffer) => {
      // What waits in stdout was printed first.
      if (stream === 'stderr') this.#endTrickle();
      this.#gather(stream, data);
      this.#regulate();
    });
    return finished(pipe.reader, { writable: false });
  }

  taken(bytes: number): void {
    this.#room += bytes;
    this.#regulate();
  }

  /** The writers are gone, so all that is left is read at once. */
  drain(): void {
    this.#endTrickle();
    this.taken(DRAIN_BYTES);
  }

  close(): void {
    this.#flush();
    for (const { reader } of this.#pipes.values()) reader.destroy();
  }

  #gather(stream: StreamName, data: Buffer): void {
    this.#room -= data.length;
    notePassedOutput(data.length);
    if (this.#gathered?.stream !== stream) this.#flush();
    this.#gathered ??= { stream, pieces: [], bytes: 0 };
    this.#gathered.pieces.push(data);
    this.#gathered.bytes += data.length;
    if (this.#gathered.bytes < LARGE_PIECE_BYTES && this.#room > 0) atNextTick(this.#onTick);
    else this.#flush();
  }

  readonly #onTick = (): void => {
    const wasTrickling = this.#isTrickling;
    if (wasTrickling) this.#readWaiting();
    const isSteady = this.#gathered?.stream === 'stdout' && (wasTrickling || this.#gathered.pieces.length > 1);
    this.#isTrickling = isSteady && this.#pipes.get('stdout')?.readNow !== undefined;
    this.#flush();
    if (this.#isTrickling) atNextTick(this.#onTick);
    this.#regulate();
  };

  #readWaiting(): void {
    const data = this.#pipes.get('stdout')?.readNow?.();
    if (data) this.#gather('stdout', data);
  }

  #endTrickle(): void {
    if (this.#isTrickling) this.#readWaiting();
    this.#isTrickling = false;
  }

  #flush(): void {
    if (this.#gathered) this.#send(this.#gathered.stream, Buffer.concat(this.#gathered.pieces));
    this.#gathered = undefined;
  }

  #regulate(): void {
    for (const [stream, { reader }] of this.#pipes) {
      if (this.#room <= 0 || (stream === 'stdout' && this.#isTrickling)) reader.pause();
      else reader.resume();
    }
  }
}
