import {
  type Edge,
  MiniMap,
  type OnConnectEnd,
  type OnDelete,
  type OnEdgesChange,
  type OnNodesChange,
  Panel,
  useReactFlow,
} from '@xyflow/react';
import { MousePointerClick } from 'lucide-react';
import { type DragEvent, type ReactNode, useEffect, useMemo, useState } from 'react';
import { formatCycle } from '../../shared/graph/relations.ts';
import { criticalPath } from '../../shared/graph/schedule.ts';
import { disconnect, removeTasks } from '../../shared/plan/edit/edits.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import { FIT_VIEW, GraphCanvas } from '../ui/graph/canvas.tsx';
import { Notice } from '../ui/notice.tsx';
import { canEdit, edit, type OpenPlan, select, useEditor } from './editor.ts';
import { connectTasks, createTask, moveTasks, TASK_DRAG_TYPE } from './graph-edits.ts';
import { NODE_SIZE, positionsOf } from './positions.ts';
import { cardOf, TaskNode, type TaskNodeType } from './task-node.tsx';

const NODE_TYPES = { task: TaskNode };
const DELETE_KEYS = ['Delete', 'Backspace'];
const SNAP_GRID: [number, number] = [4, 4];
const MINIMAP_SIZE = { width: 148, height: 92 };
const CYCLE_EDGE = { stroke: 'var(--color-bad)', strokeWidth: 2.5 };

const edgeId = (from: string | undefined, to: string): string => JSON.stringify([from, to]);
const edgesAlong = (path: readonly string[]): Set<string> =>
  new Set(path.map((id, index) => edgeId(path[index - 1], id)));

export function PlanCanvas({ plan }: { plan: OpenPlan }): ReactNode {
  const { screenToFlowPosition, fitView } = useReactFlow();
  const refusedCycle = useEditor((editor) => editor.refusedCycle);
  const [nodes, onNodesChange] = useTaskNodes(plan);
  const [edges, onEdgesChange] = useDependencyEdges(plan, refusedCycle);
  // Fitting an empty canvas would wait for the first task, and then move it from under the pointer.
  const [fitsAtFirst] = useState(nodes.length > 0);
  const editable = canEdit(plan);
  const hasTasks = nodes.length > 0;
  useEffect(() => {
    // A frame later, React Flow has seen the new size too.
    const refit = (): number => requestAnimationFrame(() => requestAnimationFrame(() => fitView(FIT_VIEW)));
    if (hasTasks) window.addEventListener('resize', refit);
    return () => window.removeEventListener('resize', refit);
  }, [fitView, hasTasks]);

  const onDrop = (event: DragEvent): void => {
    const kind = event.dataTransfer.getData(TASK_DRAG_TYPE);
    if (kind === '') return;
    event.preventDefault();
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    createTask(JSON.parse(kind), [x - NODE_SIZE.width / 2, y - NODE_SIZE.height / 2]);
  };

  return (
    <section
      aria-label="Plan graph"
      className="relative min-h-0 grow"
      onDragOver={(event) => editable && event.dataTransfer.types.includes(TASK_DRAG_TYPE) && event.preventDefault()}
      onDrop={onDrop}
    >
      <GraphCanvas
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        fitView={fitsAtFirst}
        onNodesChange={onNodesChange}
        onEdgesChange={onEdgesChange}
        onConnectEnd={onConnectEnd}
        onDelete={onDelete}
        onPaneClick={clearSelection}
        deleteKeyCode={editable ? DELETE_KEYS : null}
        nodesDraggable={editable}
        nodesConnectable={editable}
        onBeforeDelete={isMeantForCanvas}
        panActivationKeyCode={null}
        elevateNodesOnSelect={false}
        connectOnClick={false}
        zoomOnDoubleClick={false}
        onlyRenderVisibleElements={nodes.length > 100}
        snapToGrid
        snapGrid={SNAP_GRID}
      >
        {nodes.length > 0 && (
          <MiniMap pannable zoomable className="m-3" ariaLabel="Minimap" nodeBorderRadius={12} style={MINIMAP_SIZE} />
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
            Drop an agent or a command here. Then drag from a task’s right port to another task, to run that one after
            it.
          </EmptyState>
        </div>
      )}
    </section>
  );
}

function clearSelection(): void {
  select([]);
}

// React Flow listens for its delete keys on the whole page.
async function isMeantForCanvas(): Promise<boolean> {
  return !document.activeElement?.closest('[role=dialog], [aria-label=Inspector]');
}

// The whole card is a target, not only its port.
const onConnectEnd: OnConnectEnd = (event, { fromNode, fromHandle, toNode }) => {
  const point = 'changedTouches' in event ? event.changedTouches[0] : event;
  const card = point && document.elementFromPoint(point.clientX, point.clientY)?.closest('.react-flow__node');
  const other = card?.getAttribute('data-id') ?? toNode?.id;
  if (!fromNode || other === undefined || other === fromNode.id) return;
  if (fromHandle?.type === 'source') connectTasks(fromNode.id, other);
  else connectTasks(other, fromNode.id);
};

