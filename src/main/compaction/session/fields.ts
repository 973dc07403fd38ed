// Texts and times in a host's JSON. Loading a schema library would cost more than the hook's whole run.

import { abbreviate } from '../../../shared/text.ts';

/** The first of the values that is a string with something in it. */
export function firstText(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === 'string' && /\S/.test(value));
}

/** Milliseconds since 1970, from those or from a date in text. */
export function timeOf(value: unknown): number | undefined {
  const time = typeof value === 'string' ? Date.parse(value) : value;
  return typeof time === 'number' && Number.isFinite(time) ? time : undefined;
}

/** Short and on one line, so that it cannot pass for a line of the brief or move a terminal's cursor. */
export function inline(text: string, limit: number): string {
  if (text.length <= limit && /^[!-~]*$/.test(text)) return text;
  const start = text.slice(0, limit * 8).replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ');
  // Copying through bytes repairs a split surrogate pair, and frees the long text that a slice would keep in memory.
  return Buffer.from(abbreviate(start.trim(), limit)).toString();
}
