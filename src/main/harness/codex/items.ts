import { type Fields, fieldsOf, listOf, recordsIn, textOf } from '../../../shared/json.ts';
import type { ToolAction, TranscriptEntry } from '../../../shared/transcript.ts';
import { contentText, linesOf, shownPath } from '../common/entries.ts';

const MAX_UNPAIRED = 50;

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
      const steps = recordsIn(item.items);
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
  const exit = typeof item.exit_code === 'number' && { exitCode: item.exit_code };
  return [entry, { kind: 'tool_result', id, ok, text, ...exit }];
}

type ToolEntry = TranscriptEntry & { kind: 'tool' };

/** Pairs each printed patch, which has only paths, with its lines in the session file. Either may come first. */
export class CodexEdits {
  readonly #root: string;
  #printed: { paths: string; entry: ToolEntry }[] = [];
  #written: { paths: string; detail: string }[] = [];

  constructor(root: string) {
    this.#root = root;
  }

  printed(item: Fields, entry: ToolEntry): void {
    const paths = listOf(item.changes).map((change) => textOf(fieldsOf(change).path));
    this.#printed = [...this.#printed, { paths: paths.sort().join('\n'), entry }].slice(-MAX_UNPAIRED);
  }

  written(changes: Fields): void {
    const paths = Object.keys(changes).sort();
    const heading = (path: string): string[] => (paths.length > 1 ? [`@${shownPath(path, this.#root)}`] : []);
    const detail = paths.flatMap((path) => [...heading(path), ...diffLines(fieldsOf(changes[path]))]).join('\n');
    this.#written = [...this.#written, { paths: paths.join('\n'), detail }].slice(-MAX_UNPAIRED);
  }

  /** The entries whose lines have become known, to replace those without. */
  paired(): ToolEntry[] {
    const entries: ToolEntry[] = [];
    this.#printed = this.#printed.filter(({ paths, entry }) => {
      const index = this.#written.findIndex((each) => each.paths === paths);
      if (index >= 0) entries.push({ ...entry, detail: this.#written.splice(index, 1)[0]?.detail });
      return index < 0;
    });
    return entries;
  }
}

function diffLines({ type, content, unified_diff: diff }: Fields): string[] {
  if (type !== 'update') return linesOf(textOf(content)).map((line) => `${type === 'delete' ? '-' : '+'}${line}`);
  // A hunk's heading becomes a gap, except before the first.
  return linesOf(textOf(diff)).flatMap((line, index) =>
    line.startsWith('@@') ? (index > 0 ? '@…' : []) : /^[-+ ]/.test(line) ? line : [],
  );
}
