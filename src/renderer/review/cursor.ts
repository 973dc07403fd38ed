// Where the keys are in a diff, and how they move.
import type { SelectedLineRange } from '@pierre/diffs';
import type { FileDiff } from '../../shared/window/review.ts';
import { endsOf, positionOf, type Row } from './lines.ts';

export interface Cursor {
  path: string;
  /** Absent on the file's header. */
  range?: SelectedLineRange;
  /** The keys go on from here, but no lines are marked. */
  isHidden?: boolean;
}

function rangeOf(anchor: Row, head: Row = anchor): SelectedLineRange {
  const [from, to] = [positionOf(anchor), positionOf(head)];
  return { start: from.line, side: from.side, end: to.line, endSide: to.side };
}

/** The row that a cursor is on, or -1. */
export function headOf(rows: Row[], cursor: Cursor | undefined): number {
  return cursor?.range ? endsOf(rows, cursor.range)[1] : -1;
}

export function nextFile(files: FileDiff[], cursor: Cursor | undefined, step: 1 | -1): Cursor | undefined {
  const file = files[files.findIndex(({ path }) => path === cursor?.path) + step];
  return file && { path: file.path };
}

/** The first change of the next hunk. A file that shows no lines is one stop. */
export function nextHunk(
  files: FileDiff[],
  shownRows: (file: FileDiff) => Row[],
  cursor: Cursor | undefined,
  step: 1 | -1,
): Cursor | undefined {
  const at = files.findIndex(({ path }) => path === cursor?.path);
  const stop = ({ path }: FileDiff, rows: Row[], hunk: number): Cursor | undefined => {
    const row = rows.find((each) => each.hunk === hunk && each.text[0] !== ' ');
    return row && { path, range: rangeOf(row) };
  };
  const [current, neighbour] = [files[at], files[at + step]];
  const here = current ? shownRows(current) : [];
  const within = current && stop(current, here, (here[headOf(here, cursor)]?.hunk ?? -1) + step);
  if (within || !neighbour) return within;
  const rows = shownRows(neighbour);
  return stop(neighbour, rows, step === 1 ? 0 : (rows.at(-1)?.hunk ?? 0)) ?? { path: neighbour.path };
}

export function nextLine(rows: Row[], cursor: Cursor, step: 1 | -1, isExtending: boolean): Cursor | undefined {
  const [anchor, head] = cursor.range ? endsOf(rows, cursor.range) : [-1, -1];
  const row = rows[head + step];
  return row && { path: cursor.path, range: rangeOf((isExtending && rows[anchor]) || row, row) };
}
