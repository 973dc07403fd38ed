import { isDeepStrictEqual } from 'node:util';
import type { Price } from '../../shared/agents/agent.ts';
import { plural } from '../../shared/format.ts';
import { priced, tokensOf } from '../../shared/run/spend.ts';
import type { TranscriptRecord } from '../../shared/transcript.ts';
import type { Output } from '../process/child.ts';
import type { Adapter, Finding, Parser } from './adapter.ts';
import { type Line, LineSplitter, piecesOf, tailOf } from './bounded-text.ts';
import type { CallEvent } from './call.ts';
import { boundEntry } from './entries.ts';

const MAX_PIECE = 16_000;
const MAX_TAIL = 3000;

interface ReaderOptions {
  format: Adapter['format'];
  parser: Parser;
  price: Price | undefined;
  onWait(ms: number): void;
}

/** Feeds a call's output to its parser, and gathers the events that follow from it. */
export class OutputReader {
  tail = '';
  stderrTail = '';
  readonly #options: ReaderOptions;
  readonly #lines = new LineSplitter();
  #records: TranscriptRecord[] = [];
  #warnings: CallEvent[] = [];
  #toldSession: string | undefined;
  #toldSpend: CallEvent | undefined;

  constructor(options: ReaderOptions) {
    this.#options = options;
  }

  take({ stream, text }: Output): void {
    if (stream === 'stdout' && this.#options.format === 'events') {
      for (const line of this.#lines.add(text)) this.takeLine(line);
      return;
    }
    this.tail = tailOf(this.tail + text, MAX_TAIL);
    if (stream === 'stderr') this.stderrTail = tailOf(this.stderrTail + text, MAX_TAIL);
    else this.#options.parser.parse(text);
    for (const piece of piecesOf(text, MAX_PIECE)) this.note({ kind: 'output', stream, text: piece });
  }

  /** The last line needs no newline. */
  end(): void {
    for (const line of this.#lines.flush()) this.takeLine(line);
  }

  note(finding: Finding): void {
    if (finding.kind === 'wait') {
      this.#options.onWait(finding.ms);
    } else if (finding.kind === 'warning') {
      this.#warnings.push({ type: 'warning', message: finding.message });
      this.note({ kind: 'notice', level: 'warning', text: finding.message });
    } else {
      this.#records.push({ at: Date.now(), type: 'entry', entry: boundEntry(finding) });
    }
  }

  /** What has happened since the last time. */
  drain(): CallEvent[] {
    const events: CallEvent[] = this.#records.length > 0 ? [{ type: 'transcript', records: this.#records }] : [];
    const { sessionId, spend, closing } = this.#options.parser.progress();
    if (sessionId && sessionId !== this.#toldSession) events.push({ type: 'session', sessionId });
    this.#toldSession = sessionId;
    // An estimate from characters is no reason to stop a call, so only reported usage is live.
    if (spend && tokensOf(spend) > 0 && this.#options.format === 'events') {
      const event: CallEvent = { type: 'spend', spend: priced(spend, this.#options.price), closing };
      if (!isDeepStrictEqual(event, this.#toldSpend)) events.push(event);
      this.#toldSpend = event;
    }
    events.push(...this.#warnings);
    this.#records = [];
    this.#warnings = [];
    return events;
  }

  takeLine({ text, dropped }: Line): void {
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
