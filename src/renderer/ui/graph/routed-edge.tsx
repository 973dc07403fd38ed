import { BaseEdge, type Edge, type EdgeProps, type Node } from '@xyflow/react';
import type { ReactNode } from 'react';
import { type Box, type Lane, lanesBetween, pathThrough } from './route.ts';

type Routed = Edge<{ lanes: Lane[] }>;

export const EDGE_TYPES = { routed: RoutedEdge };

function RoutedEdge({ sourceX, sourceY, targetX, targetY, data, style }: EdgeProps<Routed>): ReactNode {
  return <BaseEdge path={pathThrough([sourceX, sourceY], [targetX, targetY], data?.lanes ?? [])} style={style} />;
}

/** The edges, with those that would pass behind a card led round it. The others keep their objects. */
export function routeEdges(nodes: readonly Node[], edges: Edge[]): Edge[] {
  const byId = new Map<string, Box>(
    nodes.map(({ id, position, width = 0, height = 0 }) => [id, { ...position, width, height }]),
  );
  const boxes = [...byId.values()];
  return edges.map((edge) => {
    const [from, to] = [byId.get(edge.source), byId.get(edge.target)];
    if (!from || !to) return edge;
    const lanes = lanesBetween([from.x + from.width, from.y + from.height / 2], [to.x, to.y + to.height / 2], boxes);
    return lanes.length > 0 ? { ...edge, type: 'routed', data: { lanes } } : edge;
  });
}
