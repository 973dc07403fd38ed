import { Background, type Edge, type Node, ReactFlow, type ReactFlowProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import { EDGE_TYPES } from './routed-edge.tsx';

/** Never enlarges a small graph past its natural size. */
export const FIT_VIEW = { padding: '20px', maxZoom: 1 } as const;

/** React Flow in Fanfold's look. An edge with `className: 'lit'` is drawn in the accent colour. */
export function GraphCanvas<N extends Node, E extends Edge>({ children, ...rest }: ReactFlowProps<N, E>): ReactNode {
  return (
    <ReactFlow
      fitView
      fitViewOptions={FIT_VIEW}
      edgeTypes={EDGE_TYPES}
      minZoom={0.1}
      maxZoom={1.5}
      proOptions={{ hideAttribution: true }}
      {...rest}
    >
      <Background gap={20} size={1.4} />
      {children}
    </ReactFlow>
  );
}
