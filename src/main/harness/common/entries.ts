import { isAbsolute, relative, sep } from 'node:path';
import { fieldsOf, listOf, textOf } from '../../../shared/json.ts';
import type { TranscriptEntry } from '../../../shared/transcript.ts';
import { headOf, tailOf } from './bounded-text.ts';

const MAX_PROSE = 100_000;
const MAX_DETAIL = 16_000;
const MAX_TITLE = 2000;
const GAP = '\n…\n';

/** Cuts an entry to a size that a pane can hold. */
export function boundEntry(entry: TranscriptEntry): TranscriptEntry {
  let omitted = 0;
  function cut(text: string, length: number, keep: 'start' | 'both ends' = 'start'): string {
    if (text.length <= length) return text;
    const parts = keep === 'start' ? [headOf(text, length)] : [headOf(text, length / 2), tailOf(text, length / 2)];
    omitted += text.length - parts.join('').length;
    return parts.join(GAP);
  }

  const bounded = { ...entry };
  if (bounded.kind === 'tool') {
    bounded.title = cut(bounded.title, MAX_TITLE);
    if (bounded.detail) bounded.detail = cut(bounded.detail, MAX_DETAIL);
  } else if (bounded.kind === 'tool_result' || bounded.kind === 'notice') {
    bounded.text = cut(bounded.text, MAX_DETAIL, 'both ends');
  } else {
    bounded.text = cut(bounded.text, MAX_PROSE);
  }
  return omitted > 0 ? { ...bounded, omitted } : entry;
}

/** Makes a path inside the workspace relative to it, and leaves others as they are. */
export function shownPath(path: string, root: string): string {
  if (!root || !isAbsolute(path)) return path;
  const inside = relative(root, path);
  return inside.split(sep)[0] === '..' || isAbsolute(inside) ? path : inside || '.';
}

export function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

/** One edit as diff lines. The lines that both texts start and end with are context, up to `context` on each side. */
export function editDiff(oldText: string, newText: string, context = Number.POSITIVE_INFINITY): string {
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  const most = Math.min(before.length, after.length);
  let head = 0;
  while (head < most && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const end = after.length - tail;
  return [
    ...before.slice(Math.max(0, head - context), head).map((line) => ` ${line}`),
    ...before.slice(head, before.length - tail).map((line) => `-${line}`),
    ...after.slice(head, end).map((line) => `+${line}`),
    ...after.slice(end, end + context).map((line) => ` ${line}`),
  ].join('\n');
}

/** The text of a tool's result, which is a string or a list of content blocks. */
export function contentText(content: unknown): string {
  if (typeof content === 'string') return content;
  const blocks = listOf(content).map(fieldsOf);
  return blocks.map((block) => textOf(block.text) || `[${textOf(block.type)}]`).join('\n');
}
