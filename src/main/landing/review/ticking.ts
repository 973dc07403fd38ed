// The ticks of the diff on show. They are worked out from what is unticked, by content, so every diff agrees on them.

import { FanfoldError } from '../../../shared/problem.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { selectedTasks } from '../../../shared/run/rules/selected-tasks.ts';
import type { ShownRange, Ticked, Ticks } from '../../../shared/window/review.ts';
import type { Found, Part } from '../../git/left-out.ts';
import { blocksOf, findBlocks, isAbout } from '../../git/left-out.ts';
import type { Block } from '../../git/line-diff.ts';
import { lengthOf, overlaps, touches } from '../../git/line-diff.ts';
import type { Store } from '../../git/store.ts';
import type { RawChange } from '../../git/trees.ts';
import { diffWithRenames, isSameBlob } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { storeOf } from '../../storage/project-store.ts';
import type { Unticked, UntickedPart } from '../results/ticks.ts';
import { keepUnticked, partsAmong, readUnticked, winnersAt } from '../results/ticks.ts';

/** A diff that the page has been given, and the task whose own change it is, if it is one's. */
export interface Shown {
  range: ShownRange;
  taskId?: string;
}

export function storeOfBase(engine: Engine, { bases }: Run, base: string): Store {
  const project = [...bases].find(([, commit]) => commit === base)?.[0];
  if (project === undefined) throw new FanfoldError('not_found', { message: 'That diff is not of this run.' });
  return storeOf(engine, project);
}

/** Those that the diff can show, by path. */
function partsShown(
  run: Run,
  { tasks, parts }: Unticked,
  { range, taskId }: Shown,
): Map<string, (UntickedPart & Part)[]> {
  const ids = taskId === undefined ? selectedTasks(run, [], tasks).map(({ id }) => id) : [taskId];
  return Map.groupBy(partsAmong(run, parts, range.base, ids), ({ path }) => path);
}

async function hunkTicks(store: Store, change: RawChange, parts: Part[]): Promise<Ticked[]> {
  const isAll = ({ blocks, from, to }: Part): boolean =>
    !blocks && isSameBlob(from, change.from) && isSameBlob(to, change.to);
  if (parts.some(isAll)) return [false];
  const shown = await blocksOf(store, change);
  const found: Found[] = [];
  for (const part of parts) {
    const blocks = await blocksOf(store, part);
    if (!blocks && isAbout(part, change.to)) return [false];
    if (!shown?.length && !part.blocks && (part.oldPath || part.from?.mode !== part.to?.mode)) return [false];
    found.push(...(await findBlocks(store, part, blocks ?? [], change.to)));
  }
  return [...Map.groupBy(shown ?? [], ({ hunk }) => hunk).values()].map((blocks) => {
    const out = new Map(found.filter((each) => isIn(blocks, each)).map((each) => [each.span.start, each]));
    const outLines = [...out.values()].reduce((sum, { span, lines }) => sum + lengthOf(span) + lines.length, 0);
    const allLines = blocks.reduce((sum, { before, after }) => sum + lengthOf(before) + lengthOf(after), 0);
    return out.size === 0 || (outLines < allLines && 'mixed');
  });
}

function isIn(blocks: Block[], { span }: Found): boolean {
  return blocks.some(({ after }) => (lengthOf(span) === 0 ? touches : overlaps)(after, span));
}

export async function readTicks(engine: Engine, run: Run, shown: Shown): Promise<Ticks> {
  const store = storeOfBase(engine, run, shown.range.base);
  const byPath = partsShown(run, await readUnticked(engine, run), shown);
  const ticks: Ticks = new Map();
  for (const change of byPath.size > 0 ? await diffWithRenames(store, shown.range.from, shown.range.to) : []) {
    const parts = byPath.get(change.path);
    if (parts) ticks.set(change.path, await hunkTicks(store, change, parts));
  }
  return ticks;
}

/** Ticks or unticks whole files or, with `hunk`, one hunk of each. */
export async function tick(
  engine: Engine,
  run: Run,
  shown: Shown,
  { paths, hunk, isTicked }: { paths: string[]; hunk?: number; isTicked: boolean },
): Promise<void> {
  const { range, taskId } = shown;
  const store = storeOfBase(engine, run, range.base);
  const unticked = await readUnticked(engine, run);
  const [byPath, winners, wanted] = [partsShown(run, unticked, shown), winnersAt(run), new Set(paths)];
  const changed = new Map<string, UntickedPart[]>();
  for (const change of (await diffWithRenames(store, range.from, range.to)).filter(({ path }) => wanted.has(path))) {
    const { path } = change;
    const known = byPath.get(path) ?? [];
    const all = hunk === undefined && known.length === 0 ? undefined : await blocksOf(store, change);
    const meant = all?.filter((block) => (hunk ?? block.hunk) === block.hunk);
    const parts = await lessAll(store, known, change, meant);
    const part = { ...change, base: range.base, taskId, winners: winners(path) };
    if (!isTicked) parts.push({ ...part, blocks: hunk === undefined ? undefined : meant });
    // With its last hunk, the file's rename or new mode goes too.
    const isAllOut = !isTicked && hunk !== undefined && (await hunkTicks(store, change, parts)).every((each) => !each);
    changed.set(path, isAllOut ? [...(await lessAll(store, parts, change, all)), part] : parts);
  }
  const replaced = new Set([...changed.keys()].flatMap((path) => byPath.get(path) ?? []).map(keyOf));
  const others = unticked.parts.filter((part) => !replaced.has(keyOf(part)));
  await keepUnticked(engine.home, run.info.id, { ...unticked, parts: [...others, ...[...changed.values()].flat()] });
}

function keyOf({ base, taskId, path }: UntickedPart): string {
  return JSON.stringify([base, taskId, path]);
}

async function lessAll(
  store: Store,
  parts: UntickedPart[],
  change: RawChange,
  blocks: Block[] | undefined,
): Promise<UntickedPart[]> {
  return (await Promise.all(parts.map((part) => lessWhatIsIn(store, part, change, blocks)))).flat();
}

/** What is left of the part once those blocks of the change on show, or all of it, are no longer part of it. */
async function lessWhatIsIn(
  store: Store,
  part: UntickedPart & Part,
  change: RawChange,
  meant: Block[] | undefined,
): Promise<UntickedPart[]> {
  const blocks = await blocksOf(store, part);
  if (!blocks) return isAbout(part, change.to) ? [] : [part];
  const gone = (await findBlocks(store, part, blocks, change.to)).filter((each) => !meant || isIn(meant, each));
  const rest = blocks.filter((block) => !gone.some((each) => each.block === block));
  const hasOwnName = !part.blocks && (part.oldPath || part.from?.mode !== part.to?.mode);
  if (gone.length === 0 && !hasOwnName) return [part];
  return rest.length > 0 ? [{ ...part, blocks: rest }] : [];
}

export async function untickTasks(engine: Engine, run: Run, tasks: string[]): Promise<void> {
  await keepUnticked(engine.home, run.info.id, { ...(await readUnticked(engine, run)), tasks });
}
