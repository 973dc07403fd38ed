import type { Run } from '../../../shared/run/model/state.ts';
import { agentNameOf } from '../../../shared/run/model/task.ts';
import { codeOfAll, selectedTasks, tasksAt } from '../../../shared/run/rules/selected-tasks.ts';
import type { ShownRange } from '../../../shared/window/review.ts';
import { blocksOf } from '../../git/left-out.ts';
import { diffBlocks, isRegular, overlaps, spanAfter } from '../../git/line-diff.ts';
import type { RawChange } from '../../git/trees.ts';
import { diffWithRenames } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { readUnticked } from '../results/ticks.ts';
import { storeOfBase } from './ticking.ts';

/** The agent's task that wrote this line of the combined result or removed it, or else changed the nearest one. */
export async function authorOfLine(
  engine: Engine,
  run: Run,
  range: ShownRange,
  { path, side, line }: { path: string; side: 'additions' | 'deletions'; line: number },
): Promise<string | undefined> {
  const store = storeOfBase(engine, run, range.base);
  const changeAt = async (from: string, to: string, paths: (string | undefined)[]): Promise<RawChange | undefined> =>
    (await diffWithRenames(store, from, to)).find((change) => paths.includes(change.path));
  const shown = await changeAt(range.from, range.to, [path]);
  const paths = [path, shown?.oldPath ?? path];
  const tasks = selectedTasks(run, [], (await readUnticked(engine, run)).tasks);
  const writers = codeOfAll(run, tasksAt(run, tasks.filter(agentNameOf), paths));
  const [end, blockSide] = side === 'additions' ? (['to', 'after'] as const) : (['from', 'before'] as const);

  let nearest = { taskId: writers.at(-1)?.task.id, distance: Infinity };
  for (const { task, start, commit } of writers.length > 1 ? writers : []) {
    const own = await changeAt(start, commit, paths);
    const [seen, theirs] = [shown?.[end], own?.[end]];
    const edits = isRegular(seen) && isRegular(theirs) && (await diffBlocks(store, seen, theirs));
    if (!own || !edits) continue;
    const { isIntact, ...place } = spanAfter({ start: line - 1, end: line }, edits);
    // A task that added or deleted the file did so to every line of it.
    const spans = (await blocksOf(store, own))?.map((block) => block[blockSide]) ?? [place];
    const gaps = spans.map((span) =>
      overlaps(span, place) ? 0 : 1 + Math.max(span.start - place.end, place.start - span.end, 0),
    );
    const distance = isIntact ? Math.min(...gaps) : Infinity;
    if (distance <= nearest.distance) nearest = { taskId: task.id, distance };
  }
  return nearest.taskId;
}
