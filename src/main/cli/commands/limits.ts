import type { Budget } from '../../../shared/spend.ts';
import type { CommonOptions } from '../output/options.ts';

export interface LimitOptions extends CommonOptions {
  maxTokens?: number;
  maxUsd?: number;
}

export function budgetOf({ maxTokens, maxUsd }: LimitOptions): Budget {
  return { max_tokens: maxTokens, max_usd: maxUsd };
}
