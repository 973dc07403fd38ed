// A transcript as lines of text, for a terminal and for the clipboard.

import { withCommas } from '../../../shared/format.ts';
import type { TranscriptEntry, TranscriptRecord } from '../../../shared/transcript.ts';
import type { Engine } from '../../storage/engine.ts';
import { harmless } from '../harmless-text.ts';
import { transcriptPages } from './transcript.ts';

const TOOLS_REMEMBERED = 1000;
const MOST_COPIED = 4_000_000;

type Paint = (tone: 'plain' | 'bold' | 'dim' | 'red' | 'yellow' | 'cyan', text: string) => string;

/** Gives the text of each record in turn. `end` gives what finishes the last line. */
export function transcriptPrinter(
  raw: boolean,
  paint: Paint,
): { print(record: TranscriptRecord): string; end(): string } {
  const tools = new Set<string>();
  let isMidLine = false;

  /** A CLI may describe a tool call again. A pane replaces the first; a terminal cannot. */
  function repeatsTool(record: TranscriptRecord): boolean {
    if (record.type === 'attempt') tools.clear();
    if (record.type !== 'entry' || record.entry.kind !== 'tool') return false;
    if (tools.has(record.entry.id)) return true;
    tools.add(record.entry.id);
    if (tools.size > TOOLS_REMEMBERED) tools.delete(tools.values().next().value ?? '');
    return false;
  }

  return {
    print(record) {
      const text = repeatsTool(record) ? '' : render(record, raw, paint);
      if (!text) return '';
      const breaks = isMidLine && !(record.type === 'entry' && record.entry.kind === 'output');
      isMidLine = !text.endsWith('\n');
      return breaks ? `\n${text}` : text;
    },
    end: () => (isMidLine ? '\n' : ''),
  };
}

/** The transcripts of these leaves as plain text, or the start of it if there is too much to paste anywhere. */
export async function transcriptText(
  engine: Engine,
  runId: string,
  leafIds: readonly string[],
  raw: boolean,
): Promise<{ text: string; isWhole: boolean }> {
  const printer = transcriptPrinter(raw, (_tone, text) => harmless(text));
  let text = '';
  for (const leafId of leafIds) {
    for await (const { records } of transcriptPages(engine, runId, leafId, raw)) {
      if (text.length > MOST_COPIED) return { text, isWhole: false };
      text += records.map(printer.print).join('');
    }
  }
  return { text: text + printer.end(), isWhole: true };
}

function render(record: TranscriptRecord, raw: boolean, paint: Paint): string {
  switch (record.type) {
    case 'raw':
      return `${paint('plain', record.text)}\n`;
    case 'entry':
      return raw && record.entry.kind !== 'output' ? '' : renderEntry(record.entry, paint);
    case 'attempt':
      return raw || record.number === 1 ? '' : `\n${paint('bold', `Attempt ${record.number}`)}\n`;
    case 'exit':
      if (raw || record.code === 0) return '';
      return `${paint('red', record.code ? `Exit status ${record.code}` : 'Ended early')}\n`;
  }
}

function renderEntry(entry: TranscriptEntry, paint: Paint): string {
  const rest = entry.omitted ? `\n(${withCommas(entry.omitted)} more characters in the transcript file)` : '';
  const block = (prefix: string, text: string): string => `${text.trimEnd()}${rest}`.replace(/^/gm, prefix);
  switch (entry.kind) {
    case 'prompt':
      return `${paint('dim', block('> ', entry.text))}\n\n`;
    case 'message':
      return entry.partial ? '' : `${paint('plain', block('', entry.text))}\n`;
    case 'thinking':
      return `${paint('dim', block('', entry.text))}\n`;
    case 'tool':
      return `${paint('cyan', `${entry.action === 'run' ? '$' : entry.name} ${entry.title}`)}\n`;
    case 'tool_result':
      return entry.text.trim() === '' ? '' : `${paint(entry.ok ? 'dim' : 'red', block('  ', entry.text))}\n`;
    case 'output':
      return paint(entry.stream === 'stderr' ? 'dim' : 'plain', entry.text + rest);
    case 'notice':
      return `${paint(({ info: 'dim', warning: 'yellow', error: 'red' } as const)[entry.level], block('', entry.text))}\n`;
  }
}
