// How much of earlier applies a tree still has, judged by its content. The user may have reverted any of it, with a
// stash, a restore or an editor, and may have edited the rest. The answer is a tree with no edit of theirs, so it can be
// the base of the merge that brings in the next result: what they reverted comes again, and what they edited stays.

import type { Block, Span } from './line-diff.ts';
import {
  diffBlocks,
  isRegular,
  lengthOf,
  linesIn,
  readLines,
  spanAfter,
  touches,
  writeReplacing,
} from './line-diff.ts';
import { treeOf } from './merge.ts';
import type { Store } from './store.ts';
import type { Blob, Difference } from './trees.ts';
import { diffTrees, editTree, isSameBlob } from './trees.ts';

/** Which side of a change the tree has. */
type Side = 'newer' | 'older' | 'unclear';

interface Judged extends Difference {
  live?: Blob;
  /** One for each block, or one for a file that has none. */
  sides: Side[];
  blocks?: Block[];
}

/** Decides in place of the content, where a tree has neither side of a change. */
type IsBuiltOn = (path: string) => boolean;

/**
 * The tree that has, of each change between `versions`, the side that `live` has. `versions` begin with the base, and end
 * with the one that `live` is expected to hold.
 */
export async function heldTree(store: Store, versions: string[], live: string, isBuiltOn?: IsBuiltOn): Promise<string> {
  const [latest = live, ...earlier] = new Set(versions.toReversed());
  let held = await treeOf(store, latest);
  for (const older of earlier) held = await stepBack(store, older, held, live, isBuiltOn);
  return held;
}

async function stepBack(
  store: Store,
  older: string,
  newer: string,
  live: string,
  isBuiltOn?: IsBuiltOn,
): Promise<string> {
  const [changes, edits] = await Promise.all([diffTrees(store, older, newer), diffTrees(store, newer, live)]);
  const edited = new Map(edits.map(({ path, to }) => [path, to]));
  const files: Judged[] = [];
  for (const change of changes) {
    const file = { ...change, live: edited.has(change.path) ? edited.get(change.path) : change.to };
    files.push({ ...file, ...(await judgeFile(store, file, isBuiltOn === undefined)) });
  }
  // An unclear change goes the way of the others. A new file is no guide, since a stash or a restore leaves it in place.
  const overall = agreed(files.filter(({ from }) => from).flatMap(({ sides }) => sides)) ?? 'newer';
  const reverted: [string, Blob | undefined][] = [];
  for (const file of files) {
    const byContent = file.from ? (agreed(file.sides) ?? overall) : 'newer';
    const ifUnclear = isBuiltOn ? (isBuiltOn(file.path) ? 'newer' : 'older') : byContent;
    const blob = await withSides(
      store,
      file,
      file.sides.map((side) => (side === 'unclear' ? ifUnclear : side)),
    );
    if (!isSameBlob(blob, file.to)) reverted.push([file.path, blob]);
  }
  return reverted.length > 0 ? editTree(store, newer, reverted) : newer;
}

function agreed(sides: Side[]): Side | undefined {
  return (['newer', 'older'] as const).find((side) => sides.includes(side));
}

async function withSides(store: Store, { from, to, live, blocks }: Judged, sides: Side[]): Promise<Blob | undefined> {
  if (!blocks || !from || !to) return sides[0] === 'older' ? from : to;
  const mode = live?.mode === from.mode ? from.mode : to.mode;
  const back = blocks.filter((_, index) => sides[index] === 'older');
  if (back.length === 0 || back.length === blocks.length) return { mode, id: back.length === 0 ? to.id : from.id };
  const [before, after] = await Promise.all([readLines(store, from), readLines(store, to)]);
  const edits = back.map((block) => ({ span: block.after, lines: linesIn(before, block.before) }));
  return { mode, id: await writeReplacing(store, after, edits) };
}

async function judgeFile(
  store: Store,
  { from, to, live }: Omit<Judged, 'sides'>,
  mayGuess: boolean,
): Promise<Pick<Judged, 'sides' | 'blocks'>> {
  if (isSameBlob(live, to)) return { sides: ['newer'] };
  if (isSameBlob(live, from)) return { sides: ['older'] };
  if (!isRegular(from) || !isRegular(to) || !isRegular(live)) return { sides: ['unclear'] };
  const [blocks, sinceOlder, sinceNewer] = await Promise.all([
    diffBlocks(store, from, to),
    diffBlocks(store, from, live),
    diffBlocks(store, to, live),
  ]);
  if (!blocks || !sinceOlder || !sinceNewer) return { sides: ['unclear'] };
  const [older, newer, now] = await Promise.all([readLines(store, from), readLines(store, to), readLines(store, live)]);

  const has = (span: Span, edits: Block[]): boolean => lengthOf(span) > 0 && spanAfter(span, edits).isIntact;
  const sides = blocks.map(({ before, after }): Side => {
    if (has(after, sinceNewer)) return 'newer';
    if (has(before, sinceOlder)) return 'older';
    const nearby = sinceNewer.filter((edit) => touches(edit.before, after));
    if (nearby.length === 0) return 'newer';
    if (!sinceOlder.some((edit) => touches(edit.before, before))) return 'older';
    if (!mayGuess) return 'unclear';
    return likelierSide(
      { removed: linesIn(older, before), added: linesIn(newer, after) },
      {
        removed: nearby.flatMap((edit) => linesIn(newer, edit.before)),
        added: nearby.flatMap((edit) => linesIn(now, edit.after)),
      },
    );
  });
  return { sides, blocks };
}

type Edit = Record<'removed' | 'added', string[]>;

/** For lines that the user has edited: whether that began from the newer side, going by the words that only one side has. */
function likelierSide(change: Edit, edit: Edit): Side {
  const [changed, edited] = [wordBalance(change), wordBalance(edit)];
  const shareUndone = (sign: number): number | undefined => {
    const words = [...changed].filter(([, count]) => Math.sign(count) === sign);
    const undone = words.filter(([word]) => Math.sign(edited.get(word) ?? 0) === -sign);
    return words.length > 0 ? undone.length / words.length : undefined;
  };
  const [newWordsGone, oldWordsBack] = [shareUndone(1), shareUndone(-1)];
  if ((oldWordsBack ?? 0) > 0.5 && (newWordsGone ?? 1) > 0.5) return 'older';
  if ((newWordsGone ?? 0) < 0.5) return 'newer';
  if (oldWordsBack !== undefined) return 'unclear';
  // The change only added words, and those are gone. Lines that it added may have been rewritten, or removed.
  const growth = ({ added, removed }: Edit): number => added.length - removed.length;
  return growth(change) + growth(edit) <= 0 ? 'older' : 'unclear';
}

/** How many more of each word there are after the edit. */
function wordBalance({ removed, added }: Edit): Map<string, number> {
  const balance = new Map<string, number>();
  for (const [lines, step] of [
    [added, 1],
    [removed, -1],
  ] as const) {
    for (const word of lines.join('').match(/\w+|\S/g) ?? []) balance.set(word, (balance.get(word) ?? 0) + step);
  }
  return balance;
}
