// Runs that have prompts in place of a plan: those of `do`, the composer and a follow-up.

import { withCommas } from '../format.ts';
import { FanfoldError } from '../problem.ts';
import type { Budget } from '../spend.ts';
import { firstCharacters, oneLine } from '../text.ts';

/** What a run may spend for each prompt and candidate, if nothing sets a limit. */
const TOKENS_PER_PROMPT = 10_000_000;
export const PROMPT_RETRIES = 2;
export const MAX_PROMPT_LENGTH = 200_000;

const LONGEST_NAME = 60;
const LONGEST_ID = 28;
const FILLERS = new Set(['a', 'an', 'the', 'please', 'now', 'also', 'and', 'to', 'of', 'in', 'for', 'on', 'that']);
const VERBS = new Set(
  'add change create delete document fix implement make move refactor remove rename update upgrade use write'.split(
    ' ',
  ),
);

/** How the prompts are to be carried out. What is absent comes from the project's defaults. */
export interface PromptOptions {
  agent?: string;
  /** Empty for none. */
  verify?: string;
  review?: boolean;
  bestOf?: number;
  budget?: Budget;
  concurrency?: number;
  runs_on?: string;
}

/** Whether these prompts are the words of one, typed with no quotes. */
export function looksUnquoted(prompts: string[]): boolean {
  const words = prompts.map((prompt) => prompt.toLowerCase());
  if (words.length < 2 || words.some((word) => /\s/.test(word)) || words.every((word) => word.length === 1))
    return false;
  // In a language with no spaces, a whole prompt looks like a word.
  const isSpaced = words.every((word) => !/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(word));
  return isSpaced && (words.length > 3 || VERBS.has(words[0] ?? '') || words.some((word) => FILLERS.has(word)));
}

export function hasLimit({ max_tokens, max_usd }: Budget = {}): boolean {
  return max_tokens !== undefined || max_usd !== undefined;
}

/** `calls` counts each candidate of each prompt. */
export function promptBudget(set: Budget, calls: number): Budget {
  return hasLimit(set) ? set : { max_tokens: TOKENS_PER_PROMPT * calls };
}

/** `noun` is what the person would call it. */
export function checkPrompt(typed: string, noun: string): string {
  const prompt = typed
    .replace(/^\uFEFF/, '')
    .replaceAll('\r\n', '\n')
    .trim();
  if (prompt === '')
    throw new FanfoldError('bad_input', { message: `The ${noun} is empty.`, next: 'Say what you want done.' });
  if (prompt.length <= MAX_PROMPT_LENGTH) return prompt;
  throw new FanfoldError('bad_input', {
    message: `The ${noun} is over the limit of ${withCommas(MAX_PROMPT_LENGTH)} characters.`,
    next: `Put the details in a file in the repository, and name that in the ${noun}.`,
  });
}

function firstLineOf(prompt: string): string {
  return oneLine(firstCharacters(prompt.split('\n', 1)[0] ?? '', 1000).replace(/[\p{Cc}\p{Cf}]/gu, ' '));
}

export function runNameOf([first = '', ...others]: readonly string[]): string {
  const line = firstLineOf(first);
  const cut = firstCharacters(line, LONGEST_NAME);
  const name = cut === line ? line : `${cut.replace(/ \S{0,20}$/, '')}…`;
  return others.length > 0 ? `${name} (+${others.length} more)` : name;
}

/** Its first words that say something, with a number if `isTaken`. */
export function taskIdOf(prompt: string, isTaken: (id: string) => boolean): string {
  const words =
    firstLineOf(prompt)
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  const [first = 'task', ...rest] = words.filter((word) => !FILLERS.has(word));
  let name = firstCharacters(first, LONGEST_ID);
  for (const word of rest.slice(0, 3)) {
    if (name.length + word.length >= LONGEST_ID) break;
    name += `-${word}`;
  }
  let id = name;
  // A template would take the first two for something else, and the third is the task that mends.
  for (let number = 2; isTaken(id) || ['args', 'item', 'mend'].includes(id); number += 1) id = `${name}-${number}`;
  return id;
}
