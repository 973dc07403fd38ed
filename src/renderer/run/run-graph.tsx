import { type Edge, Handle, type Node, type NodeProps, Panel, Position, useReactFlow } from '@xyflow/react';
import { Maximize } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { taskStatus } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { proposalsOf } from '../../shared/run/rules/proposals.ts';
import { useShownRun } from '../state/runs.ts';
import { IconButton } from '../ui/button.tsx';
import { FIT_VIEW, GraphCanvas } from '../ui/graph/canvas.tsx';
import { shapeOf } from './graph-shape.ts';
import { GroupNode } from './group-node.tsx';
import { togglePane, usePanes } from './panes.ts';
import { ProposalDialog, ProposalNode } from './proposals.tsx';
import { TaskNode } from './task-node.tsx';

const NODE_TYPES = { task: TaskNode, frame: FrameNode, items: GroupNode, proposal: ProposalNode };

export function RunGraph({ run }: { run: Run }): ReactNode {
  const tasks = [...run.tasks.values()];
  const folded = usePanes((panes) => panes.folded);
  // The shape changes with the count of tasks, with an edit, with the proposals and when a group makes its list again.
  const proposals = proposalsOf(run);
  const lists = [
    run.edits.length,
    ...tasks.flatMap(({ list }) => list?.items.length ?? []),
    ...proposals.map(({ id }) => id),
  ].join();
  const shape = useMemo(() => shapeOf(run.tasks, folded, proposals), [tasks.length, lists, folded]);
  const [readId, setReadId] = useState<string>();
  const read = proposals.find(({ id }) => id === readId);
  const open = (id: string): void => (run.tasks.has(id) ? togglePane(id) : setReadId(id));
  const { nodes } = shape;

  const running = tasks.flatMap((task) => (taskStatus(run, task) === 'running' ? task.id : []));
  // The edges change only with the shape and with what runs.
  const edges = useMemo(
    () =>
      shape.edges.map(
        ({ source, target, into }): Edge => ({
          id: JSON.stringify([source, target]),
          source,
          target,
          className: into.some((id) => running.includes(id)) ? 'lit' : undefined,
          style: proposals.some(({ id }) => id === target) ? { strokeDasharray: '6 4' } : undefined,
        }),
      ),
    [shape, running.join('\n')],
  );

  function toggleOnKey({ key, target }: KeyboardEvent): void {
    const taskId = (target as HTMLElement).dataset.id;
    if (taskId !== undefined && (key === 'Enter' || key === ' ')) open(taskId);
  }

  return (
    <section
      onKeyDown={toggleOnKey}
      aria-label="Task graph"
      className="without-ports size-full will-change-transform contain-strict"
    >
      <GraphCanvas
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        nodesDraggable={false}
        nodesConnectable={false}
        elementsSelectable={false}
        edgesFocusable={false}
        zoomOnDoubleClick={false}
        deleteKeyCode={null}
        onNodeClick={(_event, node) => (node.type === 'task' || node.type === 'proposal') && open(node.id)}
      >
        <KeepInView key={`${nodes.length} ${lists} ${folded}`} />
      </GraphCanvas>
      {read && <ProposalDialog run={run} proposal={read} onClose={() => setReadId(undefined)} />}
    </section>
  );
}

function FrameNode({ data: { title, taskIds } }: NodeProps<Node<{ title: string; taskIds: string[] }>>): ReactNode {
  const done = useShownRun(({ run }) => taskIds.filter((id) => run?.tasks.get(id)?.stage === 'done').length);
  return (
    <div className="size-full rounded-2xl border border-line-strong bg-panel/70 px-3.5 pt-1.5">
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <h3 className="flex gap-2 text-sm">
        <span className="truncate font-semibold">{title}</span>{' '}
        <span className="shrink-0 text-muted">
          {done} of {taskIds.length} done
        </span>
      </h3>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}

/** Fits the graph to its canvas on request, and whenever the canvas changes size. */
function KeepInView(): ReactNode {
  const { fitView } = useReactFlow();
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const canvas = button.current?.closest('.react-flow');
    // A frame later, React Flow has seen the new size too.
    const observer = new ResizeObserver(() => requestAnimationFrame(() => fitView(FIT_VIEW)));
    if (canvas) observer.observe(canvas);
    return () => observer.disconnect();
  }, [fitView]);
  return (
    <Panel position="bottom-right" className="m-2">
      <IconButton ref={button} icon={Maximize} label="Fit the graph" onClick={() => fitView(FIT_VIEW)} />
    </Panel>
  );
}
