// The plan as React Flow's nodes and edges. What has not changed keeps its object, and so is not drawn again.

import { type Edge, type OnEdgesChange, type OnNodesChange, Position } from '@xyflow/react';
import { useCallback, useMemo, useState } from 'react';
import { listOf } from '../../shared/json.ts';
import { moveTasks } from './graph-edits.ts';
import { outlineClasses } from './overview.tsx';
import { isLarge, NODE_SIZE, type Point, positionsOf } from './positions.ts';
import { canEdit, moveTopic, type OpenPlan, select, useEditor } from './store/editor.ts';
import { useRunEdits } from './store/run-edits.ts';
import { cardOf, type TaskNodeType } from './task-node.tsx';

const CYCLE_EDGE = { stroke: 'var(--color-bad)', strokeWidth: 2.5 };

const PENDING_EDGE = { stroke: 'var(--color-accent)', strokeWidth: 2, strokeDasharray: '6 4' };
const PORT = { y: NODE_SIZE.height / 2 - 5.5, width: 11, height: 11 };
/** Told these, React Flow need not draw a card that is out of sight in order to measure it. */
const GEOMETRY: Partial<TaskNodeType> = {
  measured: NODE_SIZE,
  handles: [
    { ...PORT, type: 'target', position: Position.Left, x: -5.5 },
    { ...PORT, type: 'source', position: Position.Right, x: NODE_SIZE.width - 5.5 },
  ],
};

const edgeId = (from: string | undefined, to: string): string => JSON.stringify([from, to]);
const edgesAlong = (path: readonly string[]): Set<string> =>
  new Set(path.map((id, index) => edgeId(path[index - 1], id)));

/** The plan's tasks, with what React Flow adds to them: their measurements, and their places during a drag. */
export function useTaskNodes(plan: OpenPlan, outline: boolean): [TaskNodeType[], OnNodesChange<TaskNodeType>] {
  const selected = useEditor((editor) => editor.selected);
  const [state, setState] = useState(() => ({ plan, selected, outline, nodes: nodesOf(plan, selected, outline) }));
  if (state.plan !== plan || state.selected !== selected || state.outline !== outline) {
    setState({ plan, selected, outline, nodes: nodesOf(plan, selected, outline, state.nodes) });
  }

  const onNodesChange = useCallback<OnNodesChange<TaskNodeType>>((changes) => {
    // A task leaves the canvas only by leaving the text.
    if (changes.getByType('remove').length > 0) return;
    setState((before) => ({ ...before, nodes: changes.applyTo(before.nodes) }));
    const toggles = changes.getByType('select');
    const ids = new Set(useEditor.getState().selected);
    for (const toggle of toggles) ids[toggle.selected ? 'add' : 'delete'](toggle.id);
    if (toggles.length > 0) select([...ids]);
    const moved = new Map<string, Point>();
    for (const { id, position, dragging } of changes.getByType('position'))
      if (position && !dragging) moved.set(id, [position.x, position.y]);
    if (moved.size > 0) moveTasks(moved, moveTopic(moved.keys()));
  }, []);
  return [state.nodes, onNodesChange];
}

export function nodesOf(
  plan: OpenPlan,
  selectedIds: readonly string[],
  outline: boolean,
  earlier: TaskNodeType[] = [],
): TaskNodeType[] {
  const positions = positionsOf(plan.draft);
  const problems = Map.groupBy(plan.problems, ({ task }) => task);
  const byId = new Map(earlier.map((node) => [node.id, node]));
  const chosen = new Set(selectedIds);
  const editable = canEdit(plan);
  const geometry = isLarge(positions.size) ? GEOMETRY : undefined;
  const nodes = (plan.draft?.tasks ?? []).map((task): TaskNodeType => {
    const { id } = task;
    const before = byId.get(id);
    const [x, y] = before?.dragging ? [before.position.x, before.position.y] : (positions.get(id) ?? [0, 0]);
    const selected = chosen.has(id);
    const card = cardOf(task, problems.get(id) ?? [], { editable, outline });
    const data = before && JSON.stringify(before.data) === JSON.stringify(card) ? before.data : card;
    if (before?.data === data && before.selected === selected && before.position.x === x && before.position.y === y)
      return before;
    return {
      ...before,
      ...NODE_SIZE,
      ...geometry,
      id,
      type: 'task',
      ariaLabel: `Task ${id}`,
      position: { x, y },
      className: outline ? outlineClasses(data.problem?.tone, selected) : undefined,
      selected,
      data,
    };
  });
  return nodes.length === earlier.length && nodes.every((node, index) => node === earlier[index]) ? earlier : nodes;
}

export function useDependencyEdges(plan: OpenPlan, refusedCycle: string[] | undefined): [Edge[], OnEdgesChange] {
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());

  const base = useRunEdits((edits) => edits?.base);
  const edges = useMemo(() => {
    const isPending = (from: string, to: string): boolean => !!base && !listOf(base[to]?.depends_on).includes(from);
    const tasks = plan.draft?.tasks ?? [];
    const ids = new Set(tasks.map(({ id }) => id));
    const [critical, cycle] = [edgesAlong(base ? [] : plan.critical), edgesAlong(refusedCycle ?? [])];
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
            style: cycle.has(id)
              ? CYCLE_EDGE
              : selected.has(id)
                ? { strokeWidth: 4 }
                : isPending(source, target)
                  ? PENDING_EDGE
                  : undefined,
          };
        }),
    );
  }, [plan, refusedCycle, selected, base]);

  const onEdgesChange = useCallback<OnEdgesChange>((changes) => {
    setSelected((before) => {
      const ids = new Set(before);
      for (const toggle of changes.getByType('select')) ids[toggle.selected ? 'add' : 'delete'](toggle.id);
      for (const { id } of changes.getByType('remove')) ids.delete(id);
      return ids;
    });
  }, []);
  return [edges, onEdgesChange];
}
