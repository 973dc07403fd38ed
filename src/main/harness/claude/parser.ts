import { formatDuration } from '../../../shared/format.ts';
import { countOf, type Fields, fieldsOf, listOf, parseFields, recordsIn, textOf } from '../../../shared/json.ts';
import { type Payer, tokensOf } from '../../../shared/spend.ts';
import type { Failure, Parser, ParserContext, ParserEvent, ProcessEnd, Progress } from '../common/adapter.ts';
import { AnswerBuffer, capAnswer, headOf } from '../common/bounded-text.ts';
import type { AgentCall } from '../common/call.ts';
import { contentText } from '../common/entries.ts';
import { kindOf } from '../common/failure-kinds.ts';
import { apiFailure, emptyTurnFailure, exitFailure, lostSession } from '../common/failures.ts';
import { claudePayer } from './login.ts';
import { ClaudeSubagents } from './subagents.ts';
import { describeDenial, type Reason, toolEntry, toolTitle } from './tools.ts';
import { ClaudeUsage } from './usage.ts';

const UNKNOWN_SESSION = /No conversation found|does not match any session/;

/** Reads `claude -p --output-format stream-json`. */
export class ClaudeParser implements Parser {
  readonly #call: AgentCall;
  readonly #context: ParserContext;
  readonly #expectsStructure: boolean;
  readonly #usage: ClaudeUsage;
  readonly #subagents: ClaudeSubagents;
  readonly #startedAt = Date.now();
  /** Why each tool call was denied, by its id. */
  readonly #reasons = new Map<unknown, Reason>();
  #sessionId: string | undefined;
  #said = new AnswerBuffer();
  /** The parts of an answer that the output limit cut off, and that the next message goes on from. */
  #continued = '';
  #hasModelSpoken = false;
  #hasResult = false;
  #payer: Payer | undefined;
  #answer: string | undefined;
  #structured: string | undefined;
  #failure: Failure | undefined;
  #closing = false;
  /** A request may be under way whose usage nothing has reported. */
  #unaccounted: boolean;
  #limitLiftsAt: number | undefined;
  /** The message that is streaming, and how many text blocks it has begun and finished. */
  #message = { id: '', begun: 0, finished: 0, hasStructuredOutput: false };

  constructor(call: AgentCall, context: ParserContext, expectsStructure: boolean) {
    this.#call = call;
    this.#context = context;
    this.#expectsStructure = expectsStructure;
    this.#usage = new ClaudeUsage(context.price, call.session !== undefined);
    this.#subagents = new ClaudeSubagents(context.stateFolder);
    this.#unaccounted = context.past !== undefined;
  }

