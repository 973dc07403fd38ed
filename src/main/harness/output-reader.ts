import { isDeepStrictEqual } from 'node:util';
import { plural } from '../../shared/format.ts';
import { tokensOf } from '../../shared/spend.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import type { Output } from '../process/child.ts';
import type { Adapter, Parser, ParserEvent, Warning } from './common/adapter.ts';
import { headOf, type Line, LineSplitter, piecesOf, tailOf } from './common/bounded-text.ts';
import type { CallEvent } from './common/call.ts';
import { boundEntry } from './common/entries.ts';
import { Masker, type Secrets, StreamedText } from './secrets.ts';

const MAX_PIECE = 16_000;
const MAX_TAIL = 3000;
const MAX_ERROR = 1200;
const MAX_EXPLANATIONS = 3;
const CUT_OFF = 'Cut off: the call ended before this had finished.';
const ERROR_WORD = /\b(error|fatal)\b|ERR!/i;

export const isFromModel = ({ kind }: ParserEvent): boolean => ['message', 'thinking', 'tool'].includes(kind);

interface ReaderOptions {
  adapter: Pick<Adapter, 'format' | 'textDeltaOf'>;
  secrets: Secrets;
  /** Gets what a tool printed as it failed. */
  explain(output: string): Warning | undefined;
  parser: Parser;
  onWait(ms: number): void;
  stop: AbortSignal;
}

/** Feeds a call's output to its parser, and gathers the events that follow from it. */
export class OutputReader {
  tail = '';
  stderrTail = '';
  firstError: string | undefined;
  hasModelSpoken = false;
  hasToolRun = false;
  readonly #openTools = new Set<string>();
  readonly #options: ReaderOptions;
  readonly #lines = new LineSplitter();
  readonly #maskers: Record<Output['stream'], Masker>;
  readonly #streamed?: StreamedText;
  readonly #explained = new Set<string>();
  #records: TranscriptRecord[] = [];
  #warnings: CallEvent[] = [];
  /** The last event of each type that reports a state, so that only changes are sent. */
  readonly #lastSent = new Map<CallEvent['type'], CallEvent>();

  constructor(options: ReaderOptions) {
    this.#options = options;
    const { secrets, adapter } = options;
    this.#maskers = { stdout: new Masker(secrets), stderr: new Masker(secrets) };
    if (secrets.size > 0 && adapter.textDeltaOf) this.#streamed = new StreamedText(secrets, adapter.textDeltaOf);
  }

  take({ stream, text }: Output): void {
    this.#takeMasked(stream, this.#maskers[stream].add(text));
  }

  #takeMasked(stream: Output['stream'], text: string): void {
    if (text === '') return;
    if (stream === 'stdout' && this.#options.adapter.format === 'events') {
      for (const line of this.#lines.add(text)) this.#takeEvent(line);
      return;
    }
    if (this.firstError === undefined) {
      const found = ERROR_WORD.exec(text);
      if (found) this.firstError = headOf(text.slice(text.lastIndexOf('\n', found.index) + 1), MAX_ERROR);
    } else this.firstError += headOf(text, MAX_ERROR - this.firstError.length);
    if (stream === 'stderr') this.#explain(text);
    this.tail = tailOf(this.tail + text, MAX_TAIL);
    if (stream === 'stderr') this.stderrTail = tailOf(this.stderrTail + text, MAX_TAIL);
    else this.#options.parser.parse(text);
    for (const piece of piecesOf(text, MAX_PIECE)) this.note({ kind: 'output', stream, text: piece });
  }

