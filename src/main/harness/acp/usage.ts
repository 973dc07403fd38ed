// ACP agents report tokens and cost in part, or not at all. This counts what is reported and estimates the rest.

import { countOf, type Fields, fieldsOf } from '../../../shared/json.ts';
import { NO_SPEND, type Spend, sumSpend, tokensOf } from '../../../shared/spend.ts';

const CHARACTERS_PER_TOKEN = 4;

/** Agents differ in whether cached and thought tokens are inside the two main counts. The total shows which. */
function reportedTokens(usage: Fields): Spend {
  const [input, output] = [countOf(usage.inputTokens), countOf(usage.outputTokens)];
  const thought = countOf(usage.thoughtTokens);
  const [read, written] = [countOf(usage.cachedReadTokens), countOf(usage.cachedWriteTokens)];
  const beyond = Math.max(0, countOf(usage.totalTokens) - input - output);
  const extraThought = beyond === thought || beyond >= thought + read + written ? thought : 0;
  const allInput = Math.max(input + beyond - extraThought, read + written);
  return { ...NO_SPEND, input_tokens: allInput, cached_input_tokens: read, output_tokens: output + extraThought };
}

export class AcpUsage {
  /** What the session had cost before this call. An agent reports the session's total. */
  #usdBefore: number;
  #usd: number | undefined;
  #reported: Spend | undefined;
  /** Tokens in the context that were never seen here: the agent's own instructions, and earlier turns. */
  #unseen: number | undefined;
  // In characters. Each model call reads all that came before it.
  #length = 0;
  #written = 0;
  #calls = 0;
  #totalRead = 0;
  #beforeLastCall = { length: 0, written: 0 };
  #isBetweenCalls = true;

  constructor(usdBefore: number) {
    this.#usdBefore = usdBefore;
  }

  get hasCalledModel(): boolean {
    return this.#calls > 0;
  }

  get hasReported(): boolean {
    return this.#reported !== undefined;
  }

  notePrompt(characters: number): void {
    this.#length += characters;
  }

  /** A tool has run. What the model writes next comes from a new call. */
  noteToolCall(argumentCharacters: number, resultCharacters: number): void {
    this.#written += argumentCharacters;
    this.#length += argumentCharacters + resultCharacters;
    this.#isBetweenCalls = true;
  }

  noteOutput(characters: number): void {
    if (this.#isBetweenCalls) {
      this.#calls++;
      this.#totalRead += this.#length;
      this.#beforeLastCall = { length: this.#length, written: this.#written };
    }
    this.#isBetweenCalls = false;
    this.#length += characters;
    this.#written += characters;
  }

  /** A `usage_update`. One that comes before the prompt describes earlier turns. */
  update({ used, cost }: Fields, isOfThisTurn: boolean): void {
    const { amount, currency } = fieldsOf(cost);
    if (currency === 'USD' && isOfThisTurn) this.#usd = countOf(amount);
    else if (currency === 'USD') this.#usdBefore = Math.max(this.#usdBefore, countOf(amount));
    if (countOf(used) > 0 && isOfThisTurn) this.#unseen = this.#unseenIn(countOf(used));
  }

  /** The `usage` at the end of the turn. */
  recordResult(usage: Fields, coversLastCallOnly: boolean): void {
    const last = reportedTokens(usage);
    if (tokensOf(last) === 0) return;
    this.#reported = last;
    if (!coversLastCallOnly || this.#calls <= 1) return;
    const { length, written } = this.#beforeLastCall;
    const input = Math.round(
      (this.#calls - 1) * this.#unseenIn(last.input_tokens) + (this.#totalRead - length) / CHARACTERS_PER_TOKEN,
    );
    const earlier: Spend = {
      input_tokens: input,
      cached_input_tokens: Math.round((input * last.cached_input_tokens) / (last.input_tokens || 1)),
      output_tokens: Math.ceil(written / CHARACTERS_PER_TOKEN),
      usd: 0,
      estimated: true,
    };
    this.#reported = sumSpend([earlier, last]);
  }

  /** Undefined until the agent reports usage, or its turn ends and an estimate can be made from its text. */
  total(isOver: boolean): Spend | undefined {
    const usd = this.#ownUsd();
    if (!isOver && !this.#reported && this.#unseen === undefined && usd === 0) return undefined;
    return sumSpend([{ ...(this.#reported ?? this.#estimate()), usd }]);
  }

  #ownUsd(): number {
    const usd = this.#usd ?? 0;
    // A total below the earlier one means that the agent restarted its count with this process.
    return usd < this.#usdBefore - 1e-6 ? usd : Math.max(0, usd - this.#usdBefore);
  }

  #unseenIn(contextTokens: number): number {
    return Math.max(0, contextTokens - this.#beforeLastCall.length / CHARACTERS_PER_TOKEN);
  }

  #estimate(): Spend {
    const read = this.hasCalledModel ? this.#totalRead : this.#length;
    return {
      ...NO_SPEND,
      input_tokens: Math.ceil(Math.max(1, this.#calls) * (this.#unseen ?? 0) + read / CHARACTERS_PER_TOKEN),
      output_tokens: Math.ceil(this.#written / CHARACTERS_PER_TOKEN),
      estimated: true,
    };
  }
}
