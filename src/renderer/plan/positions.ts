import { computeWaves } from '../../shared/graph/schedule.ts';
import type { Draft, DraftTask } from '../../shared/plan/draft.ts';
import type { Positions } from '../../shared/plan/edit/edits.ts';
import { layOut } from '../ui/graph/layout.ts';

export type Point = [x: number, y: number];

export const NODE_SIZE = { width: 184, height: 104 };
export const STEP = { x: NODE_SIZE.width + 72, y: NODE_SIZE.height + 24 };
const GAP = 8;
/** Above this many tasks and edges, dagre would hold up the window. */
const MOST_FOR_DAGRE = 300;

let lastLayout: { shape: string; positions: Positions } | undefined;

export function tidyPositions(tasks: readonly DraftTask[]): Positions {
  const graph = tasks.map(({ id, depends_on }) => ({ id, depends_on }));
  const shape = JSON.stringify(graph);
  if (lastLayout?.shape === shape) return lastLayout.positions;
  const positions = new Map<string, [number, number]>();
  if (graph.reduce((size, { depends_on }) => size + 1 + depends_on.length, 0) <= MOST_FOR_DAGRE) {
    for (const [id, { x, y }] of layOut(graph, NODE_SIZE)) positions.set(id, [x, y]);
  } else {
    const { waves, stuck } = computeWaves(tasks);
    for (const [column, ids] of [...waves, stuck].entries()) {
      for (const [row, id] of ids.entries()) positions.set(id, [column * STEP.x, row * STEP.y]);
    }
  }
  lastLayout = { shape, positions };
  return positions;
}

export function isLarge(taskCount: number): boolean {
  return taskCount > 100;
}

/** In such a plan the other tasks stand where Tidy would put them, so that one move is one line and not hundreds. */
export function isMostlyUnplaced(taskCount: number, placedCount: number): boolean {
  return isLarge(taskCount) && placedCount < taskCount / 2;
}

const known = new WeakMap<Draft, Positions>();

export function positionsOf(draft: Draft | undefined): Positions {
  if (!draft) return new Map();
  const positions = known.get(draft) ?? arrange(draft);
  known.set(draft, positions);
  return positions;
}

function arrange({ layout, tasks }: Draft): Positions {
  if (layout.size === tasks.length) return layout;
  if (isMostlyUnplaced(tasks.length, layout.size)) return new Map([...tidyPositions(tasks), ...layout]);
  // The few that were added by hand go below the others.
  const top = [...layout.values()].reduce((lowest, [, y]) => Math.max(lowest, y + STEP.y), 0);
  const rest = [...tidyPositions(tasks.filter(({ id }) => !layout.has(id)))];
  return new Map([...layout, ...rest.map(([id, [x, y]]): [string, Point] => [id, [x, y + top]])]);
}

/** Moves a group of tasks down, as one, to the first place where it covers none of `positions`. */
export function clearOf(positions: Positions, group: Positions): Positions {
  const [xs, ys] = [[...group.values()].map(([x]) => x), [...group.values()].map(([, y]) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const inColumn = [...positions.values()].filter(([x]) => x > left - NODE_SIZE.width && x < right + NODE_SIZE.width);
  let down = 0;
  for (const [, y] of inColumn.sort((a, b) => a[1] - b[1])) {
    if (y > top + down - NODE_SIZE.height - GAP && y < bottom + down + NODE_SIZE.height + GAP) down = y + STEP.y - top;
  }
  return new Map([...group].map(([id, [x, y]]) => [id, [x, y + down]]));
}
