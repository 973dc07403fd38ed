import { createReadStream, statSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { LineSplitter } from './bounded-text.ts';

/** A file of lines that a CLI keeps adding to. */
export class FollowedFile {
  readonly #path: string;
  readonly #lines = new LineSplitter();
  readonly #decoder = new StringDecoder();
  #offset = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** The whole lines since the last read. None if the file cannot be read. */
  async *readOn(): AsyncGenerator<string> {
    try {
      if (statSync(this.#path).size <= this.#offset) return;
      for await (const chunk of createReadStream(this.#path, { start: this.#offset })) {
        this.#offset += chunk.length;
        for (const { text } of this.#lines.add(this.#decoder.write(chunk))) yield text;
      }
    } catch {
      // What the CLI prints then has to do.
    }
  }
}
