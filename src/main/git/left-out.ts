// Takes the parts that a person has unticked out of a tree. A part is kept as the two blobs that it was shown between,
// so that it can be found by its content in any other version of the file.

import type { Block, Span } from './line-diff.ts';
import { diffBlocks, isRegular, linesIn, overlaps, readLines, spanAfter, writeReplacing } from './line-diff.ts';
import { treeOf } from './merge.ts';
import type { Store } from './store.ts';
import type { Blob, RawChange } from './trees.ts';
import { editTree, isSameBlob, listTree } from './trees.ts';

/** A change of one file: all of it, or some blocks. */
export interface Part extends RawChange {
  blocks?: Block[];
  /** For a file that has no lines to go by: it stays out even if its content is no longer `to`. */
  byPath?: boolean;
}

/** One block of a part, as found in another version of the file. */
export interface Found {
  block: Block;
  span: Span;
  /** What was there before the change. */
  lines: string[];
}

/** Undefined if the change can only be taken whole. */
export async function blocksOf(store: Store, { from, to, blocks }: Part): Promise<Block[] | undefined> {
  return blocks ?? (isRegular(from) && isRegular(to) ? diffBlocks(store, from, to) : undefined);
}

function indexOfLines(lines: string[], sought: string[], { start, end }: Span): number | undefined {
  const isSame = (a: string | undefined, b: string): boolean => a?.replace(/\r?\n$/, '') === b.replace(/\r?\n$/, '');
  for (let at = Math.max(0, start); at + sought.length <= end; at += 1) {
    if (sought.every((line, index) => isSame(lines[at + index], line))) return at;
  }
  return undefined;
}

/** Where `blob` has those blocks of the part. One whose lines were changed again is another change, and is not found. */
export async function findBlocks(
  store: Store,
  { from, to }: Part,
  blocks: Block[],
  blob: Blob | undefined,
): Promise<Found[]> {
  if (!from || !to || !isRegular(blob) || blocks.length === 0) return [];
  const [since, sinceBefore] = await Promise.all([diffBlocks(store, to, blob), diffBlocks(store, from, blob)]);
  if (!since || !sinceBefore) return [];
  const [before, after, now] = await Promise.all([
    readLines(store, from),
    readLines(store, to),
    readLines(store, blob),
  ]);
  return blocks.flatMap((block) => {
    const [lines, added] = [linesIn(before, block.before), linesIn(after, block.after)];
    const { isIntact, ...region } = spanAfter(block.after, since);
    // The lines that it removed are there again.
    if (added.length === 0 && spanAfter(block.before, sinceBefore).isIntact) return [];
    if (isIntact || added.length === 0) return isIntact ? { block, span: region, lines } : [];
    // Git may match a brace or a blank line of the block with one in lines that were added beside it.
    const start = indexOfLines(now, added, region);
    const span = start === undefined ? undefined : { start, end: start + added.length };
    return span && sinceBefore.some((edit) => overlaps(edit.after, span)) ? { block, span, lines } : [];
  });
}

/** Whether a tree that has `blob` at the part's path has a change that the part, which has no blocks, is about. */
export function isAbout({ from, to, oldPath, byPath }: Part, blob: Blob | undefined): boolean {
  return isSameBlob(blob, to) || (!!byPath && !!blob && !!to && (!!oldPath || !isSameBlob(blob, from)));
}

/** The tree of `commit` without these parts. A rename or a new mode stays unless its whole file is left out. */
export async function withoutParts(store: Store, commit: string, parts: readonly Part[]): Promise<string> {
  if (parts.length === 0) return treeOf(store, commit);
  const files = await listTree(store, commit);
  const edits = new Map<string, Blob | undefined>();
  const blobAt = (path: string): Blob | undefined => (edits.has(path) ? edits.get(path) : files.get(path));
  for (const part of parts) {
    const { path, oldPath = path, from, to } = part;
    const blob = blobAt(path);
    const blocks = !part.blocks && isSameBlob(blob, to) ? undefined : await blocksOf(store, part);
    if (blocks ? !blob : !isAbout(part, blob)) continue;
    let rest = from;
    if (blocks && blob) {
      const found = await findBlocks(store, part, blocks, blob);
      const id = found.length > 0 ? await writeReplacing(store, await readLines(store, blob), found) : blob.id;
      rest = { id, mode: !part.blocks && from && blob.mode === to?.mode ? from.mode : blob.mode };
    }
    edits.set(path, undefined);
    edits.set(part.blocks || blobAt(oldPath) ? path : oldPath, rest);
  }
  return editTree(store, commit, edits);
}
