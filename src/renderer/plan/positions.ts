import { computeWaves } from '../../shared/graph/schedule.ts';
import type { Draft, DraftTask } from '../../shared/plan/draft.ts';
import type { Positions } from '../../shared/plan/edit/edits.ts';
import { layOut } from '../ui/graph/layout.ts';
import { NODE_WIDTH } from '../ui/graph/node-card.tsx';

export const NODE_SIZE = { width: NODE_WIDTH, height: 104 };
const STEP = { x: NODE_SIZE.width + 72, y: NODE_SIZE.height + 24 };
/** Above this many tasks and edges, dagre would hold up the window. */
const MOST_FOR_DAGRE = 300;

let lastLayout: { shape: string; positions: Positions } | undefined;

export function tidyPositions(tasks: readonly DraftTask[]): Positions {
  const graph = tasks.map(({ id, depends_on }) => ({ id, dependsOn: depends_on }));
  const shape = JSON.stringify(graph);
  if (lastLayout?.shape === shape) return lastLayout.positions;
  const positions = new Map<string, [number, number]>();
  if (graph.reduce((size, { dependsOn }) => size + 1 + dependsOn.length, 0) <= MOST_FOR_DAGRE) {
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

/** Tasks that the plan's `layout` leaves out are arranged below the others. */
export function positionsOf(draft: Draft | undefined): Positions {
  if (!draft || draft.layout.size === draft.tasks.length) return draft?.layout ?? new Map();
  const { layout, tasks } = draft;
  const top = [...layout.values()].reduce((lowest, [, y]) => Math.max(lowest, y + STEP.y), 0);
  const rest = [...tidyPositions(tasks.filter(({ id }) => !layout.has(id)))];
  return new Map([...layout, ...rest.map(([id, [x, y]]): [string, [number, number]] => [id, [x, y + top]])]);
}

/** The first place at or below `wanted` that covers no task. */
export function freePosition(positions: Positions, wanted: { x: number; y: number }): [number, number] {
  const inColumn = [...positions.values()].filter(([x]) => Math.abs(x - wanted.x) < NODE_SIZE.width);
  let top = wanted.y;
  for (const [, y] of inColumn.sort((a, b) => a[1] - b[1])) if (Math.abs(y - top) < STEP.y) top = y + STEP.y;
  return [wanted.x, top];
}
