import { type Edge, MiniMap, type OnConnectEnd, type OnDelete, Panel, useReactFlow } from '@xyflow/react';
import { MousePointerClick } from 'lucide-react';
import { type DragEvent, type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { formatCycle } from '../../shared/graph/relations.ts';
import { disconnect, removeTasks } from '../../shared/plan/edit/edits.ts';
import { DEFAULT_AGENT } from '../../shared/plan/plan.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import { FIT_VIEW, GraphCanvas } from '../ui/graph/canvas.tsx';
import { routeEdges } from '../ui/graph/routed-edge.tsx';
import { Notice } from '../ui/notice.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { useFollow } from './focus.ts';
import { connectTasks, createTask, TASK_DRAG_TYPE } from './graph-edits.ts';
import { useDependencyEdges, useTaskNodes } from './graph-elements.ts';
import { EdgeOutlines, useIsFar } from './overview.tsx';
import { isLarge, NODE_SIZE } from './positions.ts';
import { canEdit, edit, type OpenPlan, select, useEditor } from './store/editor.ts';
import { TaskNode } from './task-node.tsx';
import { useGraphKeys } from './use-graph-keys.ts';

const NODE_TYPES = { task: TaskNode };
const NO_EDGES: Edge[] = [];
const DELETE_KEYS = ['Delete', 'Backspace'];
const MULTI_SELECT_KEYS = ['Shift', 'Control', 'Meta'];
const SNAP_GRID: [number, number] = [4, 4];
const MINIMAP_SIZE = { width: 148, height: 92 };
/** In pixels. A shorter drag from a port is a slip of the hand. */
const SHORTEST_CONNECTION = 32;

export function PlanCanvas({ plan }: { plan: OpenPlan }): ReactNode {
  const { screenToFlowPosition, fitView, getZoom } = useReactFlow();
  const refusedCycle = useEditor((editor) => editor.refusedCycle);
  const large = isLarge(plan.draft?.tasks.length ?? 0);
  const [isFitted, setFitted] = useState(!large);
  const outline = (useIsFar() || !isFitted) && large;
  const [nodes, onNodesChange] = useTaskNodes(plan, outline);
  const [edges, onEdgesChange] = useDependencyEdges(plan, refusedCycle);
  // In a large plan, that would slow down every frame of a drag.
  const routed = useMemo(() => (large ? edges : routeEdges(nodes, edges)), [large, nodes, edges]);
  // Fitting an empty canvas would wait for the first task, and then move it from under the pointer.
  const [fitsAtFirst] = useState(nodes.length > 0);
  const editable = canEdit(plan);
  const follow = useFollow();
  useGraphKeys(editable);
  // An outline needs no minimap. Deferred, so that making its hundreds of shapes does not hold up the zoom.
  const hasMinimap = useDeferredValue(!outline);
  useWindowEvent('resize', () => {
    // A frame later, React Flow has seen the new size too.
    if (nodes.length > 0) requestAnimationFrame(() => requestAnimationFrame(() => fitView(FIT_VIEW)));
  });

  const onDrop = (event: DragEvent): void => {
    const kind = event.dataTransfer.getData(TASK_DRAG_TYPE);
    if (kind === '') return;
    event.preventDefault();
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    follow(() => createTask(JSON.parse(kind), { at: [x - NODE_SIZE.width / 2, y - NODE_SIZE.height / 2] }), 'body');
  };

  const onConnectEnd: OnConnectEnd = (event, { from, fromNode, fromHandle, toNode }) => {
    const point = 'changedTouches' in event ? event.changedTouches[0] : event;
    if (!point || !from || !fromNode) return;
    const isForward = fromHandle?.type === 'source';
    // The whole card is a target, not only its port.
    const under = document.elementFromPoint(point.clientX, point.clientY);
    const other = under?.closest('.react-flow__node')?.getAttribute('data-id') ?? toNode?.id;
    if (other !== undefined) {
      if (other === fromNode.id) return;
      if (isForward) connectTasks(fromNode.id, other);
      else connectTasks(other, fromNode.id);
      return;
    }
    const { x, y } = screenToFlowPosition({ x: point.clientX, y: point.clientY });
    if (!under?.closest('.react-flow__pane') || Math.hypot(x - from.x, y - from.y) * getZoom() < SHORTEST_CONNECTION)
      return;
    const top = y - NODE_SIZE.height / 2;
    const kind = { agent: DEFAULT_AGENT };
    if (isForward) follow(() => createTask(kind, { at: [x, top], after: [fromNode.id] }), 'body');
    else follow(() => createTask(kind, { at: [x - NODE_SIZE.width, top], before: fromNode.id }), 'body');
  };

  return (
    <section
      aria-label="Plan graph"
      tabIndex={-1}
      className="relative min-h-0 grow basis-0 outline-none contain-strict"
      onDragOver={(event) => editable && event.dataTransfer.types.includes(TASK_DRAG_TYPE) && event.preventDefault()}
      onDrop={onDrop}
    >
      <GraphCanvas
        nodes={nodes}
        edges={outline ? NO_EDGES : routed}
        nodeTypes={NODE_TYPES}
        fitView={fitsAtFirst && !large}
        // React Flow fits the view once it has measured the nodes, which in a large plan it never does.
        onInit={() => large && fitView(FIT_VIEW).then(() => setFitted(true))}
        onNodesChange={onNodesChange}
        onEdgesChange={onEdgesChange}
        onConnectEnd={onConnectEnd}
        onNodeDragStart={onNodeDragStart}
        onDelete={onDelete}
        onPaneClick={clearSelection}
        deleteKeyCode={editable ? DELETE_KEYS : null}
        multiSelectionKeyCode={MULTI_SELECT_KEYS}
        nodesDraggable={editable}
        nodesConnectable={editable}
        onBeforeDelete={isMeantForCanvas}
        panActivationKeyCode={null}
        elevateNodesOnSelect={false}
        connectOnClick={false}
        zoomOnDoubleClick={false}
        onlyRenderVisibleElements={large}
        snapToGrid
        snapGrid={SNAP_GRID}
      >
        {outline && <EdgeOutlines nodes={nodes} edges={edges} />}
        {nodes.length > 0 && hasMinimap && (
          <MiniMap
            pannable
            zoomable
            className="m-3 will-change-transform"
            ariaLabel="Minimap"
            nodeBorderRadius={12}
            style={MINIMAP_SIZE}
          />
        )}
        {refusedCycle && (
          <Panel position="top-center" className="mt-3 w-max max-w-4/5 rounded-lg shadow-popup">
            <Notice tone="bad" title="That would close a cycle">
              {formatCycle(refusedCycle)}
            </Notice>
          </Panel>
        )}
      </GraphCanvas>
      {nodes.length === 0 && editable && (
        <div className="pointer-events-none absolute inset-0">
          <EmptyState icon={MousePointerClick} title="Drag in a first task">
            Drop an agent or a command here, or press N. Then drag from its right port to another task, or to empty
            space, to say what comes next.
          </EmptyState>
        </div>
      )}
    </section>
  );
}

function onNodeDragStart(): void {
  useEditor.setState({ byDrag: true });
}

function clearSelection(): void {
  select([]);
}

// React Flow listens for its delete keys on the whole page.
async function isMeantForCanvas(): Promise<boolean> {
  return !document.activeElement?.closest('[role=dialog], [aria-label=Inspector]');
}

const onDelete: OnDelete = ({ nodes, edges }) => {
  const ids = new Set(nodes.map(({ id }) => id));
  const others = edges.filter(({ source, target }) => !ids.has(source) && !ids.has(target));
  edit((plan) =>
    others.reduce((edited, { source, target }) => disconnect(edited, source, target), removeTasks(plan, ids)),
  );
};
