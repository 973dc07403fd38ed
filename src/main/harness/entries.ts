import { isAbsolute, relative, sep } from 'node:path';
import type { TranscriptEntry } from '../../shared/transcript.ts';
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

/** A path in the workspace reads as it does in the repository. */
export function shownPath(path: string, root: string): string {
  if (!root || !isAbsolute(path)) return path;
  const inside = relative(root, path);
  return inside.split(sep)[0] === '..' || isAbsolute(inside) ? path : inside || '.';
}
