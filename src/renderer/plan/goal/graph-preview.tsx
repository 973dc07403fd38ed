import { type ReactNode, useMemo } from 'react';
import { abbreviate } from '../../../shared/text.ts';
import { classes } from '../../ui/classes.ts';
import { layOut } from '../../ui/graph/layout.ts';

interface GraphPreviewProps {
  tasks: readonly { id: string; agent?: string; approval?: string; depends_on: readonly string[] }[];
  /** Drawn as errors. */
  stuck?: readonly string[];
  className?: string;
}

const NODE = { width: 104, height: 42 };
/** The canvas's gaps are too wide for nodes this small, so the layout is asked for smaller ones. */
const CELL = { width: NODE.width - 40, height: NODE.height - 8 };
const MARGIN = 12;

/** A small picture of a plan that is not open yet. */
export function GraphPreview({ tasks, stuck = [], className }: GraphPreviewProps): ReactNode {
  const places = useMemo(() => layOut(tasks, CELL), [tasks]);
  const corners = [...places.values()];
  const width = Math.max(0, ...corners.map(({ x }) => x)) + NODE.width + 2 * MARGIN;
  const height = Math.max(0, ...corners.map(({ y }) => y)) + NODE.height + 2 * MARGIN;
  const words = tasks.map(({ id, depends_on }) =>
    depends_on.length > 0 ? `${id} after ${depends_on.join(', ')}` : id,
  );
  return (
    <div className={classes('flex shrink-0 items-center justify-center rounded-lg border bg-canvas', className)}>
      <svg
        role="img"
        aria-label={`Tasks: ${words.join('; ')}`}
        viewBox={`${-MARGIN} ${-MARGIN} ${width} ${height}`}
        className="size-full"
        style={{ maxWidth: width, maxHeight: height }}
      >
        {tasks.flatMap(({ id, depends_on }) =>
          depends_on.map((other) => {
            const [from, to] = [places.get(other), places.get(id)];
            if (!from || !to) return null;
            const [x, y, endY] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
            const path = `M${x} ${y}C${x + 20} ${y} ${to.x - 20} ${endY} ${to.x} ${endY}`;
            return <path key={`${other} ${id}`} d={path} className="fill-none stroke-edge" />;
          }),
        )}
        {tasks.map(({ id, agent, approval }) => (
          <g key={id} transform={`translate(${places.get(id)?.x} ${places.get(id)?.y})`}>
            <title>{id}</title>
            <rect
              {...NODE}
              rx={8}
              className={classes('fill-raised', stuck.includes(id) ? 'stroke-bad' : 'stroke-line-strong')}
            />
            <text x={10} y={18} className="fill-ink font-semibold text-sm">
              {abbreviate(id, 12)}
            </text>
            <text x={10} y={33} className="fill-muted text-xs">
              {abbreviate(agent ?? (approval ? 'approval' : 'command'), 13)}
            </text>
          </g>
        ))}
      </svg>
    </div>
  );
}
