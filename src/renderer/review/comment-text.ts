import type { FileDiffMetadata, SelectedLineRange } from '@pierre/diffs';
import { abbreviate } from '../../shared/text.ts';
import type { Comment } from '../../shared/window/review.ts';
import { endsOf, positionOf, type Row, rowsOf } from './lines.ts';

const LONGEST_QUOTE = 2000;

/** Where a comment on these lines goes, and how it names and quotes them. */
export function describeRange(
  parsed: FileDiffMetadata,
  range: SelectedLineRange,
): (Pick<Comment, 'side' | 'line' | 'place' | 'quote'> & { changed: Pick<Comment, 'side' | 'line'> }) | undefined {
  const rows = rowsOf(parsed);
  const ends = endsOf(rows, range);
  const chosen = ends.includes(-1) ? expandedRows(parsed, range) : rows.slice(Math.min(...ends), Math.max(...ends) + 1);
  const last = chosen.at(-1);
  if (!last) return undefined;
  const kept = chosen.flatMap((row) => row.additions ?? []);
  const numbers = kept.length > 0 ? kept : chosen.flatMap((row) => row.deletions ?? []);
  const lines = numbers.length === 1 ? `line ${numbers[0]}` : `lines ${numbers[0]}–${numbers.at(-1)}`;
  return {
    ...positionOf(last),
    changed: positionOf(chosen.findLast(({ text }) => text[0] !== ' ') ?? last),
    place: kept.length > 0 ? lines : `old ${lines}`,
    quote: abbreviate(chosen.map(({ text }) => text).join('\n'), LONGEST_QUOTE),
  };
}

/** Lines outside the patch can be chosen only once the viewer has the whole file. */
function expandedRows(parsed: FileDiffMetadata, { start, end, side = 'additions' }: SelectedLineRange): Row[] {
  const first = Math.min(start, end);
  const lines = parsed[side === 'additions' ? 'additionLines' : 'deletionLines'].slice(first - 1, Math.max(start, end));
  return lines.map((text, index) => ({ hunk: 0, text: ` ${text.replace(/\r?\n$/, '')}`, [side]: first + index }));
}
