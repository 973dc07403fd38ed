import { Handle, Position } from '@xyflow/react';
import type { ReactNode } from 'react';
import { classes } from '../classes.ts';
import { TONE_BORDER, type Tone } from '../tone.ts';

interface NodeCardProps {
  title: string;
  /** Shown at the right of the title. */
  badge?: ReactNode;
  tone?: Tone;
  selected?: boolean;
  /** It is not part of the run as it is drawn, or not yet. */
  isDraft?: boolean;
  /** Whether its ports can be dragged to make an edge. */
  connectable?: boolean;

  children?: ReactNode;
}

/** A task on a graph, with a port on each side. It fills its node. */
export function NodeCard(props: NodeCardProps): ReactNode {
  const { title, badge, tone = 'neutral', selected = false, connectable = false, isDraft, children } = props;
  return (
    <div
      className={classes(
        'flex size-full flex-col gap-1 rounded-[10px] border bg-raised px-3 py-2 shadow-card',
        TONE_BORDER[selected && tone === 'neutral' ? 'active' : tone],
        isDraft && 'border-2 border-dashed',
        selected && 'ring-3 ring-accent/30',
      )}
    >
      <Handle type="target" position={Position.Left} isConnectable={connectable} />
      <div className="flex items-center justify-between gap-2">
        <span className="truncate font-semibold" title={title}>
          {title}
        </span>
        {badge}
      </div>
      {children}
      <Handle type="source" position={Position.Right} isConnectable={connectable} />
    </div>
  );
}
