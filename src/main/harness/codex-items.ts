import { type Fields, fieldsOf } from '../../shared/json.ts';
import type { ToolAction, TranscriptEntry } from '../../shared/transcript.ts';
import { shownPath } from './entries.ts';
import { contentText, listOf, textOf } from './event-fields.ts';

interface Tool {
  action: ToolAction;
  name: string;
  title: string;
  detail?: string;
  output?: string;
}

/** `/bin/bash -lc 'npm test'` reads as `npm test`. Anything with more quoting stays as it is. */
function withoutShell(command: string): string {
  const match = /^\S*sh -l?c (?:'([^']*)'|"([^"\\]*)"|([^\s'"\\]+))$/.exec(command);
  return match?.[1] ?? match?.[2] ?? match?.[3] ?? command;
}

function toolOf(item: Fields, root: string): Tool | undefined {
  switch (item.type) {
    case 'command_execution': {
      const title = withoutShell(textOf(item.command));
      return { action: 'run', name: 'shell', title, output: textOf(item.aggregated_output) };
    }
    case 'file_change': {
      const paths = listOf(item.changes).map((change) => shownPath(textOf(fieldsOf(change).path), root));
      return { action: 'edit', name: 'apply_patch', title: paths.join(', ') };
    }
    case 'mcp_tool_call': {
      const name = `${textOf(item.server)}.${textOf(item.tool)}`;
      const output = textOf(fieldsOf(item.error).message) || contentText(fieldsOf(item.result).content);
      return { action: 'other', name, title: name, detail: JSON.stringify(item.arguments ?? {}, null, 2), output };
    }
    case 'web_search':
      return { action: 'search', name: 'web_search', title: textOf(item.query) };
    case 'todo_list': {
      const steps = listOf(item.items).map(fieldsOf);
      const detail = steps.map((step) => `[${step.completed ? 'x' : ' '}] ${textOf(step.text)}`).join('\n');
      return { action: 'other', name: 'update_plan', title: 'Plan', detail };
    }
    default:
      return undefined;
  }
}

/** The entries for an item that has started, changed or `completed`. */
export function itemEntries(item: Fields, id: string, completed: boolean, root: string): TranscriptEntry[] {
  if (item.type === 'agent_message') return [{ kind: 'message', id, text: textOf(item.text) }];
  if (item.type === 'reasoning') return completed ? [{ kind: 'thinking', text: textOf(item.text) }] : [];
  if (item.type === 'error') return [{ kind: 'notice', level: 'warning', text: textOf(item.message) }];
  const tool = toolOf(item, root);
  if (!tool) return [];
  const { output: text = '', ...shown } = tool;
  const entry: TranscriptEntry = { kind: 'tool', id, ...shown };
  if (!completed) return [entry];
  const ok = item.status !== 'failed' && item.status !== 'declined';
  return [
    entry,
    { kind: 'tool_result', id, ok, text, ...(typeof item.exit_code === 'number' && { exitCode: item.exit_code }) },
  ];
}
