import { countOf, type Fields, fieldsOf, textOf } from '../../../shared/json.ts';
import { type ModelCost, NO_SPEND, type Spend, sumSpend, tokensOf } from '../../../shared/spend.ts';
import type { Pricer, Use } from '../common/adapter.ts';
import { estimateTokens } from '../common/plain-output.ts';

/** Enough for every message that may still be updated, those of subagents included. */
const MESSAGES_KEPT = 256;
/** In tokens. Each new figure is priced and journaled, which is too much work for every few characters. */
const GUESS_STEP = 250;

interface Message {
  usage: Fields;
  model: string;
  spend: Spend;
  /** How much has streamed of a message that is not complete. */
  characters: number;
}

/** Anthropic counts cache reads and writes apart from the input. */
function tokensIn(input: unknown, written: unknown, read: unknown, output: unknown): Spend {
  return {
    input_tokens: countOf(input) + countOf(written) + countOf(read),
    cached_input_tokens: countOf(read),
    output_tokens: countOf(output),
    usd: 0,
  };
}

function costsIn(byModel: unknown): ModelCost[] {
  return Object.entries(fieldsOf(byModel)).flatMap(([model, value]) => {
    const usage = fieldsOf(value);
    const { inputTokens, cacheCreationInputTokens: written, cacheReadInputTokens, outputTokens, costUSD } = usage;
    const spend = { ...tokensIn(inputTokens, written, cacheReadInputTokens, outputTokens), usd: countOf(costUSD) };
    // The stream names a model without the size of its context.
    return tokensOf(spend) > 0 ? { model: model.replace(/\[.*/, ''), spend, cacheWrites: countOf(written) } : [];
  });
}

/** Adds up one invocation's usage: from each model call as it streams, until a result gives the full figures. */
export class ClaudeUsage {
  /** What its results said that each model cost. */
  readonly costs: ModelCost[] = [];
  readonly #price: Pricer;
  readonly #resumed: boolean;
  #reported = NO_SPEND;
  readonly #messages = new Map<string, Message>();
  /** The streamed messages that have been dropped from `#messages`. */
  #earlier = NO_SPEND;
  /** A guess at the calls that summarised the context, which only a result counts. */
  #compactions = NO_SPEND;
  #model = '';
  /** It is asked for after every piece of output, and few of those change it. */
  #total: Spend | undefined;

  constructor(price: Pricer, resumed: boolean) {
    this.#price = price;
    this.#resumed = resumed;
  }

  /** Records a message, which may be reported several times. Its output count is a placeholder until it is complete. */
  note({ id: rawId, model: named, usage: reported }: Fields, isComplete: boolean): void {
    const [id, known] = [textOf(rawId), this.#messages.get(textOf(rawId))];
    if (known && !isComplete) return;
    this.#total = undefined;
    const counts = Object.entries(fieldsOf(reported)).filter(([, count]) => countOf(count) > 0);
    const [usage, model] = [{ ...known?.usage, ...Object.fromEntries(counts) }, known?.model ?? textOf(named)];
    const spend = this.#priced(usage, { model });
    const isGuess = !isComplete && tokensOf(spend) > 0;
    this.#messages.set(id, { usage, model, spend: isGuess ? { ...spend, estimated: true } : spend, characters: 0 });
    this.#model ||= model;
    for (const [oldest, message] of this.#messages) {
      if (this.#messages.size <= MESSAGES_KEPT) break;
      this.#earlier = sumSpend([this.#earlier, message.spend]);
      this.#messages.delete(oldest);
    }
  }

  /** A reply that is stopped or breaks off never gets its output count, so what has streamed stands in until then. */
  noteText(id: string, characters: number): void {
    const message = this.#messages.get(id);
    if (!message?.spend.estimated) return;
    message.characters += characters;
    const { output_tokens } = estimateTokens(0, message.characters);
    if (output_tokens < message.spend.output_tokens + GUESS_STEP) return;
    this.#total = undefined;
    const { usage, model } = message;
    message.spend = { ...this.#priced({ ...usage, output_tokens }, { model }), estimated: true };
  }

  /** A compaction reads the whole context, usually from the cache. */
  compacted(tokens: number): void {
    this.#total = undefined;
    const read = this.#priced({ cache_read_input_tokens: tokens }, { model: this.#model });
    this.#compactions = sumSpend([this.#compactions, { ...read, estimated: true }]);
  }

  recordResult(result: Fields): void {
    this.#total = undefined;
    const [reported, streamed] = [this.#reportedBy(result), this.#streamed()];
    // A call that was cut off in mid-answer is paid for, but is in no result.
    const beyond = (count: `${string}_tokens` & keyof Spend): number => Math.max(0, streamed[count] - reported[count]);
    const input_tokens = beyond('input_tokens');
    const cutOff: Spend = {
      input_tokens,
      cached_input_tokens: Math.min(input_tokens, beyond('cached_input_tokens')),
      output_tokens: beyond('output_tokens'),
      usd: 0,
      ...(streamed.estimated && { estimated: true }),
    };
    const rest = input_tokens > 0 ? this.#price(cutOff, { model: this.#model, isTotal: true }) : NO_SPEND;
    this.#reported = sumSpend([this.#reported, reported, rest]);
    this.#messages.clear();
    [this.#earlier, this.#compactions] = [NO_SPEND, NO_SPEND];
  }

  total(): Spend {
    this.#total ??= sumSpend([this.#reported, this.#compactions, this.#streamed()]);
    return this.#total;
  }

  #priced(usage: Fields, use: Use): Spend {
    const { input_tokens, cache_creation_input_tokens: written, cache_read_input_tokens, output_tokens } = usage;
    const tokens = tokensIn(input_tokens, written, cache_read_input_tokens, output_tokens);
    return this.#price(tokens, { ...use, cacheWrites: countOf(written) });
  }

  #streamed(): Spend {
    return sumSpend([this.#earlier, ...Array.from(this.#messages.values(), ({ spend }) => spend)]);
  }

  #reportedBy(result: Fields): Spend {
    // Without that field, the figures with a cost may cover the whole session.
    const isFirst = !this.#resumed && tokensOf(this.#reported) === 0;
    const byModel = result.model_usage_since_last_result ?? (isFirst ? result.modelUsage : undefined);
    if (!byModel) {
      const usd = isFirst ? countOf(result.total_cost_usd) : 0;
      return this.#priced(fieldsOf(result.usage), { model: this.#model, usd, isTotal: true });
    }
    const costs = costsIn(byModel);
    this.costs.push(...costs.filter(({ spend }) => spend.usd > 0));
    return sumSpend(costs.map(({ spend, ...use }) => this.#price(spend, { ...use, usd: spend.usd, isTotal: true })));
  }
}
