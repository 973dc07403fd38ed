import { type Fields, fieldsOf } from '../../shared/json.ts';
import { NO_SPEND, type Spend, tokensOf } from '../../shared/run/spend.ts';
import type { Ending, Failure, Finding, Parser, Progress, Setting } from './adapter.ts';
import { capAnswer, headOf } from './bounded-text.ts';
import type { AgentCall } from './call.ts';
import { CodexEdits } from './codex-edits.ts';
import { itemEntries } from './codex-items.ts';
import { CodexSessionFile, codexSpend } from './codex-session-file.ts';
import { parseEvent, textOf } from './event-fields.ts';
import { agentFailure, kindOf, lostSession, silentFailure } from './failures.ts';
import { programOf } from './generic.ts';
import { waitIn } from './retry-time.ts';

/** Codex passes some API errors on as their JSON body. */
function wordsOf(message: unknown): string {
  return textOf(fieldsOf(parseEvent(textOf(message)).error).message) || textOf(message);
}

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

/** Reads `codex exec --json`. */
export class CodexParser implements Parser {
  readonly #call: AgentCall;
  readonly #setting: Setting;
  readonly #file: CodexSessionFile;
  readonly #edits: CodexEdits;
  #threadId: string | undefined;
  #text = '';
  #closing = false;
  #completed = false;
  #failure: Failure | undefined;
  #astray = false;
  #modelSpoke = false;
  /** The API turned the request down, or was never reached. */
  #refused = false;
  /** The thread's totals: before this call, as last written to its file, and as printed at the end. */
  #baseline: Spend;
  #written: Spend | undefined;
  #printed: Spend | undefined;

  constructor(call: AgentCall, setting: Setting) {
    this.#call = call;
    this.#setting = setting;
    this.#file = new CodexSessionFile(setting.env);
    this.#edits = new CodexEdits(setting.root);
    this.#baseline = call.session?.spent ?? NO_SPEND;
  }

  async refresh(): Promise<Finding[]> {
    const id = this.#threadId ?? this.#call.session?.id;
    if (!id) return [];
    const { past } = this.#setting;
    // A command that its sandbox stopped leaves no event.
    const failures: Finding[] = [];
    for await (const note of this.#file.readOn(id)) {
      const isEarlier = past ? note.at < past.startedAt : this.#threadId === undefined;
      if ('changes' in note) {
        if (!isEarlier) this.#edits.written(note.changes);
      } else if ('failed' in note) {
        if (!isEarlier) failures.push({ kind: 'failed_output', text: note.failed });
      } else if (isEarlier) this.#baseline = note.total;
      else this.#written = note.total;
    }
    return [...failures, ...this.#edits.paired()];
  }

  parse(line: string): Finding[] {
    const event = parseEvent(line);
    switch (event.type) {
      case 'thread.started':
        this.#start(textOf(event.thread_id));
        return [];
      case 'item.started':
      case 'item.updated':
      case 'item.completed':
        return this.#item(fieldsOf(event.item), event.type === 'item.completed');
      case 'error': {
        // Also sent for mere retries, so only `turn.failed` is a failure.
        const text = wordsOf(event.message);
        const ms = text.startsWith('Reconnecting') && kindOf(text) === 'rate_limit' ? waitIn(text) : undefined;
        const notice: Finding = { kind: 'notice', level: 'warning', text };
        return ms ? [notice, { kind: 'wait', ms }] : [notice];
      }
      case 'turn.completed':
        this.#completed = true;
        if (event.usage) this.#printed = codexSpend(event.usage);
        return [];
      case 'turn.failed': {
        const message = textOf(fieldsOf(event.error).message);
        const kind = kindOf(message);
        this.#failure ??= agentFailure(this.#call.agent, wordsOf(message), kind);
        this.#refused =
          kind !== 'agent_error' ||
          /invalid_request_error|status:? [45]\d\d|error sending request|connection failed/i.test(message);
        return [];
      }
      default:
        return [];
    }
  }

  progress(): Progress {
    return {
      text: this.#text,
      answered: this.#completed && !this.#failure,
      closing: this.#closing || this.#completed,
      sessionId: this.#astray ? undefined : this.#threadId,
      spend: this.#spend(),
      failure: this.#failure,
      astray: this.#astray,
    };
  }

  judge(ending: Ending): Failure {
    const { agent, session } = this.#call;
    const isLost = session && !this.#threadId && /no rollout found|(thread|session).*not found/i.test(ending.tail);
    return isLost ? lostSession(agent, ending.tail) : silentFailure(agent, programOf(agent), ending);
  }

  #start(threadId: string): void {
    const { agent, session } = this.#call;
    this.#threadId = threadId;
    if (!session || session.id === threadId) return;
    this.#astray = true;
    this.#baseline = NO_SPEND;
    this.#failure = lostSession(agent, `Codex does not know the session ${session.id}, and began another.`);
  }

  #item(item: Fields, completed: boolean): Finding[] {
    const { root, idPrefix } = this.#setting;
    if (item.type !== 'error') {
      this.#modelSpoke = true;
      // A remark between tool calls looks like the answer, until the next item shows that it was not.
      if (item.type !== 'todo_list') this.#closing = item.type === 'agent_message';
    }
    if (item.type === 'agent_message') this.#text = capAnswer(textOf(item.text));
    const entries = itemEntries(item, idPrefix + textOf(item.id), completed, root);
    const [tool] = entries;
    if (item.type === 'file_change' && completed && tool?.kind === 'tool') this.#edits.printed(item, tool);
    if (item.status !== 'declined' || tool?.kind !== 'tool') return entries;
    return [
      ...entries,
      { kind: 'warning', message: `Codex was denied the tool ${tool.name} (${headOf(tool.title, 200)}).` },
    ];
  }

  #spend(): Spend | undefined {
    const total = this.#printed ?? this.#written;
    const own = total && spentSince(this.#baseline, total);
    if (own && tokensOf(own) > 0) return own;
    const neverBegan = this.#threadId === undefined && !this.#setting.past;
    return this.#printed || (!this.#modelSpoke && (neverBegan || this.#refused)) ? NO_SPEND : undefined;
  }
}
