import { type Fields, fieldsOf, parseFields, textOf } from '../../../shared/json.ts';
import { withAdvice } from '../../../shared/problem.ts';
import { NO_SPEND, type Spend, tokensOf } from '../../../shared/spend.ts';
import type { Failure, Parser, ParserContext, ParserEvent, ProcessEnd, Progress } from '../common/adapter.ts';
import { capAnswer, headOf } from '../common/bounded-text.ts';
import type { AgentCall } from '../common/call.ts';
import { kindOf } from '../common/failure-kinds.ts';
import { agentError, apiFailure, emptyTurnFailure, exitFailure, lostSession } from '../common/failures.ts';
import { waitIn } from '../common/retry-time.ts';
import { CodexEdits, itemEntries } from './items.ts';
import { CodexSessionFiles, codexSpend } from './session-file.ts';
import { CodexUsage } from './usage.ts';

/** Codex passes some API errors on as their JSON body. */
function wordsOf(message: unknown): string {
  return textOf(fieldsOf(parseFields(textOf(message)).error).message) || textOf(message);
}

/** How a command's output begins when the sandbox around it could not be set up. */
const NO_SANDBOX =
  /(?:^|Output:\n|"output":")((?:bwrap|sandbox-exec): [^\n"]+|(?:error|failed|invalid|bundled) [^\n"]*bubblewrap[^\n"]*|bubblewrap is [^\n"]+|[^\n]*(?:linux-sandbox|[Ll]andlock)[^\n]*(?:panicked|error|failed)[^\n]*|[^\n]*panicked[^\n]*linux-sandbox[^\n]*\n?[^\n]*)/;

/** Reads `codex exec --json`. */
export class CodexParser implements Parser {
  readonly #call: AgentCall;
  readonly #context: ParserContext;
  readonly #files: CodexSessionFiles;
  #usage: CodexUsage;
  readonly #edits: CodexEdits;
  #threadId: string | undefined;
  #text = '';
  #closing = false;
  #callsTool = false;
  #completed = false;
  #failure: Failure | undefined;
  #mustStop = false;
  #modelSpoke = false;
  /** The API turned the request down, or was never reached. */
  #refused = false;
  #sandboxError: string | undefined;
  #hasRunCommand = false;
  /** The last thing that Codex warned of. */
  #lastWarning = '';

  constructor(call: AgentCall, context: ParserContext) {
    this.#call = call;
    this.#context = context;
    this.#files = new CodexSessionFiles(context.stateFolder);
    this.#edits = new CodexEdits(context.root);
    this.#usage = new CodexUsage(context.price, call.session?.spent ?? NO_SPEND);
  }

  async refresh(): Promise<ParserEvent[]> {
    const id = this.#threadId ?? this.#call.session?.id;
    if (!id) return [];
    const { past } = this.#context;
    // A command that its sandbox stopped leaves no event.
    const failures: ParserEvent[] = [];
    for await (const note of this.#files.readNew(id)) {
      const isEarlier = past ? note.at < past.startedAt : this.#threadId === undefined;
      this.#usage.note(note, isEarlier);
      if (isEarlier) continue;
      if ('callsTool' in note) this.#callsTool = note.callsTool;
      if ('changes' in note) this.#edits.written(note.changes);
      if ('failed' in note) {
        this.#noteCommand(note.failed);
        failures.push({ kind: 'failed_output', text: note.failed });
      }
    }
    return [...failures, ...this.#edits.paired()];
  }

  parse(line: string): ParserEvent[] {
    const event = parseFields(line);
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
        const notice: ParserEvent = { kind: 'notice', level: 'warning', text };
        return ms ? [notice, { kind: 'wait', ms }] : [notice];
      }
      case 'turn.completed':
        this.#completed = true;
        if (event.usage) this.#usage.printed(codexSpend(event.usage));
        return [];
      case 'turn.failed': {
        const message = textOf(fieldsOf(event.error).message);
        this.#failure ??= apiFailure(this.#call.agent, wordsOf(message), message);
        if (message.includes('max_output_tokens'))
          this.#failure.problem = withAdvice(this.#failure.problem, 'Ask for a shorter answer, or split the task.');
        this.#refused =
          this.#failure.problem.code !== 'agent_error' || /invalid_request_error|status:? 4\d\d/i.test(message);
        return [];
      }
      default:
        return [];
    }
  }

  progress(): Progress {
    const spend = this.#spend();
    const failure = this.#failure ?? (this.#completed ? this.#turnFailure(spend) : undefined);
    return {
      text: this.#text,
      answered: this.#completed && !failure,
      closing: (this.#closing && !this.#callsTool) || this.#completed,
      sessionId: this.#mustStop ? undefined : this.#threadId,
      spend,
      failure,
      mustStop: this.#mustStop,
    };
  }

  classifyExit(ending: ProcessEnd): Failure {
    const { agent, session } = this.#call;
    const isLost = session && !this.#threadId && /no rollout found|(thread|session).*not found/i.test(ending.tail);
    return isLost ? lostSession(agent, ending.tail) : exitFailure(agent, ending);
  }

  #start(threadId: string): void {
    const { agent, session } = this.#call;
    this.#threadId = threadId;
    if (!session || session.id === threadId) return;
    this.#mustStop = true;
    this.#usage = new CodexUsage(this.#context.price, NO_SPEND);
    this.#failure = lostSession(agent, `Codex does not know the session ${session.id}, and began another.`);
  }

  #item(item: Fields, completed: boolean): ParserEvent[] {
    const { root, idPrefix } = this.#context;
    if (item.type !== 'error') {
      this.#modelSpoke = true;
      // A message between tool calls looks like the answer, until the next item shows that it was not.
      if (item.type !== 'todo_list') this.#closing = item.type === 'agent_message';
    }
    if (item.type === 'error' && !/^Model metadata/.test(textOf(item.message)))
      this.#lastWarning = textOf(item.message);
    if (item.type === 'command_execution' && completed) this.#noteCommand(textOf(item.aggregated_output));
    if (item.type === 'agent_message') this.#text = capAnswer(textOf(item.text));
    const entries = itemEntries(item, idPrefix + textOf(item.id), completed, root);
    const [tool] = entries;
    if (item.type === 'file_change' && completed && tool?.kind === 'tool') this.#edits.printed(item, tool);
    if (item.status !== 'declined' || tool?.kind !== 'tool') return entries;
    const message = `Codex was denied the tool ${tool.name} (${headOf(tool.title, 200)}).`;
    return [...entries, { kind: 'warning', message }];
  }

  #noteCommand(output: string): void {
    const fault = NO_SANDBOX.exec(output)?.[1];
    if (fault) this.#sandboxError = fault;
    else this.#hasRunCommand = true;
  }

  #spend(): Spend | undefined {
    const neverBegan = this.#threadId === undefined && !this.#context.past;
    // After a failure, the session file has every reply that was completed.
    const usedNoTokens = this.#failure
      ? this.#files.isFound || (this.#refused && !this.#modelSpoke)
      : neverBegan && !this.#modelSpoke;
    return this.#usage.total() ?? (usedNoTokens ? NO_SPEND : undefined);
  }

  /** Why a turn that Codex reports as completed has failed, if it has. */
  #turnFailure(spend: Spend | undefined): Failure | undefined {
    const { agent } = this.#call;
    if (this.#sandboxError && !this.#hasRunCommand) {
      const next = 'Mend that and resume, or use another agent. On Linux, its sandbox needs user namespaces.';
      return agentError(agent, `its sandbox could run no command: ${this.#sandboxError}`, next);
    }
    if (spend && tokensOf(spend) > 0) return undefined;
    return emptyTurnFailure(agent, this.#text || this.#lastWarning, this.#modelSpoke);
  }
}
