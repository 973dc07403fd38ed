// Turns transcript records into what a pane lists: pieces joined, and each tool call with its result.
import type { TranscriptEntry, TranscriptPage, TranscriptSpot } from '../../../shared/transcript.ts';

type Entry<Kind extends TranscriptEntry['kind']> = Extract<TranscriptEntry, { kind: Kind }>;

export type ToolRow = Entry<'tool'> & { result?: Entry<'tool_result'> };

/** `key` stays the same when pages are added before or after. */
export type Row = { key: string; spot: TranscriptSpot } & Content;

type Content =
  | Entry<'prompt' | 'message' | 'thinking' | 'notice'>
  | (Entry<'output'> & { lines: number })
  | ToolRow
  | { kind: 'raw'; text: string }
  | { kind: 'attempt'; number: number };

// Long output becomes several rows, so that only those in sight are drawn.
const LINES_IN_A_ROW = 20;
const CHARACTERS_IN_A_ROW = 2000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour code.
const COLOUR = /\x1b\[[\d;]*m/g;

/** Rows are replaced, never changed, so a pane draws again only those that a new page touched. */
export class Rows {
  readonly list: Row[] = [];
  readonly #raw: boolean;
  // Ids are unique within one attempt only.
  readonly #indexById = new Map<string, number>();
  /** For the records that went into an earlier record's row. */
  readonly #indexByOffset = new Map<number, number>();

  constructor(raw: boolean, pages: readonly TranscriptPage[]) {
    this.#raw = raw;
    for (const page of pages) this.add(page);
  }

  add({ records, offsets }: TranscriptPage): void {
    for (const [index, record] of records.entries()) {
      const offset = offsets[index] ?? 0;
      if (record.type === 'attempt') {
        this.#indexById.clear();
        if (record.number > 1) this.#push({ kind: 'attempt', number: record.number }, offset);
      } else if (record.type === 'raw') {
        this.#push({ kind: 'raw', text: record.text }, offset);
      } else if (record.type === 'entry' && (!this.#raw || record.entry.kind === 'output')) {
        this.#addEntry(record.entry, offset);
      }
    }
  }

  /** The key of the row that shows this place in the file. */
  keyAt({ offset, line }: TranscriptSpot): string | undefined {
    const index =
      this.#indexByOffset.get(offset) ??
      this.list.findLastIndex(({ spot }) => spot.offset < offset || (spot.offset === offset && spot.line <= line));
    return this.list[index]?.key;
  }

  #push(content: Content, offset: number, line = 0): void {
    this.list.push({ key: `${offset}:${line}`, spot: { offset, line }, ...content });
  }

  #addEntry(entry: TranscriptEntry, offset: number): void {
    if (entry.kind === 'output') {
      this.#addOutput(entry, offset);
    } else if (entry.kind === 'message' || entry.kind === 'tool' || entry.kind === 'tool_result') {
      const id = `${entry.kind === 'message' ? 'message' : 'tool'} ${entry.id}`;
      const index = this.#indexById.get(id) ?? this.list.length;
      const earlier = this.list[index];
      this.#indexById.set(id, index);
      if (earlier) {
        this.list[index] = { ...merged(earlier, entry), key: earlier.key, spot: earlier.spot };
        this.#indexByOffset.set(offset, index);
      } else {
        this.#push(merged(undefined, entry), offset);
      }
    } else {
      this.#push(entry, offset);
    }
  }

  #addOutput({ stream, text, omitted }: Entry<'output'>, offset: number): void {
    const lines = text.split(/(?<=\n)/);
    let next = 0;
    while (next < lines.length) {
      const last = this.list.at(-1);
      const before = last?.kind === 'output' && last.stream === stream ? last : undefined;
      const isOpen = before !== undefined && !before.text.endsWith('\n');
      const first = next;
      // A colour that is on at the end of one row is on at the start of the next.
      let text = isOpen ? before.text : (before?.text.match(COLOUR)?.at(-1) ?? '');
      do text += lines[next++];
      while (next < lines.length && next - first < LINES_IN_A_ROW && text.length < CHARACTERS_IN_A_ROW);
      const content = {
        kind: 'output',
        stream,
        text,
        lines: next - first,
        omitted: next === lines.length ? omitted : 0,
      } as const;
      if (isOpen) this.list[this.list.length - 1] = { ...before, ...content, lines: before.lines + content.lines - 1 };
      else this.#push(content, offset, first);
    }
  }
}

function merged(earlier: Row | undefined, entry: Entry<'message' | 'tool' | 'tool_result'>): Content {
  if (entry.kind === 'message') {
    if (!entry.partial || earlier?.kind !== 'message') return entry;
    return { ...entry, text: earlier.text + entry.text, omitted: (earlier.omitted ?? 0) + (entry.omitted ?? 0) };
  }
  const call = earlier?.kind === 'tool' ? earlier : undefined;
  if (entry.kind === 'tool') return { ...entry, result: call?.result };
  // The call is missing if it is on a page that is not loaded.
  return { kind: 'tool', id: entry.id, action: 'other', name: 'Result', title: '', ...call, result: entry };
}
