// A file's patch as the viewer takes it, and as rows for the keyboard and for quoting.
import { type FileDiffMetadata, processFile, type SelectedLineRange, type SelectionSide } from '@pierre/diffs';
import type { FileDiff } from '../../shared/review.ts';

export interface Row {
  hunk: number;
  /** With its sign: a plus, a minus or a space. */
  text: string;
  /** Its number on each side that has it. */
  deletions?: number;
  additions?: number;
}

/** Of a file that became a link, the second section is what it is now. */
function shownSection(patch = ''): string {
  return patch.slice(patch.lastIndexOf('\ndiff --git ') + 1);
}

/** Absent if the file has no lines to show. */
export function parseDiff({ path, patch }: FileDiff): FileDiffMetadata | undefined {
  const parsed = patch ? processFile(shownSection(patch), { isGitDiff: true }) : undefined;
  return parsed?.hunks.length ? { ...parsed, name: path } : undefined;
}

export function rowsOf({ patch }: FileDiff): Row[] {
  const rows: Row[] = [];
  let [hunk, before, after] = [-1, 0, 0];
  for (const text of shownSection(patch).split('\n')) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [hunk, before, after] = [hunk + 1, Number(header[1]), Number(header[2])];
    else if (hunk === -1) continue;
    else if (text[0] === '+') rows.push({ hunk, text, additions: after++ });
    else if (text[0] === '-') rows.push({ hunk, text, deletions: before++ });
    else if (text[0] === ' ') rows.push({ hunk, text, deletions: before++, additions: after++ });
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