  /** Flushes what is buffered, including a last line with no newline. */
  end(): void {
    for (const stream of ['stdout', 'stderr'] as const) this.#takeMasked(stream, this.#maskers[stream].flush());
    for (const line of this.#lines.flush()) this.#takeEvent(line);
    for (const text of this.#streamed?.flush() ?? []) this.#takeLine({ text, dropped: 0 });
  }

  /** Marks the commands and edits that the model asked for and that got no result. */
  cutOffTools(): void {
    for (const id of this.#openTools) this.note({ kind: 'tool_result', id, ok: false, text: CUT_OFF, isCutOff: true });
  }

  /** Like `note`, for text that did not come through the process's output and so still needs masking. */
  maskAndNote(parsed: ParserEvent): void {
    this.note(JSON.parse(this.#maskers.stdout.mask(JSON.stringify(parsed))));
  }

  /** A line that Fanfold wrote to the process. */
  takeSent(line: string): void {
    this.#takeLine({ text: `{"sent":${this.#maskers.stdout.mask(line)}}`, dropped: 0 });
  }

  note(parsed: ParserEvent): void {
    if (parsed.kind === 'wait') {
      this.#options.onWait(parsed.ms);
    } else if (parsed.kind === 'failed_output') {
      this.#explain(parsed.text);
    } else if (parsed.kind === 'tool_result' && !parsed.ok && !parsed.isCutOff && this.#options.stop.aborted) {
      // The CLI reports a command that the stop has killed as one that failed.
      this.note({ ...parsed, text: `${parsed.text}\n${CUT_OFF}`.trim(), isCutOff: true });
    } else if (parsed.kind === 'warning') {
      const { kind: _, ...warning } = parsed;
      this.#warnings.push({ type: 'warning', ...warning });
      this.note({ kind: 'notice', level: 'warning', text: parsed.message });
    } else {
      this.#records.push({ at: Date.now(), type: 'entry', entry: boundEntry(parsed) });
      this.hasModelSpoken ||= isFromModel(parsed);
      if (parsed.kind === 'tool' && (parsed.action === 'run' || parsed.action === 'edit'))
        this.#openTools.add(parsed.id);
      if (parsed.kind !== 'tool_result') return;
      this.#openTools.delete(parsed.id);
      this.hasToolRun ||= !parsed.isCutOff;
      if (!parsed.ok) this.#explain(parsed.text);
    }
  }

  #explain(output: string): void {
    const warning = this.#explained.size < MAX_EXPLANATIONS ? this.#options.explain(output) : undefined;
    if (!warning || this.#explained.has(warning.message)) return;
    this.#explained.add(warning.message);
    this.note(warning);
  }

  /** The events since the previous call. */
  drain(): CallEvent[] {
    const events: CallEvent[] = this.#records.length > 0 ? [{ type: 'transcript', records: this.#records }] : [];
    const { sessionId, spend, closing, payer } = this.#options.parser.progress();
    const sendIfChanged = (event: CallEvent): void => {
      if (!isDeepStrictEqual(event, this.#lastSent.get(event.type))) events.push(event);
      this.#lastSent.set(event.type, event);
    };
    if (payer) sendIfChanged({ type: 'payer', payer });
    if (sessionId) sendIfChanged({ type: 'session', sessionId });
    // An estimate from characters is no reason to stop a call, so only usage that the CLI reported is sent.
    const isReported = this.#options.adapter.format === 'events';
    if (spend && tokensOf(spend) > 0 && isReported) sendIfChanged({ type: 'spend', spend, closing });
    events.push(...this.#warnings);
    this.#records = [];
    this.#warnings = [];
    return events;
  }

  #takeEvent(line: Line): void {
    for (const text of this.#streamed?.take(line.text) ?? [line.text]) this.#takeLine({ ...line, text });
  }

  #takeLine({ text, dropped }: Line): void {
    this.#records.push({ at: Date.now(), type: 'raw', text });
    if (dropped > 0) {
      const size = plural(text.length + dropped, 'character');
      this.note({ kind: 'warning', message: `A line of ${size} was too long to read. Only its start is kept.` });
    } else if (text.trimStart().startsWith('{')) {
      for (const parsed of this.#options.parser.parse(text)) this.note(parsed);
    } else {
      // Such as a greeting or a complaint from a wrapper script.
      this.tail = tailOf(`${this.tail}${text}\n`, MAX_TAIL);
      this.note({ kind: 'output', stream: 'stdout', text: `${text}\n` });
    }
  }
}
