import type { AnyMessage } from '@agentclientprotocol/sdk';
import { type Fields, fieldsOf, parseFields, recordsIn, textOf } from '../../../shared/json.ts';
import { NO_SPEND, type Spend } from '../../../shared/spend.ts';
import type { Channel, Failure, Parser, ParserContext, ParserEvent, ProcessEnd, Progress } from '../common/adapter.ts';
import type { AgentCall } from '../common/call.ts';
import { kindOf } from '../common/failure-kinds.ts';
import { agentFailure, apiFailure, emptyTurnFailure, exitFailure, lostSession } from '../common/failures.ts';
import { OPENCODE } from './opencode.ts';
import { openCodeSpend } from './opencode-calls.ts';
import { TurnUpdates } from './updates.ts';
import { AcpUsage } from './usage.ts';

const AUTH_REQUIRED = -32_000;
const UNFINISHED = new Map([
  ['max_tokens', 'its answer reached the model’s output limit.'],
  ['max_turn_requests', 'it reached its limit of model calls for one turn.'],
  ['refusal', 'the model refused to go on.'],
  ['cancelled', 'it cancelled the turn by itself.'],
]);

/** Reads both sides of an ACP conversation, live or from a transcript. */
export class AcpParser implements Parser {
  readonly #call: AgentCall;
  readonly #context: ParserContext;
  #model: string | undefined;
  readonly #usage: AcpUsage;
  readonly #updates: TurnUpdates;
  /** The client's requests that await an answer, by id. */
  readonly #asked = new Map<unknown, Fields>();
  #inbox: ReadableStreamDefaultController<AnyMessage> | undefined;
  #agentInfo: Fields = {};
  #canContinue = false;
  #sessionId: string | undefined;
  /** Until the prompt is sent, updates are the history of a session that is being loaded. */
  #stage: 'opening' | 'prompted' | 'cancelled' | 'failed' | 'empty' | 'answered' = 'opening';
  #failure: Failure | undefined;
  readonly #startedAt = Date.now();
  /** From the agent's own records, which are better than what it reports. */
  #recorded: Spend | undefined;

  constructor(call: AgentCall, context: ParserContext) {
    this.#call = call;
    this.#context = context;
    this.#usage = new AcpUsage(call.session?.spent.usd ?? 0);
    this.#updates = new TurnUpdates(call.agent, context, this.#usage);
  }

  async converse(channel: Channel): Promise<void> {
    // Loaded on demand, because most runs have no ACP agent.
    const { converse } = await import('./client.ts');
    await converse(this.#call, channel, {
      messages: new ReadableStream({
        start: (inbox) => {
          this.#inbox = inbox;
        },
        cancel: () => {
          this.#inbox = undefined;
        },
      }),
      toolOf: (id) => this.#updates.toolOf(id),
      fail: (failure) => {
        if (!channel.stop.aborted || this.#failure) this.#failure = failure;
      },
      ready: () => {
        this.#stage = 'answered';
      },
    });
  }

