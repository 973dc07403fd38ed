import { type Edge, type Node, type NodeProps, Panel, useReactFlow } from '@xyflow/react';
import { Maximize } from 'lucide-react';
import { createContext, type KeyboardEvent, type ReactNode, use, useEffect, useMemo, useRef } from 'react';
import { taskStatus } from '../../shared/run/select.ts';
import type { Run } from '../../shared/run/state.ts';
import { useShownRun } from '../state/runs.ts';
import { IconButton } from '../ui/button.tsx';
import { FIT_VIEW, GraphCanvas } from '../ui/graph/canvas.tsx';
import { layOut } from '../ui/graph/layout.ts';
import { NODE_WIDTH, NodeCard } from '../ui/graph/node-card.tsx';
import { useNow } from '../ui/use-now.ts';
import { describeTask } from './describe-task.ts';
import { STATUSES, Status } from './status.tsx';

const NODE_SIZE = { width: NODE_WIDTH, height: 60 };
const NODE_TYPES = { task: TaskNode };
const OpenedTasks = createContext<readonly string[]>([]);

interface RunGraphProps {
  run: Run;
  /** The tasks whose panes the person has opened. */
  opened: readonly string[];
  onToggle: (taskId: string) => void;
}

export function RunGraph({ run, opened, onToggle }: RunGraphProps): ReactNode {
  const tasks = [...run.tasks.values()];
  // Tasks are only ever added, so their count tells when the shape has changed.
  const nodes = useMemo(() => {
    return [...layOut(tasks, NODE_SIZE)].map(
      ([id, position]): Node => ({
        id,
        type: 'task',
        position,
        data: {},
        ...NODE_SIZE,
        className: 'cursor-pointer',
        ariaRole: 'button',
        domAttributes: { 'aria-describedby': undefined },
      }),
    );
  }, [tasks.length]);

  const running = tasks.flatMap((task) => (taskStatus(run, task) === 'running' ? task.id : []));
  // The edges change only with the shape and with what runs.
  const edges = useMemo(
    () =>
      tasks.flatMap(({ id, dependsOn }) =>
        dependsOn.map(
          (source): Edge => ({
            id: JSON.stringify([source, id]),
            source,
            target: id,
            className: running.includes(id) ? 'lit' : undefined,
          }),
        ),
      ),
    [nodes, running.join('\n')],
  );

  function toggleOnKey({ key, target }: KeyboardEvent): void {
    const taskId = (target as HTMLElement).dataset.id;
    if (taskId !== undefined && (key === 'Enter' || key === ' ')) onToggle(taskId);
  }

  return (
    <section onKeyDown={toggleOnKey} aria-label="Task graph" className="size-full">
      <OpenedTasks value={opened}>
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
          onNodeClick={(_event, node) => onToggle(node.id)}
        >
          <KeepInView key={nodes.length} />
        </GraphCanvas>
      </OpenedTasks>
    </section>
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

// Selects plain values, so that an event repaints only the tasks that it changed.
function TaskNode({ id }: NodeProps): ReactNode {
  const status = useShownRun(({ run }) => {
    const task = run?.tasks.get(id);
    return run && task ? taskStatus(run, task) : 'pending';
  });
  const now = useNow(status === 'running' || status === 'waiting' ? 1000 : undefined);
  const line = useShownRun(({ run }) => {
    const task = run?.tasks.get(id);
    return run && task ? describeTask(run, task, now) : '';
  });
  const isOpened = use(OpenedTasks).includes(id);
  return (
    <NodeCard title={id} tone={STATUSES[status].tone} selected={isOpened} badge={<Status status={status} />}>
      <p className="truncate text-muted text-sm tabular-nums" title={line}>
        {line}
      </p>
    </NodeCard>
  );
}
