import type { ToolAction, TranscriptEntry } from '../../shared/transcript.ts';
import { shownPath } from './entries.ts';
import { type Fields, fieldsOf, listOf, textOf } from './event-fields.ts';

const ACTIONS = new Map<string, ToolAction>([
  ['Bash', 'run'],
  ['PowerShell', 'run'],
  ['Edit', 'edit'],
  ['MultiEdit', 'edit'],
  ['Write', 'edit'],
  ['NotebookEdit', 'edit'],
  ['Read', 'read'],
  ['WebFetch', 'read'],
  ['Grep', 'search'],
  ['Glob', 'search'],
  ['WebSearch', 'search'],
]);

function linesOf(text: unknown): string[] {
  return textOf(text) === '' ? [] : textOf(text).replace(/\n$/, '').split('\n');
}

/** The lines that both texts start and end with are context. */
function diffOf(edit: Fields): string {
  const before = linesOf(edit.old_string);
  const after = linesOf(edit.new_string ?? edit.content ?? edit.new_source);
  const most = Math.min(before.length, after.length);
  let head = 0;
  while (head < most && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [
    ...before.slice(0, head).map((line) => ` ${line}`),
    ...before.slice(head, before.length - tail).map((line) => `-${line}`),
    ...after.slice(head, after.length - tail).map((line) => `+${line}`),
    ...after.slice(after.length - tail).map((line) => ` ${line}`),
  ].join('\n');
}

export function toolTitle(input: Fields, root: string): string {
  const path = textOf(input.file_path ?? input.notebook_path);
  if (path) return shownPath(path, root);
  return textOf(input.command ?? input.pattern ?? input.query ?? input.url ?? input.description);
}

/** The entry for a `tool_use` block. */
export function toolEntry(block: Fields, root: string): TranscriptEntry {
  const name = textOf(block.name);
  const input = fieldsOf(block.input);
  const action = ACTIONS.get(name) ?? 'other';
  const entry = { kind: 'tool', id: textOf(block.id), action, name, title: toolTitle(input, root) || name } as const;
  if (action === 'other') return { ...entry, detail: JSON.stringify(input, null, 2) };
  if (action !== 'edit') return entry;
  const edits = input.edits ? listOf(input.edits).map(fieldsOf) : [input];
  return { ...entry, detail: edits.map(diffOf).join('\n') };
}
