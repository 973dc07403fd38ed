import { createReadStream, statSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { LineSplitter } from './bounded-text.ts';

/** Reads the lines that a CLI appends to a file, like `tail -f`. */
export class FollowedFile {
  readonly #path: string;
  readonly #lines = new LineSplitter();
  readonly #decoder = new StringDecoder();
  #offset = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** The whole lines since the last read. None if the file cannot be read. */
  async *readNew(): AsyncGenerator<string> {
    try {
      if (statSync(this.#path).size <= this.#offset) return;
      for await (const chunk of createReadStream(this.#path, { start: this.#offset })) {
        this.#offset += chunk.length;
        for (const { text } of this.#lines.add(this.#decoder.write(chunk))) yield text;
      }
    } catch {
      // The parser then relies on the CLI's stdout alone.
    }
  }
}
