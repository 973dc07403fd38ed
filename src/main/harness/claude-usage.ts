import { type Fields, fieldsOf } from '../../shared/json.ts';
import { NO_SPEND, type Spend, sumSpend, tokensOf } from '../../shared/run/spend.ts';
import { countOf } from './event-fields.ts';

/** More than can be under way at once, subagents included. */
const MESSAGES_KEPT = 32;

interface Message {
  usage: Fields;
  complete: boolean;
}

/** Anthropic counts cache reads and writes apart from the input. */
function apiSpend(usage: Fields): Spend {
  const cached = countOf(usage.cache_read_input_tokens);
  return {
    input_tokens: countOf(usage.input_tokens) + countOf(usage.cache_creation_input_tokens) + cached,
    cached_input_tokens: cached,
    output_tokens: countOf(usage.output_tokens),
    usd: 0,
    unpriced: true,
  };
}

function messageSpend({ usage, complete }: Message): Spend[] {
  const spend = apiSpend(usage);
  return tokensOf(spend) > 0 ? [{ ...spend, ...(!complete && { estimated: true }) }] : [];
}

function modelsSpend(byModel: unknown): Spend {
  const spends = Object.values(fieldsOf(byModel)).map((value): Spend => {
    const model = fieldsOf(value);
    const cached = countOf(model.cacheReadInputTokens);
    const usd = countOf(model.costUSD);
    return {
      input_tokens: countOf(model.inputTokens) + countOf(model.cacheCreationInputTokens) + cached,
      cached_input_tokens: cached,
      output_tokens: countOf(model.outputTokens),
      usd,
      ...(usd === 0 && { unpriced: true }),
    };
  });
  return sumSpend(spends.filter((spend) => tokensOf(spend) > 0));
}

/** Adds up one invocation's usage: from each model call as it streams, until a result gives the full figures. */
export class ClaudeUsage {
  #settled = NO_SPEND;
  readonly #messages = new Map<string, Message>();
  /** The streamed messages that have been dropped from `#messages`. */
  #earlier = NO_SPEND;
  /** Asked for after every piece of output, though few of them change it. */
  #total: Spend | undefined;
  readonly #resumed: boolean;

  constructor(resumed: boolean) {
    this.#resumed = resumed;
  }

  /** The output count is a placeholder here, and the same message may be reported several times. */
  begin(id: string, usage: unknown): void {
    this.#total = undefined;
    if (!this.#messages.has(id)) this.#messages.set(id, { usage: fieldsOf(usage), complete: false });
    for (const [oldest, message] of this.#messages) {
      if (this.#messages.size <= MESSAGES_KEPT) break;
      this.#earlier = sumSpend([this.#earlier, ...messageSpend(message)]);
      this.#messages.delete(oldest);
    }
  }

  complete(id: string, usage: unknown): void {
    this.#total = undefined;
    const counts = Object.entries(fieldsOf(usage)).filter(([, count]) => countOf(count) > 0);
    this.#messages.set(id, {
      usage: { ...this.#messages.get(id)?.usage, ...Object.fromEntries(counts) },
      complete: true,
    });
  }

  settle(result: Fields): void {
    this.#total = undefined;
    const reported = this.#reportedBy(result);
    const streamed = this.#streamed();
    // A call that was cut off in mid-answer is paid for, but is in no result.
    const cutOff = streamed.input_tokens > reported.input_tokens;
    const spend = cutOff ? { ...streamed, usd: reported.usd } : reported;
    if (tokensOf(spend) > 0) this.#settled = sumSpend([this.#settled, spend]);
    this.#messages.clear();
    this.#earlier = NO_SPEND;
  }

  total(): Spend {
    this.#total ??= sumSpend([this.#settled, this.#streamed()]);
    return this.#total;
  }

  #streamed(): Spend {
    return sumSpend([this.#earlier, ...[...this.#messages.values()].flatMap(messageSpend)]);
  }

  #reportedBy(result: Fields): Spend {
    if (result.model_usage_since_last_result) return modelsSpend(result.model_usage_since_last_result);
    // Without that field, the figures with a cost may cover the whole session.
    if (this.#resumed || tokensOf(this.#settled) > 0) return apiSpend(fieldsOf(result.usage));
    if (result.modelUsage) return modelsSpend(result.modelUsage);
    const { unpriced: _, ...counts } = apiSpend(fieldsOf(result.usage));
    const usd = countOf(result.total_cost_usd);
    return usd > 0 ? { ...counts, usd } : { ...counts, unpriced: true };
  }
}
