import type { Price } from '../agents/agent.ts';

export interface Spend {
  /** Includes `cached_input_tokens`. */
  input_tokens: number;
  cached_input_tokens: number;
  output_tokens: number;
  usd: number;
  /** Some of the tokens are a guess, because the CLI reported none. */
  estimated?: true;
  /** Some of the tokens have no known cost and count as $0. */
  unpriced?: true;
}

export const NO_SPEND: Spend = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0, usd: 0 };

/** What counts against `max_tokens`. */
export function tokensOf(spend: Spend): number {
  return spend.input_tokens + spend.output_tokens;
}

export function sumSpend(spends: Iterable<Spend>): Spend {
  const total = { ...NO_SPEND };
  for (const spend of spends) {
    total.input_tokens += spend.input_tokens;
    total.cached_input_tokens += spend.cached_input_tokens;
    total.output_tokens += spend.output_tokens;
    total.usd += spend.usd;
    if (spend.estimated) total.estimated = true;
    if (spend.unpriced) total.unpriced = true;
  }
  return { ...total, usd: roundUsd(total.usd) };
}

/** Gives a cost to tokens that came without one. */
export function priced(spend: Spend, price: Price | undefined): Spend {
  if (!spend.unpriced || !price) return spend;
  const { unpriced: _, ...counts } = spend;
  const uncached = spend.input_tokens - spend.cached_input_tokens;
  const perMillion =
    uncached * price.input + spend.cached_input_tokens * price.cached_input + spend.output_tokens * price.output;
  return { ...counts, usd: roundUsd(perMillion / 1e6) };
}

// Keeps 0.1 + 0.2 from reaching a report as 0.30000000000000004.
function roundUsd(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}
