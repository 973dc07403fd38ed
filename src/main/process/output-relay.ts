// Carries one child's output from its pipes to the owner, in few pieces and never far ahead of what is taken.
// Sizes are in characters.
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { StreamName } from './protocol.ts';

/** Output that the owner has not taken yet. Beyond it the child blocks on its pipe. */
const WINDOW = 256 * 1024;
/** More than the pipes can hold, so that all is read once the writers are gone. */
const DRAIN_WINDOW = 8 * 1024 * 1024;
/** Small pieces wait for the next tick, so that many chatty children wake the owner, and its window, once. */
const TICK_MS = 12;
const LARGE_PIECE = 16 * 1024;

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
  readonly #send: (stream: StreamName, text: string) => void;
  readonly #pipes: Readable[] = [];
  #room = WINDOW;
  #gathered: { stream: StreamName; text: string } | undefined;

  constructor(send: (stream: StreamName, text: string) => void) {
    this.#send = send;
  }

  /** Resolves at the end of the pipe. */
  add(stream: StreamName, pipe: Readable): Promise<void> {
    this.#pipes.push(pipe);
    // As text, because V8 collects garbage when strings fill its heap, but lets far more pile up in buffers.
    pipe.setEncoding('utf8').on('data', (text: string) => {
      this.#gather(stream, text);
      this.#applyBackpressure();
    });
    return finished(pipe, { writable: false });
  }

  taken(length: number): void {
    this.#room += length;
    this.#applyBackpressure();
  }

  /** The writers are gone, so all that is left is read at once. */
  drain(): void {
    this.taken(DRAIN_WINDOW);
  }

  close(): void {
    this.#flush();
    for (const pipe of this.#pipes) pipe.destroy();
  }

  #gather(stream: StreamName, text: string): void {
    this.#room -= text.length;
    if (this.#gathered?.stream !== stream) this.#flush();
    this.#gathered ??= { stream, text: '' };
    this.#gathered.text += text;
    if (this.#gathered.text.length < LARGE_PIECE && this.#room > 0) atNextTick(this.#flush);
    else this.#flush();
  }

  readonly #flush = (): void => {
    if (this.#gathered) this.#send(this.#gathered.stream, this.#gathered.text);
    this.#gathered = undefined;
  };

  #applyBackpressure(): void {
    for (const pipe of this.#pipes) {
      if (this.#room <= 0) pipe.pause();
      else pipe.resume();
    }
  }
}
