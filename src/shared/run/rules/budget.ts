import type { Budget } from '../../spend.ts';

export function mergeBudget(budget: Budget, over: Budget = {}): Budget {
  return { max_tokens: over.max_tokens ?? budget.max_tokens, max_usd: over.max_usd ?? budget.max_usd };
}

/** Two people may raise a limit at once, and the later must not lower it. */
export function higherOf(now: Budget, wanted: Budget): Budget {
  const higher = (limit?: number, other = 0): number | undefined =>
    limit === undefined ? undefined : Math.max(limit, other);
  return { max_tokens: higher(now.max_tokens, wanted.max_tokens), max_usd: higher(now.max_usd, wanted.max_usd) };
}
