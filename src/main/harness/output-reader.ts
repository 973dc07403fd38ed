import { isDeepStrictEqual } from 'node:util';
import { plural } from '../../shared/format.ts';
import { type Payer, tokensOf } from '../../shared/spend.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import type { Output } from '../process/child.ts';
import type { Adapter, Finding, Parser, Warning } from './adapter.ts';
import { headOf, type Line, LineSplitter, piecesOf, tailOf } from './bounded-text.ts';
import type { CallEvent } from './call.ts';
import { boundEntry } from './entries.ts';
import { Masker, type Secrets } from './secrets.ts';
import { StreamedText } from './streamed-text.ts';
import { isFromModel } from './unanswered.ts';

const MAX_PIECE = 16_000;
const MAX_TAIL = 3000;
const MAX_ERROR = 1200;
const MOST_EXPLAINED = 3;
const CUT_OFF = 'Cut off: the call ended before this had finished.';
const ERROR_WORD = /\b(error|fatal)\b|ERR!/i;

interface ReaderOptions {
  adapter: Pick<Adapter, 'format' | 'pieceOf'>;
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
  #toldPayer: Payer | undefined;
  readonly #options: ReaderOptions;
  readonly #lines = new LineSplitter();
  readonly #maskers: Record<Output['stream'], Masker>;
  readonly #streamed: StreamedText | undefined;
  readonly #explained = new Set<string>();
  #records: TranscriptRecord[] = [];
  #warnings: CallEvent[] = [];
  #toldSession: string | undefined;
  #toldSpend: CallEvent | undefined;

  constructor(options: ReaderOptions) {
    this.#options = options;
    const { secrets, adapter } = options;
    this.#maskers = { stdout: new Masker(secrets), stderr: new Masker(secrets) };
    this.#streamed = secrets.size > 0 && adapter.pieceOf ? new StreamedText(secrets, adapter.pieceOf) : undefined;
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

  /** The last line needs no newline. */
  end(): void {
    for (const stream of ['stdout', 'stderr'] as const) this.#takeMasked(stream, this.#maskers[stream].flush());
    for (const line of this.#lines.flush()) this.#takeEvent(line);
    for (const text of this.#streamed?.flush() ?? []) this.#takeLine({ text, dropped: 0 });
  }

  /** Marks the commands and edits that the model asked for and that got no result. */
  cutOffTools(): void {
    for (const id of this.#openTools) this.note({ kind: 'tool_result', id, ok: false, text: CUT_OFF, isCutOff: true });
  }

  /** For what did not come through the process's output, and so has not been masked. */
  noteAside(finding: Finding): void {
    this.note(JSON.parse(this.#maskers.stdout.mask(JSON.stringify(finding))));
  }

  /** A line that Fanfold wrote to the process. */
  takeSent(line: string): void {
    this.#takeLine({ text: `{"sent":${this.#maskers.stdout.mask(line)}}`, dropped: 0 });
  }

  note(finding: Finding): void {
    if (finding.kind === 'wait') {
      this.#options.onWait(finding.ms);
    } else if (finding.kind === 'failed_output') {
      this.#explain(finding.text);
    } else if (finding.kind === 'tool_result' && !finding.ok && !finding.isCutOff && this.#options.stop.aborted) {
      // The CLI reports a command that the stop has killed as one that failed.
      this.note({ ...finding, text: `${finding.text}\n${CUT_OFF}`.trim(), isCutOff: true });
    } else if (finding.kind === 'warning') {
      const { kind: _, ...warning } = finding;
      this.#warnings.push({ type: 'warning', ...warning });
      this.note({ kind: 'notice', level: 'warning', text: finding.message });
    } else {
      this.#records.push({ at: Date.now(), type: 'entry', entry: boundEntry(finding) });
      this.hasModelSpoken ||= isFromModel(finding);
      if (finding.kind === 'tool' && (finding.action === 'run' || finding.action === 'edit'))
        this.#openTools.add(finding.id);
      if (finding.kind !== 'tool_result') return;
      this.#openTools.delete(finding.id);
      this.hasToolRun ||= !finding.isCutOff;
      if (!finding.ok) this.#explain(finding.text);
    }
  }

  #explain(output: string): void {
    const warning = this.#explained.size < MOST_EXPLAINED ? this.#options.explain(output) : undefined;
    if (!warning || this.#explained.has(warning.message)) return;
    this.#explained.add(warning.message);
    this.note(warning);
  }

  /** What has happened since the last time. */
  drain(): CallEvent[] {
    const events: CallEvent[] = this.#records.length > 0 ? [{ type: 'transcript', records: this.#records }] : [];
    const { sessionId, spend, closing, payer } = this.#options.parser.progress();
    if (payer && payer !== this.#toldPayer) events.push({ type: 'payer', payer });
    this.#toldPayer = payer;
    if (sessionId && sessionId !== this.#toldSession) events.push({ type: 'session', sessionId });
    this.#toldSession = sessionId;
    // An estimate from characters is no reason to stop a call, so only reported usage is live.
    if (spend && tokensOf(spend) > 0 && this.#options.adapter.format === 'events') {
      const event: CallEvent = { type: 'spend', spend, closing };
      if (!isDeepStrictEqual(event, this.#toldSpend)) events.push(event);
      this.#toldSpend = event;
    }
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
      for (const finding of this.#options.parser.parse(text)) this.note(finding);
    } else {
      // Such as a greeting or a complaint from a wrapper script.
      this.tail = tailOf(`${this.tail}${text}\n`, MAX_TAIL);
      this.note({ kind: 'output', stream: 'stdout', text: `${text}\n` });
    }
  }
}
