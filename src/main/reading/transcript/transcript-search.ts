import { stripVTControlCharacters } from 'node:util';
import type { TranscriptMatch, TranscriptRecord } from '../../../shared/transcript.ts';
import type { Engine } from '../../storage/engine.ts';
import { transcriptPages } from './transcript.ts';

const MOST_MATCHES = 1000;

interface Search {
  runId: string;
  leafIds: readonly string[];
  /** Look in the CLI's own lines instead of the entries. */
  raw: boolean;
  text: string;
}

/** Each entry, or line of output, that holds the text in any case. It reads the files from start to end. */
export async function searchTranscripts(
  engine: Engine,
  { runId, leafIds, raw, text }: Search,
  signal: AbortSignal,
): Promise<{ matches: TranscriptMatch[]; isWhole: boolean }> {
  const matches: TranscriptMatch[] = [];
  for (const leafId of leafIds) {
    const linesIn = matcher(text.toLowerCase(), raw);
    for await (const { records, offsets } of transcriptPages(engine, runId, leafId, raw)) {
      for (const [index, record] of records.entries()) {
        for (const line of linesIn(record)) matches.push({ leafId, offset: offsets[index] ?? 0, line });
      }
      if (signal.aborted || matches.length > MOST_MATCHES) {
        return { matches: matches.slice(0, MOST_MATCHES), isWhole: false };
      }
    }
  }
  return { matches, isWhole: true };
}

/** Takes one file's records in order, and gives the lines of each that match. */
function matcher(wanted: string, raw: boolean): (record: TranscriptRecord) => number[] {
  // A message comes in pieces and then whole, and a tool call may be described twice.
  const counted = new Set<string>();
  // The end of the piece before, since a word can be split between two.
  let carried = { of: '', text: '' };
  const plain = (text: string): string => stripVTControlCharacters(text).toLowerCase();
  const joined = (of: string, piece: string): string => {
    const text = (carried.of === of ? carried.text : '') + plain(piece);
    const lastLine = text.slice(text.lastIndexOf('\n') + 1);
    carried = { of, text: lastLine.slice(Math.max(0, lastLine.length - wanted.length + 1)) };
    return text;
  };
  const once = (id: string, text: string): number[] => {
    if (counted.has(id) || !text.includes(wanted)) return [];
    counted.add(id);
    return [0];
  };

  return (record) => {
    if (record.type === 'attempt') counted.clear();
    if (record.type === 'raw') return record.text.toLowerCase().includes(wanted) ? [0] : [];
    if (record.type !== 'entry') return [];
    const { entry } = record;
    if (entry.kind === 'output') {
      const lines = joined(entry.stream, entry.text).split('\n');
      return lines.flatMap((line, index) => (line.includes(wanted) ? index : []));
    }
    if (raw) return [];
    switch (entry.kind) {
      case 'message':
        return once(`message ${entry.id}`, entry.partial ? joined(entry.id, entry.text) : plain(entry.text));
      case 'tool':
        return once(`tool ${entry.id}`, plain(`${entry.title}\n${entry.detail ?? ''}`));
      case 'tool_result':
        return once(`tool ${entry.id}`, plain(entry.text));
      default:
        return plain(entry.text).includes(wanted) ? [0] : [];
    }
  };
}
