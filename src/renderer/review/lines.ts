// A file's patch as the viewer takes it, and as rows for the keyboard and for quoting.
import { type FileDiffMetadata, processFile, type SelectedLineRange, type SelectionSide } from '@pierre/diffs';
import type { FileDiff } from '../../shared/window/review.ts';

export interface Row {
  hunk: number;
  /** With its sign: a plus, a minus or a space. */
  text: string;
  /** Its number on each side that has it. */
  deletions?: number;
  additions?: number;
}

/** Absent if the file has no lines to show. */
export function parseDiff({ path, patch }: FileDiff): FileDiffMetadata | undefined {
  // Of a file that became a link, the second section is what it is now.
  const section = patch?.slice(patch.lastIndexOf('\ndiff --git ') + 1);
  const parsed = section ? processFile(section, { isGitDiff: true }) : undefined;
  return parsed?.hunks.length ? { ...parsed, name: path } : undefined;
}

/** In the viewer's order, which pairs like lines and so is not always git's. */
export function rowsOf(parsed: FileDiffMetadata | undefined): Row[] {
  const rows: Row[] = [];
  if (!parsed) return rows;
  const signed = (sign: string, line = ''): string => sign + line.replace(/\r?\n$/, '');
  for (const [hunk, { additionStart, deletionStart, hunkContent }] of parsed.hunks.entries()) {
    let [before, after] = [deletionStart, additionStart];
    for (const part of hunkContent) {
      const [kept, removed, added] = part.type === 'context' ? [part.lines, 0, 0] : [0, part.deletions, part.additions];
      for (let at = 0; at < removed; at++) {
        rows.push({ hunk, text: signed('-', parsed.deletionLines[part.deletionLineIndex + at]), deletions: before++ });
      }
      for (let at = 0; at < kept + added; at++) {
        const text = signed(kept > 0 ? ' ' : '+', parsed.additionLines[part.additionLineIndex + at]);
        rows.push({ hunk, text, deletions: kept > 0 ? before++ : undefined, additions: after++ });
      }
    }
  }
  return rows;
}

export function positionOf({ additions, deletions = 0 }: Row): { side: SelectionSide; line: number } {
  return additions === undefined ? { side: 'deletions', line: deletions } : { side: 'additions', line: additions };
}

/** The rows at a range's two ends, in the order of its making. -1 is a line of expanded context. */
export function endsOf(rows: Row[], range: SelectedLineRange): [anchor: number, head: number] {
  const { start, side = 'additions', end, endSide = side } = range;
  return [rows.findIndex((row) => row[side] === start), rows.findIndex((row) => row[endSide] === end)];
}

/** The line above each hunk's first change, or 0 at the top of the file. */
export function hunkOpenings({ hunks }: FileDiffMetadata): number[] {
  return hunks.map(({ additionStart, hunkContent: [first] }) =>
    first?.type === 'context' ? additionStart + first.lines - 1 : 0,
  );
}
