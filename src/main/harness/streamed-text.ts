// A CLI streams what the model says as one event for every few characters, so a secret is seldom in one line.
import { type Fields, parseFields, textOf } from '../../shared/json.ts';
import type { Adapter } from './common/adapter.ts';
import { Masker, type Secrets } from './secrets.ts';

/** Rewrites the events that carry pieces of one text, so that together they hold that text masked. */
export class StreamedText {
  readonly #masker: Masker;
  readonly #textDeltaOf: NonNullable<Adapter['textDeltaOf']>;
  /** The last such event, which is sent once more to carry what was held back. */
  #last: { event: Fields; holder: Fields; key: string } | undefined;

  constructor(secrets: Secrets, textDeltaOf: NonNullable<Adapter['textDeltaOf']>) {
    this.#masker = new Masker(secrets);
    this.#textDeltaOf = textDeltaOf;
  }

  /** The lines that replace this one. */
  take(line: string): string[] {
    const event = parseFields(line);
    const piece = this.#textDeltaOf(event);
    if (piece === 'between') return [line];
    if (!piece) return [...this.flush(), line];
    const { holder, key } = piece;
    const text = textOf(holder[key]);
    const safe = this.#masker.add(text);
    this.#last = { event, holder, key };
    return [safe === text ? line : this.#lastWith(safe)];
  }

  flush(): string[] {
    const rest = this.#masker.flush();
    return rest ? [this.#lastWith(rest)] : [];
  }

  #lastWith(text: string): string {
    if (this.#last) this.#last.holder[this.#last.key] = text;
    return JSON.stringify(this.#last?.event);
  }
}
