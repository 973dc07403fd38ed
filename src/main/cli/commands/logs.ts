import { once } from 'node:events';
import type { TranscriptEntry, TranscriptRecord } from '../../../shared/transcript.ts';
import { openEngine } from '../../engine/engine.ts';
import { taskTranscript } from '../../engine/task-transcript.ts';
import { EXIT } from '../exit-status.ts';
import { type CommonOptions, resolveRun } from '../find-run.ts';
import { note, type Paint, printJson, style } from '../terminal.ts';

type LogsOptions = CommonOptions & { follow?: boolean; raw?: boolean };

export async function logs(name: string, taskId: string, options: LogsOptions): Promise<number> {
  using engine = await openEngine();
  const runId = await resolveRun(engine, name, options);
  const paint = style(process.stdout);
  let last = '';
  let any = false;
  const openTools = new Set<string>();
  for await (const records of taskTranscript(engine, runId, taskId, options)) {
    for (const record of records) {
      any = true;
      if (options.json) printJson(record, 0);
      const text = options.json || repeatsTool(record, openTools) ? '' : render(record, options.raw ?? false, paint);
      if (!text) continue;
      const joins = record.type === 'entry' && record.entry.kind === 'output';
      process.stdout.write(joins || last === '' || last.endsWith('\n') ? text : `\n${text}`);
      last = text;
    }
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain').catch(() => undefined);
    if (!process.stdout.writable) break;
  }
  if (last !== '' && !last.endsWith('\n')) process.stdout.write('\n');
  if (!any) note(paint('plain', `${taskId} has no transcript, because it has not started.`));
  return EXIT.ok;
}

/** A CLI may describe a tool call again when it ends. A pane replaces the first; a terminal cannot. */
function repeatsTool(record: TranscriptRecord, openTools: Set<string>): boolean {
  if (record.type !== 'entry') return false;
  const { entry } = record;
  if (entry.kind === 'tool_result') openTools.delete(entry.id);
  if (entry.kind !== 'tool') return false;
  const repeats = openTools.has(entry.id);
  openTools.add(entry.id);
  return repeats;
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
      return raw || record.code === 0
        ? ''
        : `${paint('red', record.code ? `Exit status ${record.code}` : 'Ended early')}\n`;
  }
}

function renderEntry(entry: TranscriptEntry, paint: Paint): string {
  const rest = entry.omitted
    ? `\n(${entry.omitted.toLocaleString('en-US')} more characters in the transcript file)`
    : '';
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
