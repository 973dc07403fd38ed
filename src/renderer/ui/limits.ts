import type { Problem } from '../../shared/problem.ts';
import type { Budget } from '../../shared/spend.ts';
import { parseCount } from '../../shared/yaml/count.ts';

/** A budget from the texts of its two fields. An empty field sets no limit. */
export function readLimits(tokens: string, usd: string): { budget: Budget; tokensError?: string; usdError?: string } {
  const max_tokens = parseCount(tokens) || undefined;
  const max_usd = (/^\$?\d*\.?\d+$/.test(usd.trim()) && Number(usd.replace('$', ''))) || undefined;
  return {
    budget: { max_tokens, max_usd },
    tokensError: tokens.trim() && !max_tokens ? 'Give a count, such as 600k or 20M.' : undefined,
    usdError: usd.trim() && !max_usd ? 'Give an amount, such as 15 or 2.50.' : undefined,
  };
}

/** For a dialog that has the fields in it, where the usual advice would send the person elsewhere. */
export function askingForMore(problem: Problem): Problem {
  return problem.code === 'budget' ? { ...problem, remedy: undefined, next: 'Enter a higher limit.' } : problem;
}
