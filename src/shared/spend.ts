export interface Spend {
  /** Includes `cached_input_tokens`. */
  input_tokens: number;
  cached_input_tokens: number;
  output_tokens: number;
  usd: number;
  /** Some of the tokens are a guess, because the CLI reported none. */
  estimated?: true;
  /** Some of the dollars are a guess, because the model's price is not known. */
  usd_estimated?: true;
  /** Some of the tokens have no known cost and count as $0. */
  unpriced?: true;
}

/** What a CLI said that some calls of one model cost. */
export interface ModelCost {
  model: string;
  spend: Spend;
  cacheWrites: number;
}

/** Whose account an agent's calls go to. */
export interface Payer {
  /** Such as "your Claude subscription". */
  name: string;
  /** Then nobody is billed the dollars, which are what the API would have cost. */
  isSubscription?: true;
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
    if (spend.usd_estimated) total.usd_estimated = true;
    if (spend.unpriced) total.unpriced = true;
  }
  return { ...total, usd: roundUsd(total.usd) };
}

export function spendBeyond(spend: Spend, counted: Spend): Spend {
  const more = (key: `${string}_tokens` & keyof Spend): number => Math.max(0, spend[key] - counted[key]);
  return {
    ...spend,
    input_tokens: more('input_tokens'),
    cached_input_tokens: more('cached_input_tokens'),
    output_tokens: more('output_tokens'),
    usd: roundUsd(Math.max(0, spend.usd - counted.usd)),
  };
}

/** The tokens at an agent's own price. */
export function priced(spend: Spend, price: Price | undefined): Spend {
  if (!price) return tokensOf(spend) > 0 ? { ...spend, unpriced: true } : spend;
  const { unpriced: _, usd_estimated: _guess, ...counts } = spend;
  const uncached = spend.input_tokens - spend.cached_input_tokens;
  const perMillion =
    uncached * price.input + spend.cached_input_tokens * price.cached_input + spend.output_tokens * price.output;
  return { ...counts, usd: roundUsd(perMillion / 1e6) };
}

// Keeps 0.1 + 0.2 from reaching a report as 0.30000000000000004.
export function roundUsd(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}

export interface Budget {
  max_tokens?: number;
  max_usd?: number;
}

/** Dollars per million tokens. */
export interface Price {
  input: number;
  cached_input: number;
  output: number;
}

/** `over` replaces the limits that it names. */
export function mergeBudget(budget: Budget, over: Budget = {}): Budget {
  return { max_tokens: over.max_tokens ?? budget.max_tokens, max_usd: over.max_usd ?? budget.max_usd };
}