const onDelete: OnDelete = ({ nodes, edges }) => {
  const ids = new Set(nodes.map(({ id }) => id));
  const others = edges.filter(({ source, target }) => !ids.has(source) && !ids.has(target));
  edit((plan) =>
    others.reduce((edited, { source, target }) => disconnect(edited, source, target), removeTasks(plan, ids)),
  );
};

/** The plan's tasks, with what React Flow adds to them: their measurements, and their places during a drag. */
function useTaskNodes(plan: OpenPlan): [TaskNodeType[], OnNodesChange<TaskNodeType>] {
  const selected = useEditor((editor) => editor.selected);
  const [state, setState] = useState(() => ({ plan, selected, nodes: nodesOf(plan, selected, []) }));
  if (state.plan !== plan) setState({ plan, selected, nodes: nodesOf(plan, selected, state.nodes) });
  else if (state.selected !== selected) {
    const ids = new Set(selected);
    const nodes = state.nodes.map((node) =>
      node.selected === ids.has(node.id) ? node : { ...node, selected: !node.selected },
    );
    setState({ plan, selected, nodes });
  }

  const onNodesChange: OnNodesChange<TaskNodeType> = (changes) => {
    // A task leaves the canvas only by leaving the text.
    if (changes.getByType('remove').length > 0) return;
    setState((before) => ({ ...before, nodes: changes.applyTo(before.nodes) }));
    const toggles = changes.getByType('select');
    const ids = new Set(useEditor.getState().selected);
    for (const toggle of toggles) ids[toggle.selected ? 'add' : 'delete'](toggle.id);
    if (toggles.length > 0) select([...ids]);
    const moved = new Map<string, [number, number]>();
    for (const { id, position, dragging } of changes.getByType('position'))
      if (position && !dragging) moved.set(id, [position.x, position.y]);
    if (moved.size > 0) moveTasks(moved);
  };
  return [state.nodes, onNodesChange];
}

/** A task that has not changed keeps its node, and so is not drawn again. */
function nodesOf(plan: OpenPlan, selectedIds: readonly string[], earlier: readonly TaskNodeType[]): TaskNodeType[] {
  const positions = positionsOf(plan.draft);
  const problems = Map.groupBy(plan.problems, ({ task }) => task);
  const byId = new Map(earlier.map((node) => [node.id, node]));
  const chosen = new Set(selectedIds);
  const editable = canEdit(plan);
  return (plan.draft?.tasks ?? []).map((task) => {
    const { id } = task;
    const [x, y] = positions.get(id) ?? [0, 0];
    const before = byId.get(id);
    const now = { position: { x, y }, selected: chosen.has(id), data: cardOf(task, problems.get(id) ?? [], editable) };
    if (
      before &&
      JSON.stringify([before.position, before.selected, before.data]) === JSON.stringify(Object.values(now))
    )
      return before;
    return { ...before, ...now, ...NODE_SIZE, id, type: 'task', ariaLabel: `Task ${id}` };
  });
}

function useDependencyEdges({ draft }: OpenPlan, refusedCycle: string[] | undefined): [Edge[], OnEdgesChange] {
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const tasks = draft?.tasks ?? [];
  const shape = JSON.stringify(tasks.map(({ id, depends_on }) => [id, depends_on]));
  // Keyed on the shape, so that typing in a prompt does not redraw every edge.
  const edges = useMemo(() => {
    const ids = new Set(tasks.map(({ id }) => id));
    const [critical, cycle] = [edgesAlong(criticalPath(tasks)), edgesAlong(refusedCycle ?? [])];
    return tasks.flatMap(({ id: target, depends_on }) =>
      depends_on
        .filter((source) => ids.has(source))
        .map((source): Edge => {
          const id = edgeId(source, target);
          return {
            id,
            source,
            target,
            selected: selected.has(id),
            ariaLabel: `${target} depends on ${source}`,
            className: critical.has(id) ? 'lit' : undefined,
            style: cycle.has(id) ? CYCLE_EDGE : selected.has(id) ? { strokeWidth: 4 } : undefined,
          };
        }),
    );
  }, [shape, refusedCycle, selected]);

  const onEdgesChange: OnEdgesChange = (changes) =>
    setSelected((before) => {
      const ids = new Set(before);
      for (const toggle of changes.getByType('select')) ids[toggle.selected ? 'add' : 'delete'](toggle.id);
      for (const { id } of changes.getByType('remove')) ids.delete(id);
      return ids;
    });
  return [edges, onEdgesChange];
}
