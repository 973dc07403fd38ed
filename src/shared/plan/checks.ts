// How a task checks its own work: the values of `review`, `best_of` and `judge`, and their defaults.
import { z } from 'zod';
import { count, type Field, text, words } from '../yaml/fields.ts';
import type { AgentTask } from './plan.ts';

export const MAX_RETRIES = 20;
export const MAX_REVIEW_ROUNDS = 20;
export const MAX_CANDIDATES = 16;
/** So a patch is sent back once. */
export const DEFAULT_REVIEW_ROUNDS = 2;
export const DEFAULT_REVIEWER = 'reviewer';
/** The judges that are not agents. */
export const PLAIN_JUDGES: readonly string[] = ['me', 'smallest'];

export interface ReviewValue {
  agent?: string;
  rounds?: number;
}

/** `false` reads as no review. */
export const review: Field<ReviewValue | false> = {
  schema: z.union([
    z.boolean().transform((on) => on && {}),
    z.string().transform((typed) => (/^(true|false)$/i.test(typed) ? /^t/i.test(typed) && {} : { agent: typed })),
    z.strictObject({ agent: text.schema.optional(), rounds: count(1, MAX_REVIEW_ROUNDS).schema.optional() }),
  ]),
  expects: `true, an agent’s name, or a map such as { agent: reviewer, rounds: 2 } with 1 to ${MAX_REVIEW_ROUNDS} rounds`,
};

export const candidates: Field<number | string[]> = {
  schema: z.union([
    count(2, MAX_CANDIDATES).schema,
    words.schema.refine(({ length }) => length >= 2 && length <= MAX_CANDIDATES),
  ]),
  expects: `a count from 2 to ${MAX_CANDIDATES}, or a list of that many agents`,
};

interface Written {
  best_of?: number | string[];
  judge?: string;
  review?: ReviewValue | false;
}

/** The agent of each candidate, or the task's one agent. */
export function authorsOf(agent: string, bestOf: Written['best_of']): string[] {
  return Array.isArray(bestOf) ? bestOf : Array(bestOf ?? 1).fill(agent);
}

/** The agent that judges the candidates, if an agent does. */
export function judgeAgentOf({ best_of, judge = DEFAULT_REVIEWER }: Written): string | undefined {
  return best_of === undefined || PLAIN_JUDGES.includes(judge) ? undefined : judge;
}

export function withCheckDefaults(agent: string, written: Written): Pick<AgentTask, 'agent' | keyof Written> {
  const { best_of, judge = DEFAULT_REVIEWER, review } = written;
  const authors = authorsOf(agent, best_of);
  return {
    agent: authors[0] ?? agent,
    ...(review && { review: { rounds: DEFAULT_REVIEW_ROUNDS, ...review } }),
    ...(best_of !== undefined && { best_of: authors, judge }),
  };
}
