import { NO_SPEND, type Spend, sumSpend, tokensOf } from '../../../shared/spend.ts';
import type { Pricer } from '../common/adapter.ts';
import type { SessionRecord } from './session-file.ts';

function spentSince(baseline: Spend, total: Spend): Spend {
  // A total below the baseline cannot include it: this Codex counts each invocation alone.
  if (total.input_tokens < baseline.input_tokens) return total;
  return {
    ...total,
    input_tokens: total.input_tokens - baseline.input_tokens,
    cached_input_tokens: Math.max(0, total.cached_input_tokens - baseline.cached_input_tokens),
    output_tokens: Math.max(0, total.output_tokens - baseline.output_tokens),
  };
}

/** Adds up one invocation's usage: call by call where its files have that, or else from the thread's running total. */
export class CodexUsage {
  readonly #price: Pricer;
  #calls: Spend | undefined;
  #model: string | undefined;
  /** The main thread's totals: before this invocation, and the latest. */
  #baseline: Spend;
  #total: Spend | undefined;
  #isPrinted = false;

  constructor(price: Pricer, baseline: Spend) {
    this.#price = price;
    this.#baseline = baseline;
  }

  /** `isEarlier`: it is from before this invocation. */
  note(note: SessionRecord, isEarlier: boolean): void {
    if ('model' in note) this.#model = note.model;
    if ('call' in note)
      this.#calls = sumSpend([this.#calls ?? NO_SPEND, isEarlier ? NO_SPEND : this.#price(note.call, note.use)]);
    if (!('total' in note)) return;
    if (isEarlier) this.#baseline = note.total;
    else if (!this.#isPrinted) this.#total = note.total;
  }

  printed(total: Spend): void {
    this.#total = total;
    this.#isPrinted = true;
  }

  /** Undefined until some usage has been reported. */
  total(): Spend | undefined {
    if (this.#calls && tokensOf(this.#calls) > 0) return this.#calls;
    // If the file lists each call, its running total lags behind, so growth in it belongs to earlier invocations.
    const own = this.#total && (!this.#calls || this.#isPrinted) ? spentSince(this.#baseline, this.#total) : NO_SPEND;
    if (tokensOf(own) > 0) return this.#price(own, { model: this.#model, isTotal: true });
    return this.#isPrinted ? NO_SPEND : undefined;
  }
}
