// Changes within a file, as ranges of lines. Text is latin1 here, so that every byte is kept.

import type { Store } from './store.ts';
import { storeGit } from './store.ts';
import type { Blob } from './trees.ts';
import { MODE, readBlob, writeBlob } from './trees.ts';

/** The lines from `start` up to `end`, counted from 0. An empty span is a place between two lines. */
export interface Span {
  start: number;
  end: number;
}

/** Changed lines that have no unchanged one between them. */
export interface Block {
  before: Span;
  after: Span;
  /** The position of its hunk in the file's patch. */
  hunk: number;
}

export const lengthOf = ({ start, end }: Span): number => end - start;

export function isRegular(blob: Blob | undefined): blob is Blob {
  return blob?.mode === MODE.file || blob?.mode === MODE.program;
}

/** Undefined if either blob is binary. */
export async function diffBlocks(store: Store, from: Blob, to: Blob): Promise<Block[] | undefined> {
  if (from.id === to.id) return [];
  const diff = await storeGit(store).bytes(['diff', '--no-ext-diff', '--no-textconv', from.id, to.id]);
  const blocks: Block[] = [];
  let [before, after, hunk] = [0, 0, -1];
  // Split by hand: a regular expression would also start a line after a carriage return.
  for (const line of diff.toString('latin1').split('\n')) {
    const header = /^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@/.exec(line);
    if (header) {
      // An empty side names the line before it.
      [before, after, hunk] = [
        Number(header[1]) - (header[2] ? 0 : 1),
        Number(header[3]) - (header[4] ? 0 : 1),
        hunk + 1,
      ];
    } else if (hunk >= 0 && line.startsWith(' ')) {
      [before, after] = [before + 1, after + 1];
    } else if (hunk >= 0 && /^[-+]/.test(line)) {
      let block = blocks.at(-1);
      if (block?.before.end !== before || block.after.end !== after) {
        block = { before: { start: before, end: before }, after: { start: after, end: after }, hunk };
        blocks.push(block);
      }
      if (line.startsWith('-')) block.before.end = ++before;
      else block.after.end = ++after;
    }
  }
  return hunk >= 0 ? blocks : undefined;
}

export async function readLines(store: Store, { id }: Blob): Promise<string[]> {
  return (await readBlob(store, id)).toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function linesIn(lines: readonly string[], { start, end }: Span): string[] {
  return lines.slice(start, end);
}

/** A blob of `lines` with some replaced. Of two spans that overlap, the first counts. */
export function writeReplacing(
  store: Store,
  lines: string[],
  edits: { span: Span; lines: string[] }[],
): Promise<string> {
  const parts: string[][] = [];
  let at = 0;
  for (const edit of edits.toSorted((a, b) => a.span.start - b.span.start || a.span.end - b.span.end)) {
    if (edit.span.start < at) continue;
    parts.push(lines.slice(at, edit.span.start), edit.lines);
    at = edit.span.end;
  }
  // A last line with no ending needs one if it is the last no longer.
  const all = [...parts, lines.slice(at)].flat();
  const text = all
    .map((line, index) => (line.endsWith('\n') || index === all.length - 1 ? line : `${line}\n`))
    .join('');
  return writeBlob(store, Buffer.from(text, 'latin1'));
}

/** They share a line, or one is a place inside the other, or they are the same place. */
export function overlaps(a: Span, b: Span): boolean {
  return (a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end);
}

export function touches(a: Span, b: Span): boolean {
  return a.start <= b.end && b.start <= a.end;
}

/** Where the lines of `span` are after `edits`. If edits overlap it, the span grows to hold all that those wrote. */
export function spanAfter(span: Span, edits: readonly Block[]): Span & { isIntact: boolean } {
  const hits = edits.filter(({ before }) => overlaps(before, span));
  const [first, last] = [hits[0], hits.at(-1)];
  if (!first || !last) {
    const previous = edits.findLast(({ before }) => before.end <= span.start);
    const shift = previous ? previous.after.end - previous.before.end : 0;
    return { start: span.start + shift, end: span.end + shift, isIntact: true };
  }
  return {
    start: first.after.start - Math.max(0, first.before.start - span.start),
    end: last.after.end + Math.max(0, span.end - last.before.end),
    isIntact: false,
  };
}
