import type { Agent } from '../../../shared/agents/agent.ts';
import { type Fields, fieldsOf, recordsIn, textOf } from '../../../shared/json.ts';
import type { ToolAction, TranscriptEntry } from '../../../shared/transcript.ts';
import { headOf } from '../common/bounded-text.ts';
import { editDiff, shownPath } from '../common/entries.ts';

const TOOLS: [ToolAction, string[]][] = [
  ['run', ['Bash', 'PowerShell']],
  ['edit', ['Edit', 'MultiEdit', 'Write', 'NotebookEdit']],
  ['read', ['Read', 'WebFetch']],
  ['search', ['Grep', 'Glob', 'WebSearch']],
];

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
  const action = TOOLS.find(([, names]) => names.includes(name))?.[0] ?? 'other';
  const entry = { kind: 'tool', id: textOf(block.id), action, name, title: toolTitle(input, root) || name } as const;
  if (action === 'other') return { ...entry, detail: JSON.stringify(input, null, 2) };
  if (action !== 'edit') return entry;
  const edits = input.edits ? recordsIn(input.edits) : [input];
  return { ...entry, detail: edits.map(diffOf).join('\n') };
}

/** The main default tools. Setting `allowed_tools` removes every tool that it omits, so the advice lists these too. */
const USUAL_TOOLS = ['Bash', 'Read', 'Edit', 'Write', 'Glob', 'Grep'];
const PROTECTED = /(?<![\w.-])\.(vscode|idea|husky|claude|git|npmrc|gitconfig|gitmodules|mcp\.json)(?![\w.-])/;

/** From its `permission_denied` event. */
export interface Reason {
  type: string;
  text: string;
}

/** Says why Claude Code refused a tool. It suggests `allowed_tools` only where that would help. */
export function describeDenial(agent: Agent, tool: string, title: string, reason: Reason | undefined): string {
  const denied = `Claude Code was denied the tool ${tool}${title && ` (${title})`}.`;
  const granted = agent.allowed_tools ?? USUAL_TOOLS;
  const isByRule = reason?.type === 'rule';
  if (!granted.includes(tool) && !isByRule) {
    const list = [...granted, tool].map((name) => (/^\w+$/.test(name) ? name : JSON.stringify(name))).join(', ');
    return `${denied} To grant it, give the agent \`allowed_tools: [${list}]\`.`;
  }
  const file = reason?.type === 'safetyCheck' ? 'That' : !isByRule && PROTECTED.exec(title)?.[0];
  if (file) return `${denied} ${file} is a protected file, which it changes only with \`skip_permissions: true\`.`;
  return `${denied} ${headOf(reason?.text ?? '', 300)}`.trim();
}
