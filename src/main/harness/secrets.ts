// Masks secret values in what a process prints, before anything stores it.
import { existsSync } from 'node:fs';
import { type Fields, parseFields, textOf } from '../../shared/json.ts';
import { escapeRegExp } from '../../shared/plan/repository-path.ts';
import type { Adapter } from './common/adapter.ts';

const SHORTEST = 8;
const SECRET_NAME = /(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|(?<![A-Z])(AUTH|PAT|PWD|DSN))(?![A-Z])/i;
/** A word or a number. Masking `postgres` or `true` would garble every line that has it. */
const ORDINARY = /^([a-z]{1,11}|[A-Z][a-z]{1,10}|[a-z]+(\.[A-Za-z]+)+|[\d.]{1,15})$/;
const PATH = /^[~.]{0,2}\/[\w .@/-]*$/;
/** A long run of letters and digits. It looks random if it often switches between digits and cases, as names do not. */
const RANDOM = /[A-Za-z\d]{16,}/g;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:([^\s/@]+)@/;

/** Maps each secret value to the name of its variable. */
export type Secrets = ReadonlyMap<string, string>;

function looksRandom(value: string): boolean {
  return (value.match(RANDOM) ?? []).some((run) => (run.match(/\d+|[a-z]+|[A-Z][a-z]*/g) ?? []).length >= 6);
}

/** An inherited variable is a secret if its name says so. One in an agent's `env` also is if its value looks random. */
export function secretsIn(inherited: Record<string, string>, given: readonly Record<string, string>[]): Secrets {
  const secrets = new Map<string, string>();
  for (const [index, variables] of [inherited, ...given].entries()) {
    for (const [name, whole] of Object.entries(variables)) {
      const value = whole.trim();
      const isSecret = SECRET_NAME.test(name) || (index > 0 && looksRandom(value));
      const parts = [
        isSecret ? value : '',
        PASSWORD_IN_URL.exec(value)?.[1] ?? '',
        /^Bearer (.*)/.exec(value)?.[1] ?? '',
      ];
      for (const part of parts) {
        const isPath = PATH.test(part) && (existsSync(part) || !looksRandom(part));
        if (part.length >= SHORTEST && !ORDINARY.test(part) && !isPath) secrets.set(part, name);
      }
    }
  }
  return secrets;
}

/** Masks one stream of text, in which a secret may be split between chunks. */
export class Masker {
  readonly #masks = new Map<string, string>();
  readonly #pattern: RegExp;
  #held = '';

  constructor(secrets: Secrets) {
    const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
    for (const [value, name] of secrets) {
      // A CLI prints events as JSON, and a tool's output inside one may be JSON again.
      for (const form of [value, inJson(value), inJson(inJson(value))])
        this.#masks.set(form, `[${inJson(name)} masked]`);
    }
    const longestFirst = [...this.#masks.keys()].sort((a, b) => b.length - a.length);
    this.#pattern = new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g');
  }

  /** Masks a complete text. */
  mask(text: string): string {
    return this.#masks.size === 0 ? text : text.replace(this.#pattern, (found) => this.#masks.get(found) ?? '');
  }

  /** What is safe to pass on so far. An end that may be the start of a secret waits for the next piece. */
  add(piece: string): string {
    if (this.#masks.size === 0) return piece;
    const text = this.#held + piece;
    let cut = text.length;
    for (const form of this.#masks.keys()) {
      let at = text.indexOf(form.charAt(0), Math.max(0, text.length - form.length + 1));
      while (at !== -1 && at < cut && !form.startsWith(text.slice(at))) at = text.indexOf(form.charAt(0), at + 1);
      if (at !== -1) cut = Math.min(cut, at);
    }
    // A whole secret may end in what looks like the start of another.
    for (const { index, 0: found } of cut < text.length ? text.matchAll(this.#pattern) : []) {
      if (index < cut && index + found.length > cut) cut = index + found.length;
    }
    this.#held = text.slice(cut);
    return this.mask(text.slice(0, cut));
  }

  flush(): string {
    const rest = this.mask(this.#held);
    this.#held = '';
    return rest;
  }
}

/**
 * A CLI streams what the model says as one event for every few characters, so a secret is seldom in one line.
 * This rewrites the events that carry pieces of one text, so that together they hold that text masked.
 */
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
