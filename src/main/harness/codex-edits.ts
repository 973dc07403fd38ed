// Codex prints which files a patch touched. Only its session file has the lines.

import { type Fields, fieldsOf } from '../../shared/json.ts';
import type { TranscriptEntry } from '../../shared/transcript.ts';
import { shownPath } from './entries.ts';
import { listOf, textOf } from './event-fields.ts';

const MOST_UNPAIRED = 50;

type ToolEntry = TranscriptEntry & { kind: 'tool' };

/** Pairs the two accounts of each patch, which share no id and come in either order. */
export class CodexEdits {
  readonly #root: string;
  #printed: { paths: string; entry: ToolEntry }[] = [];
  #written: { paths: string; detail: string }[] = [];

  constructor(root: string) {
    this.#root = root;
  }

  printed(item: Fields, entry: ToolEntry): void {
    const paths = listOf(item.changes).map((change) => textOf(fieldsOf(change).path));
    this.#printed = [...this.#printed, { paths: paths.sort().join('\n'), entry }].slice(-MOST_UNPAIRED);
  }

  written(changes: Fields): void {
    const paths = Object.keys(changes).sort();
    const detail = paths
      .flatMap((path) => [
        ...(paths.length > 1 ? [`@${shownPath(path, this.#root)}`] : []),
        ...diffLines(fieldsOf(changes[path])),
      ])
      .join('\n');
    this.#written = [...this.#written, { paths: paths.join('\n'), detail }].slice(-MOST_UNPAIRED);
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
  const linesOf = (text: unknown): string[] => (textOf(text) ? textOf(text).replace(/\n$/, '').split('\n') : []);
  if (type !== 'update') return linesOf(content).map((line) => `${type === 'delete' ? '-' : '+'}${line}`);
  // A hunk's heading becomes a gap, except before the first.
  return linesOf(diff).flatMap((line, index) =>
    line.startsWith('@@') ? (index > 0 ? '@…' : []) : /^[-+ ]/.test(line) ? line : [],
  );
}
