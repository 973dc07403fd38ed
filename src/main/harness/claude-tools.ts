import { type Fields, fieldsOf } from '../../shared/json.ts';
import type { ToolAction, TranscriptEntry } from '../../shared/transcript.ts';
import { editDiff } from './edit-diff.ts';
import { shownPath } from './entries.ts';
import { listOf, textOf } from './event-fields.ts';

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

function diffOf(edit: Fields): string {
  return editDiff(textOf(edit.old_string), textOf(edit.new_string ?? edit.content ?? edit.new_source));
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