  async refresh(): Promise<ParserEvent[]> {
    // The `result` event already includes the subagents' usage.
    if (!this.#sessionId || this.#hasResult) return [];
    const since = this.#context.past?.startedAt ?? this.#startedAt;
    for await (const { at, message } of this.#subagents.readNew(this.#sessionId)) {
      if (at >= since) this.#usage.note(message, Boolean(message.stop_reason));
    }
    return [];
  }

  parse(line: string): ParserEvent[] {
    const event = parseFields(line);
    this.#sessionId ??= textOf(event.session_id) || undefined;
    switch (event.type) {
      case 'system':
        return this.#system(event);
      case 'stream_event':
        return event.parent_tool_use_id ? [] : this.#stream(fieldsOf(event.event));
      case 'assistant':
        return event.is_api_error_message ? [] : this.#assistant(fieldsOf(event.message), !event.parent_tool_use_id);
      case 'user':
        return toolResults(fieldsOf(event.message));
      case 'rate_limit_event': {
        const { status, resetsAt } = fieldsOf(event.rate_limit_info);
        this.#limitLiftsAt = (status === 'rejected' && countOf(resetsAt) * 1000) || undefined;
        return [];
      }
      case 'result':
        return this.#result(event);
      default:
        return [];
    }
  }

  progress(): Progress {
    const spend = this.#usage.total();
    return {
      text: this.#answer ?? this.#said.toString(),
      answered: this.#answer !== undefined,
      closing: this.#closing || this.#answer !== undefined,
      sessionId: this.#sessionId,
      spend: this.#unaccounted && tokensOf(spend) === 0 ? undefined : spend,
      costs: this.#usage.costs,
      payer: this.#payer,
      failure: this.#failure,
    };
  }

  classifyExit(ending: ProcessEnd): Failure {
    const { agent } = this.#call;
    if (UNKNOWN_SESSION.test(ending.tail)) return lostSession(agent, ending.tail);
    return exitFailure(agent, ending);
  }

  #system(event: Fields): ParserEvent[] {
    if (event.subtype === 'init') {
      this.#unaccounted = true;
      if (event.apiKeySource) this.#payer = claudePayer(textOf(event.apiKeySource), this.#context.env);
    }
    if (event.subtype === 'task_started' && event.subagent_type) this.#subagents.started(textOf(event.task_id));
    if (event.subtype === 'permission_denied') {
      this.#reasons.set(event.tool_use_id, { type: textOf(event.decision_reason_type), text: textOf(event.message) });
    }
    if (event.subtype === 'compact_boundary') {
      this.#usage.compacted(countOf(fieldsOf(event.compact_metadata).pre_tokens));
      return [{ kind: 'notice', level: 'info', text: 'Context compacted.' }];
    }
    if (event.subtype !== 'api_retry') return [];
    const ms = countOf(event.retry_delay_ms);
    const status = countOf(event.error_status);
    const text = `The request failed (${status || textOf(event.error)}). Trying again in ${formatDuration(ms)}.`;
    const notice: ParserEvent = { kind: 'notice', level: 'warning', text };
    if (status > 0) this.#unaccounted = false;
    return status === 429 || status >= 500 ? [notice, { kind: 'wait', ms }] : [notice];
  }

  #enter(id: string): void {
    if (id === this.#message.id) return;
    // A message after a finished answer, as when a hook asks for more, replaces that answer.
    if (this.#closing) this.#continued = '';
    this.#message = { id, begun: 0, finished: 0, hasStructuredOutput: false };
  }

  #stream(event: Fields): ParserEvent[] {
    const delta = fieldsOf(event.delta);
    this.#usage.noteText(this.#message.id, textOf(delta.text ?? delta.thinking ?? delta.partial_json).length);
    if (event.type === 'message_start') {
      this.#enter(textOf(fieldsOf(event.message).id));
      this.#usage.note(fieldsOf(event.message), false);
      this.#closing = false;
    } else if (event.type === 'message_delta') {
      this.#usage.note({ id: this.#message.id, usage: event.usage }, true);
      const own = this.#message.begun > 0 ? this.#said.toString() : '';
      if (delta.stop_reason === 'max_tokens') this.#continued = capAnswer(this.#continued + own);
      else if (delta.stop_reason !== 'end_turn') this.#continued = '';
      this.#closing = delta.stop_reason === 'end_turn' || this.#message.hasStructuredOutput;
    } else if (event.type === 'content_block_start') {
      const { type, name } = fieldsOf(event.content_block);
      if (name === 'StructuredOutput') this.#message.hasStructuredOutput = true;
      if (type !== 'text') return [];
      this.#message.begun++;
      this.#said = new AnswerBuffer();
    } else if (delta.type === 'text_delta') {
      const text = textOf(delta.text);
      this.#said.add(text);
      return [{ kind: 'message', id: `${this.#message.id}:${this.#message.begun}`, text, partial: true }];
    }
    return [];
  }

