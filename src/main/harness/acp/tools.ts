// An ACP tool call arrives as a series of updates, each with only the fields that changed.

import { type Fields, fieldsOf, listOf, recordsIn, textOf } from '../../../shared/json.ts';
import type { ToolAction, TranscriptEntry } from '../../../shared/transcript.ts';
import { contentText, editDiff, shownPath } from '../common/entries.ts';

const DIFF_CONTEXT = 3;
const ACTIONS = new Map<string, ToolAction>([
  ['execute', 'run'],
  ['edit', 'edit'],
  ['delete', 'edit'],
  ['move', 'edit'],
  ['read', 'read'],
  ['fetch', 'read'],
  ['search', 'search'],
]);

export interface Tool {
  kind: string;
  name: string;
  title: string;
  paths: string[];
  input: Fields;
  diffs: Fields[];
  output: string;
}

export const UNKNOWN_TOOL: Tool = { kind: 'other', name: '', title: '', paths: [], input: {}, diffs: [], output: '' };

export function changesFiles({ kind }: Tool): boolean {
  return ACTIONS.get(kind) === 'edit';
}

/** OpenCode reports the call of a tool that it was denied as a success with this title. */
export function isUnavailable({ title }: Tool): boolean {
  return title === 'Invalid Tool';
}

export function updated(tool: Tool, update: Fields): Tool {
  const content = recordsIn(update.content);
  const diffs = content.filter(({ type }) => type === 'diff');
  const blocks = content.filter(({ type }) => type === 'content').map((each) => each.content);
  const paths = [...listOf(update.locations), ...diffs].map((each) => textOf(fieldsOf(each).path)).filter(Boolean);
  const title = textOf(update.title) || tool.title;
  const kind = textOf(update.kind);
  return {
    // OpenCode asks about a folder with the kind "other", whatever the tool will do there.
    kind: kind === '' || kind === 'other' ? tool.kind : kind,
    // If the agent gives no name, a one-word title serves as the name.
    name: textOf(update.name) || tool.name || (/^\w+$/.test(title) ? title : kind || 'tool'),
    title,
    paths: paths.length > 0 ? [...new Set(paths)] : tool.paths,
    input: { ...tool.input, ...fieldsOf(update.rawInput) },
    diffs: diffs.length > 0 ? diffs : tool.diffs,
    output: contentText(blocks) || textOf(update.rawOutput) || textOf(fieldsOf(update.rawOutput).output) || tool.output,
  };
}

export function titleOf({ kind, name, title, paths, input }: Tool, root: string): string {
  const action = ACTIONS.get(kind);
  // When it asks for permission, OpenCode names a file's folder too.
  const named = paths.filter((path) => !paths.some((other) => other.startsWith(`${path}/`)));
  const files = action === 'edit' || action === 'read' ? named.map((path) => shownPath(path, root)).join(', ') : '';
  return files || (action && textOf(input.command ?? input.pattern ?? input.query ?? input.url)) || title || name;
}

function detailOf(tool: Tool, root: string): string | undefined {
  if (!ACTIONS.has(tool.kind)) return JSON.stringify(tool.input, null, 2);
  if (!changesFiles(tool)) return undefined;
  // OpenCode sends no diff for a file that it writes whole.
  const diffs = tool.diffs.length > 0 ? tool.diffs : [{ newText: tool.input.content }];
  const parts = diffs.flatMap(({ path, oldText, newText }: Fields) => [
    ...(diffs.length > 1 ? [`@ ${shownPath(textOf(path), root)}`] : []),
    editDiff(textOf(oldText), textOf(newText), DIFF_CONTEXT),
  ]);
  return parts.join('\n') || undefined;
}

export function planEntry(id: string, steps: unknown): TranscriptEntry {
  const lineOf = ({ status, content }: Fields): string => `[${status === 'completed' ? 'x' : ' '}] ${textOf(content)}`;
  const lines = recordsIn(steps).map(lineOf);
  return { kind: 'tool', id, action: 'other', name: 'plan', title: 'Plan', detail: lines.join('\n') };
}

export function toolEntry(id: string, tool: Tool, root: string): TranscriptEntry {
  // OpenCode keeps its plan with a tool.
  if (Array.isArray(tool.input.todos)) return planEntry(id, tool.input.todos);
  const detail = detailOf(tool, root);
  const action = ACTIONS.get(tool.kind) ?? 'other';
  return { kind: 'tool', id, action, name: tool.name, title: titleOf(tool, root), ...(detail && { detail }) };
}

export function resultEntry(id: string, tool: Tool, { status, rawOutput }: Fields): TranscriptEntry {
  const { exit_code: code, metadata } = fieldsOf(rawOutput);
  const exitCode = code ?? fieldsOf(metadata).exit;
  const ok = status === 'completed' && !exitCode && !isUnavailable(tool);
  const text = Array.isArray(tool.input.todos) ? '' : tool.output;
  return { kind: 'tool_result', id, ok, text, ...(typeof exitCode === 'number' && { exitCode }) };
}
