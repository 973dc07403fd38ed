// A large plan from far away. Cards could not be read at that size, and hundreds of them make every frame slow.
import {
  type Edge,
  getBezierPath,
  type Node,
  Position,
  useViewportStore,
  ViewportPortal,
  type XYPosition,
} from '@xyflow/react';
import { memo, type ReactNode } from 'react';
import { classes } from '../ui/classes.ts';
import { TONE_BORDER, type Tone } from '../ui/tone.ts';
import { NODE_SIZE } from './positions.ts';

const FARTHEST_FOR_CARDS = 0.45;
/** A drag repaints only the paths that hold its edges. */
const EDGES_A_PATH = 16;

export function useIsFar(): boolean {
  return useViewportStore(({ transform }) => transform[2] < FARTHEST_FOR_CARDS);
}

/** Set on React Flow's own element, so that a task in outline is that one element and its id. */
export function outlineClasses(tone: Tone | undefined, selected: boolean): string {
  return classes(
    'whitespace-nowrap border-6 text-center font-medium text-[32px] leading-[92px]',
    TONE_BORDER[tone ?? (selected ? 'active' : 'neutral')],
    selected ? 'bg-action text-white' : 'bg-raised',
  );
}

function curveOf(from: XYPosition | undefined, to: XYPosition | undefined): string {
  if (!from || !to) return '';

  const [path] = getBezierPath({
    sourceX: from.x + NODE_SIZE.width,
    sourceY: from.y + NODE_SIZE.height / 2,
    sourcePosition: Position.Right,
    targetX: to.x,
    targetY: to.y + NODE_SIZE.height / 2,
    targetPosition: Position.Left,
  });

  return path;
}

export const EdgeOutlines = memo(function EdgeOutlines({ nodes, edges }: { nodes: Node[]; edges: Edge[] }): ReactNode {
  const positions = new Map(nodes.map(({ id, position }) => [id, position]));
  const pathOf = (edge: Edge): string => curveOf(positions.get(edge.source), positions.get(edge.target));
  const paths: ReactNode[] = [];
  for (let start = 0; start < edges.length; start += EDGES_A_PATH) {
    const some = edges.slice(start, start + EDGES_A_PATH);
    paths.push(<path key={start} d={some.map(pathOf).join('')} />);
  }
  const critical = edges.filter(({ className }) => className === 'lit');
  return (
    <ViewportPortal>
      <svg aria-hidden className="pointer-events-none absolute -z-1 overflow-visible fill-none stroke-4 stroke-edge">
        {paths}
        <path className="stroke-8 stroke-accent" d={critical.map(pathOf).join('')} />
      </svg>
    </ViewportPortal>
  );
});