  async refresh(): Promise<ParserEvent[]> {
    if (this.#agentInfo.name !== OPENCODE || !this.#sessionId) return [];
    const since = this.#context.past?.startedAt ?? this.#startedAt;
    this.#recorded = (await openCodeSpend(this.#context, this.#sessionId, since)) ?? this.#recorded;
    return [];
  }

  parse(line: string): ParserEvent[] {
    const message = parseFields(line);
    const { id, method, sent } = message;
    const params = fieldsOf(message.params);
    if (sent) return this.#sent(fieldsOf(sent));
    if (method === 'session/update') return this.#update(params);
    const request = method === undefined ? this.#asked.get(id) : undefined;
    // Only responses and requests go to the SDK, which would log an error for any other line.
    if (request || (typeof method === 'string' && id !== undefined)) this.#inbox?.enqueue(message as AnyMessage);
    if (method === 'session/request_permission') return this.#updates.tool(fieldsOf(params.toolCall));
    if (!request) return [];
    this.#asked.delete(id);
    if (message.error) return this.#error(request, fieldsOf(message.error));
    return this.#result(request, fieldsOf(message.result));
  }

  progress(): Progress {
    const answered = this.#stage === 'answered';
    const spend = this.#spend();
    const model = this.#call.agent.model ?? this.#model;
    const said = this.#call.dryRun ? textOf(this.#agentInfo.version) : this.#updates.said;
    return {
      get text() {
        return said.toString();
      },
      answered,
      closing: answered,
      // A session that cannot be continued is not reported.
      sessionId: this.#canContinue ? this.#sessionId : undefined,
      spend: this.#recorded ?? (spend && this.#context.price(spend, { model, usd: spend.usd, isTotal: true })),
      failure: this.#failure,
      mustStop: this.#failure !== undefined,
    };
  }

  classifyExit(ending: ProcessEnd): Failure {
    return exitFailure(this.#call.agent, ending);
  }

  #spend(): Spend | undefined {
    // A crash may have come before the prompt's record was written.
    if (this.#stage === 'opening') return this.#context.past && this.#sessionId ? undefined : NO_SPEND;
    if (this.#stage === 'empty' || (this.#stage === 'failed' && !this.#usage.hasCalledModel))
      return this.#usage.total(false) ?? NO_SPEND;
    return this.#usage.total(this.#stage === 'answered');
  }

  #sent({ id, method, params }: Fields): ParserEvent[] {
    const { sessionId, prompt } = fieldsOf(params);
    if (method !== undefined && id !== undefined) this.#asked.set(id, { method, sessionId });
    if (method === 'session/cancel' && this.#stage === 'prompted') this.#stage = 'cancelled';
    if (method === 'session/prompt') {
      this.#stage = 'prompted';
      this.#usage.notePrompt(JSON.stringify(prompt ?? '').length);
    }
    return [];
  }

  #update({ sessionId, update }: Fields): ParserEvent[] {
    const fields = fieldsOf(update);
    // Another id is a subagent's.
    if (this.#sessionId !== undefined && sessionId !== this.#sessionId) return [];
    if (fields.sessionUpdate === 'usage_update') this.#usage.update(fields, this.#stage !== 'opening');
    return this.#stage === 'prompted' || this.#stage === 'cancelled' ? this.#updates.take(fields) : [];
  }

  #result({ method, sessionId }: Fields, result: Fields): ParserEvent[] {
    if (method === 'initialize') {
      const { loadSession, sessionCapabilities } = fieldsOf(result.agentCapabilities);
      this.#agentInfo = fieldsOf(result.agentInfo);
      this.#canContinue = Boolean(loadSession || fieldsOf(sessionCapabilities).resume);
    }
    if (method === 'session/new') this.#sessionId = textOf(result.sessionId) || undefined;
    if (method === 'session/load' || method === 'session/resume') this.#sessionId = textOf(sessionId);
    const options = recordsIn(result.configOptions);
    const option = options.find(({ category, id }) => (category ?? id) === 'model');
    this.#model = textOf(option?.currentValue ?? fieldsOf(result.models).currentModelId) || this.#model;
    if (method !== 'session/prompt') return [];

    this.#usage.recordResult(fieldsOf(result.usage), this.#agentInfo.name === OPENCODE);
    const reason = textOf(result.stopReason);
    // Some agents end a cancelled turn as they end any other, so its text may be half an answer.
    if (this.#stage === 'cancelled') return this.#updates.endBlock();
    if (reason === 'end_turn') {
      const { hasCalledModel, hasReported } = this.#usage;
      const answer = this.#updates.said.toString();
      this.#failure = hasReported ? undefined : emptyTurnFailure(this.#call.agent, answer, hasCalledModel);
      this.#stage = this.#failure ? 'empty' : 'answered';
    } else {
      const words = UNFINISHED.get(reason) ?? `it ended its turn with the reason "${reason}".`;
      this.#failure = agentFailure(this.#call.agent, words, 'agent_error');
    }
    return this.#updates.endBlock();
  }

  #error({ method }: Fields, { code, message, data }: Fields): ParserEvent[] {
    if (this.#stage === 'cancelled') return this.#updates.endBlock();
    const { agent } = this.#call;
    const details = textOf(data) || textOf(fieldsOf(data).details) || textOf(fieldsOf(data).message);
    const words = [textOf(message), details].filter(Boolean).join(': ') || `error ${code}`;
    // The code may be an HTTP status. The message decides first, since -32000 can also mean any server error.
    const said = kindOf(`error ${code} ${words}`, method === 'session/prompt');
    const kind = said === 'agent_error' && code === AUTH_REQUIRED ? 'auth' : said;
    const isLost = kind === 'agent_error' && (method === 'session/load' || method === 'session/resume');
    this.#failure = isLost ? lostSession(agent, words) : apiFailure(agent, words, words, kind);
    if (this.#stage === 'prompted') this.#stage = 'failed';
    return this.#updates.endBlock();
  }
}
