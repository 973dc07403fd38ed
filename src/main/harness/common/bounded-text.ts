// Keeps output of any size within a fixed amount of memory.
import { plural } from '../../../shared/format.ts';

const MAX_ANSWER = 1_000_000;
const MAX_LINE = 32 * 1024 * 1024;

const isLowSurrogate = (text: string, index: number): boolean => (text.charCodeAt(index) & 0xfc00) === 0xdc00;

/** At most the first `length` UTF-16 units, never splitting a surrogate pair. */
export function headOf(text: string, length: number): string {
  return text.slice(0, length > 0 && isLowSurrogate(text, length) ? length - 1 : length);
}

export function tailOf(text: string, length: number): string {
  const start = Math.max(0, text.length - length);
  return text.slice(isLowSurrogate(text, start) ? start + 1 : start);
}

export function* piecesOf(text: string, length: number): Generator<string> {
  for (let rest = text; rest !== ''; ) {
    const piece = headOf(rest, length);
    yield piece;
    rest = rest.slice(piece.length);
  }
}

/** Collects an answer. If it is too long, keeps the start and the end with a note between them. */
export class AnswerBuffer {
  /** The length of everything added, including what was dropped. */
  length = 0;
  #head = '';
  // In pieces, because cutting one long string again and again would copy it each time.
  readonly #tail: string[] = [];
  #tailLength = 0;

  add(text: string): this {
    const first = this.#tailLength === 0 ? headOf(text, MAX_ANSWER / 2 - this.#head.length) : '';
    this.length += text.length;
    this.#head += first;
    if (first.length < text.length) this.#tail.push(text.slice(first.length));
    this.#tailLength += text.length - first.length;
    while (this.#tailLength - (this.#tail[0]?.length ?? 0) > MAX_ANSWER / 2 + 1) {
      this.#tailLength -= this.#tail.shift()?.length ?? 0;
    }
    return this;
  }

  toString(): string {
    if (this.length <= MAX_ANSWER) return this.#head + this.#tail.join('');
    const tail = tailOf(this.#tail.join(''), MAX_ANSWER / 2);
    const omitted = plural(this.length - this.#head.length - tail.length, 'character');
    return `${this.#head}\n[… ${omitted} left out; the transcript has them …]\n${tail}`;
  }
}

export function capAnswer(text: string): string {
  return new AnswerBuffer().add(text).toString();
}

export interface Line {
  text: string;
  /** How much of an overlong line was dropped after `text`. */
  dropped: number;
}

export class LineSplitter {
  #line: Line = { text: '', dropped: 0 };

  /** The lines that this text completes. */
  add(text: string): Line[] {
    const lines: Line[] = [];
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) lines.push(...this.flush());
      const kept = this.#line.dropped > 0 ? '' : headOf(piece, MAX_LINE - this.#line.text.length);
      this.#line.text += kept;
      this.#line.dropped += piece.length - kept.length;
    }
    return lines;
  }

  /** The unfinished last line, unless it is empty. */
  flush(): Line[] {
    const line = this.#line;
    this.#line = { text: '', dropped: 0 };
    return line.text === '' ? [] : [line];
  }
}
