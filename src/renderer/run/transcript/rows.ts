// Turns transcript records into what a pane lists: pieces joined, and each tool call with its result.
import type { TranscriptEntry, TranscriptPage } from '../../../shared/transcript.ts';

type Entry<Kind extends TranscriptEntry['kind']> = Extract<TranscriptEntry, { kind: Kind }>;

export type ToolRow = Entry<'tool'> & { result?: Entry<'tool_result'> };
type OutputRow = Entry<'output'> & { lines: number };

/** `key` stays the same when pages are added before or after. */
export type Row = { key: string } & (
  | Entry<'prompt' | 'message' | 'thinking' | 'notice'>
  | OutputRow
  | ToolRow
  | { kind: 'attempt'; number: number }
);

// Long output becomes several rows, so that only those in sight are drawn.
const LINES_IN_A_ROW = 40;

export function toRows(pages: readonly TranscriptPage[]): Row[] {
  const rows: Row[] = [];
  // Ids are unique within one attempt only.
  const byId = new Map<string, Row>();
  for (const page of pages) {
    for (const [index, record] of page.records.entries()) {
      const key = `${page.start}:${index}`;
      if (record.type === 'entry') addEntry(rows, byId, key, record.entry);
      if (record.type !== 'attempt') continue;
      byId.clear();
      if (record.number > 1) rows.push({ key, kind: 'attempt', number: record.number });
    }
  }
  return rows;
}

function addEntry(rows: Row[], byId: Map<string, Row>, key: string, entry: TranscriptEntry): void {
  if (entry.kind === 'output') {
    addOutput(rows, key, entry);
  } else if (entry.kind === 'message' || entry.kind === 'tool') {
    const id = `${entry.kind} ${entry.id}`;
    const earlier = byId.get(id);
    if (!earlier) {
      const row = { key, ...entry };
      rows.push(row);
      byId.set(id, row);
    } else if (earlier.kind === 'message' && entry.kind === 'message' && entry.partial) {
      earlier.text += entry.text;
      earlier.omitted = (earlier.omitted ?? 0) + (entry.omitted ?? 0);
    } else {
      Object.assign(earlier, { omitted: undefined }, entry);
    }
  } else if (entry.kind === 'tool_result') {
    const call = byId.get(`tool ${entry.id}`);
    if (call?.kind === 'tool') call.result = entry;
    // Its call is on a page that is not loaded.
    else rows.push({ key, kind: 'tool', id: entry.id, action: 'other', name: 'Result', title: '', result: entry });
  } else {
    rows.push({ key, ...entry });
  }
}

function addOutput(rows: Row[], key: string, { stream, text, omitted = 0 }: Entry<'output'>): void {
  const last = rows.at(-1);
  let row = last?.kind === 'output' && last.stream === stream ? last : undefined;
  for (const [index, line] of text.split(/(?<=\n)/).entries()) {
    if (!row || row.lines >= LINES_IN_A_ROW) {
      row = { key: `${key}:${index}`, kind: 'output', stream, text: '', lines: 0 };
      rows.push(row);
    }
    row.text += line;
    if (line.endsWith('\n')) row.lines += 1;
  }
  if (row) row.omitted = (row.omitted ?? 0) + omitted;
}
