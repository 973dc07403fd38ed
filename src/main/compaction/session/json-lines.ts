// JSON lines of any size, in bounded memory.
import { open, stat } from 'node:fs/promises';
import { type Fields, isRecord, parseJson } from '../../../shared/json.ts';

const CHUNK_BYTES = 256 * 1024;
/** In a longer line, strings are cut short. What makes a line long is nearly always one tool's output. */
const LONGEST_WHOLE_LINE = 256 * 1024;
const LONGEST_CUT_STRING = 16 * 1024;
/** A line that is longer even then is cut off, and so reads as malformed. */
const LONGEST_CUT_LINE = 2 * 1024 * 1024;

const [NEWLINE, QUOTE, BACKSLASH, LETTER_U] = [0x0a, 0x22, 0x5c, 0x75];

/** Each chunk is overwritten by the next. */
export async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  // Opening a named pipe would wait for a writer.
  if (!(await stat(file)).isFile()) throw new Error(`${file} is not a regular file`);
  await using handle = await open(file);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (;;) {
    const { bytesRead } = await handle.read(buffer);
    if (bytesRead === 0) return;
    yield buffer.subarray(0, bytesRead);
  }
}

/** The lines that are not empty. Each is valid only until the next is asked for. */
export async function* linesOf(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  const partial = new PartialLine();
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      const line = partial.finish(chunk.subarray(start, end));
      if (line.length > 0) yield line;
      start = end + 1;
    }
    partial.add(chunk.subarray(start));
  }
  const last = partial.finish(Buffer.alloc(0));
  if (last.length > 0) yield last;
}

/** Undefined unless it is a JSON object. */
export function parseObject(text: string): Fields | undefined {
  // Trimming also takes a byte order mark.
  const json = text.trim();
  // Checking the ends first is far cheaper than a parse that throws.
  const value = json.startsWith('{') && json.endsWith('}') && parseJson(json);
  return isRecord(value) ? value : undefined;
}

/** A line that spans chunks. */
class PartialLine {
  readonly #bytes = Buffer.allocUnsafe(LONGEST_CUT_LINE);
  #length = 0;
  /** Present once the line has proved long. `inString` counts the bytes of the open string, or is -1. */
  #cutting: { inString: number; escaped: boolean; hexLeft: number; keeps: boolean } | undefined;

  add(piece: Buffer): void {
    if (!this.#cutting && this.#length + piece.length <= LONGEST_WHOLE_LINE) {
      this.#length += piece.copy(this.#bytes, this.#length);
      return;
    }
    if (!this.#cutting) {
      const soFar = this.#bytes.subarray(0, this.#length);
      this.#length = 0;
      this.#addCut(soFar);
    }
    this.#addCut(piece);
  }

  finish(piece: Buffer): Buffer {
    if (!this.#cutting && this.#length === 0 && piece.length <= LONGEST_WHOLE_LINE) return piece;
    this.add(piece);
    const line = this.#bytes.subarray(0, this.#length);
    this.#length = 0;
    this.#cutting = undefined;
    return line;
  }

  /** Copies JSON text, less the ends of long strings. It never cuts inside an escape. */
  #addCut(piece: Buffer): void {
    const state = this.#cutting ?? { inString: -1, escaped: false, hexLeft: 0, keeps: true };
    let { inString, escaped, hexLeft, keeps } = state;
    const bytes = this.#bytes;
    let length = this.#length;
    for (let index = 0; index < piece.length && length < LONGEST_CUT_LINE; index++) {
      const byte = piece[index] ?? 0;
      if (inString === -1) {
        if (byte === QUOTE) inString = 0;
      } else if (escaped) {
        escaped = false;
        if (byte === LETTER_U) hexLeft = 4;
      } else if (hexLeft > 0) {
        hexLeft--;
      } else if (byte === QUOTE) {
        inString = -1;
        keeps = true;
      } else {
        escaped = byte === BACKSLASH;
        keeps = inString < LONGEST_CUT_STRING;
      }
      if (!keeps) continue;
      bytes[length++] = byte;
      if (inString !== -1) inString++;
    }
    this.#length = length;
    this.#cutting = { inString, escaped, hexLeft, keeps };
  }
}
