import { NO_SPEND, type Spend } from '../../shared/spend.ts';
import type { Finding } from './adapter.ts';
import type { Pricer } from './prices.ts';

export function isFromModel({ kind }: Finding): boolean {
  return kind === 'message' || kind === 'thinking' || kind === 'tool';
}

/** For a call that ended before the model's first word. Its request may have been read, and no more. */
export function promptCharge(promptLength: number, price: Pricer): Spend {
  return price({ ...NO_SPEND, input_tokens: Math.ceil(promptLength / 4), estimated: true });
}
