// Carries one child's output from its pipes to the owner, in few pieces and never far ahead of what is taken.
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { StreamName } from './protocol.ts';

/** Output that the owner has not taken yet. Beyond it the child blocks on its pipe. */
const WINDOW_BYTES = 256 * 1024;
/** More than the pipes can hold, so that all is read once the writers are gone. */
const DRAIN_BYTES = 8 * 1024 * 1024;
/** Small pieces wait for the next tick, so that many chatty children wake the owner, and its window, once. */
const TICK_MS = 30;
const LARGE_PIECE_BYTES = 16 * 1024;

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
  readonly #pipes: Readable[] = [];
  #room = WINDOW_BYTES;
  #gathered: { stream: StreamName; pieces: Buffer[]; bytes: number } | undefined;

  constructor(send: (stream: StreamName, data: Buffer) => void) {
    this.#send = send;
  }

  /** Resolves at the end of the pipe. */
  add(stream: StreamName, pipe: Readable): Promise<void> {
    this.#pipes.push(pipe);
    pipe.on('data', (data: Buffer) => {
      this.#gather(stream, data);
      this.#applyBackpressure();
    });
    return finished(pipe, { writable: false });
  }

  taken(bytes: number): void {
    this.#room += bytes;
    this.#applyBackpressure();
  }

  /** The writers are gone, so all that is left is read at once. */
  drain(): void {
    this.taken(DRAIN_BYTES);
  }

  close(): void {
    this.#flush();
    for (const pipe of this.#pipes) pipe.destroy();
  }

  #gather(stream: StreamName, data: Buffer): void {
    this.#room -= data.length;
    if (this.#gathered?.stream !== stream) this.#flush();
    this.#gathered ??= { stream, pieces: [], bytes: 0 };
    this.#gathered.pieces.push(data);
    this.#gathered.bytes += data.length;
    if (this.#gathered.bytes < LARGE_PIECE_BYTES && this.#room > 0) atNextTick(this.#flush);
    else this.#flush();
  }

  readonly #flush = (): void => {
    if (this.#gathered) this.#send(this.#gathered.stream, Buffer.concat(this.#gathered.pieces));
    this.#gathered = undefined;
  };

  #applyBackpressure(): void {
    for (const pipe of this.#pipes) {
      if (this.#room <= 0) pipe.pause();
      else pipe.resume();
    }
  }
}