  #assistant(message: Fields, isMainAgent: boolean): ParserEvent[] {
    const id = textOf(message.id);
    this.#usage.note(message, false);
    this.#hasModelSpoken ||= message.model !== '<synthetic>';
    if (isMainAgent) this.#enter(id);
    return recordsIn(message.content).flatMap((block): ParserEvent[] => {
      if (block.type === 'tool_use') return [toolEntry(block, this.#context.root)];
      // What a subagent says comes back as the result of its tool call.
      if (!isMainAgent) return [];
      if (textOf(block.thinking)) return [{ kind: 'thinking', text: textOf(block.thinking) }];
      if (block.type !== 'text') return [];
      const text = textOf(block.text);
      this.#said = new AnswerBuffer().add(text);
      return [{ kind: 'message', id: `${id}:${++this.#message.finished}`, text }];
    });
  }

  #result(event: Fields): ParserEvent[] {
    this.#usage.recordResult(event);
    this.#hasResult = true;
    const wasStopped = textOf(event.terminal_reason).startsWith('aborted');
    // A stop can cut off a request before its first byte; any other result accounts for all requests.
    this.#unaccounted = wasStopped;
    if (wasStopped && this.#answer !== undefined) return [];
    if (event.structured_output !== undefined && event.structured_output !== null) {
      this.#structured = JSON.stringify(event.structured_output);
    }
    const last = textOf(event.result) || this.#said.toString();
    const answer = this.#structured ?? (last.startsWith(this.#continued) ? last : this.#continued + last);
    this.#failure = this.#failureIn(event);
    this.#answer = this.#failure ? undefined : capAnswer(answer);

    const denials = listOf(event.permission_denials).map((value) => {
      const { tool_name: name, tool_input: input, tool_use_id: id } = fieldsOf(value);
      const title = headOf(toolTitle(fieldsOf(input), this.#context.root), 200);
      return describeDenial(this.#call.agent, textOf(name), title, this.#reasons.get(id));
    });
    return [...new Set(denials)].map((message) => ({ kind: 'warning', message }));
  }

  #failureIn(result: Fields): Failure | undefined {
    const { agent } = this.#call;
    const subtype = textOf(result.subtype);
    const words = listOf(result.errors).map(textOf).join('\n') || textOf(result.result) || subtype;
    const failed = result.is_error === true || subtype.startsWith('error');
    if (!failed && tokensOf(this.#usage.total()) === 0) {
      const isUncounted = result.usage === undefined && result.num_turns !== 0;
      const answer = words.replace(/\s*Original prompt:.*/s, '');
      const empty = emptyTurnFailure(agent, answer, this.#hasModelSpoken || isUncounted);
      if (empty) return empty;
    }
    // Prose that holds JSON may still be valid, which the caller checks.
    const onlyProse = !failed && this.#expectsStructure && !this.#structured && !words.includes('{');
    if (onlyProse || subtype === 'error_max_structured_output_retries') {
      const why = onlyProse ? 'It answered in prose.' : headOf(words, 2000);
      const message = `Agent "${agent.name}" gave no answer that matches the schema. ${why}`;
      return { problem: { code: 'schema', message, next: 'Simplify the schema, or describe it in the prompt.' } };
    }
    if (!failed) return undefined;
    if (subtype === 'error_max_budget_usd') {
      const message = `Agent "${agent.name}" stopped: ${words}`;
      const isOwn = agent.args.some((arg) => arg.startsWith('--max-budget-usd'));
      const next = 'Raise the limit and resume.';
      return { problem: { code: 'budget', message, next }, ...(isOwn && { isOwnLimit: true }) };
    }
    if (result.startup_failure_reason === 'resume_target_not_found' || UNKNOWN_SESSION.test(words)) {
      return lostSession(agent, words);
    }
    const status = countOf(result.api_error_status);
    const said = status > 0 ? `status ${status} ${words}` : words;
    const kind = kindOf(said, status > 0 || result.terminal_reason === 'api_error');
    const retryAt = kind === 'rate_limit' ? this.#limitLiftsAt : undefined;
    return { ...apiFailure(agent, words, said, kind), ...(retryAt && { retryAt }) };
  }
}

function toolResults(message: Fields): ParserEvent[] {
  const results = recordsIn(message.content).filter(({ type }) => type === 'tool_result');
  return results.map((block) => {
    const text = contentText(block.content);
    const ok = block.is_error !== true;
    const exitCode = ok ? undefined : /^Exit code (\d+)/.exec(text)?.[1];
    return { kind: 'tool_result', id: textOf(block.tool_use_id), ok, text, ...(exitCode && { exitCode: +exitCode }) };
  });
}
