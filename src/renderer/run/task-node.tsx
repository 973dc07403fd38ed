import { Handle, type NodeProps, Position, useViewportStore } from '@xyflow/react';
import type { ReactNode } from 'react';
import { isReused, taskStatus } from '../../shared/run/model/select.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { useShownRun } from '../state/runs.ts';
import { classes } from '../ui/classes.ts';
import { NodeCard } from '../ui/graph/node-card.tsx';
import { STATUSES, Status } from '../ui/status.tsx';
import { TONE_BORDER, TONE_TEXT } from '../ui/tone.ts';
import { useNow } from '../ui/use-now.ts';
import { useChangedFiles } from './changed-files.ts';
import { describeTask } from './describe-task.ts';
import { useIsOpened } from './panes.ts';

const [READABLE_ZOOM, MANY_TASKS] = [0.5, 24];

/** Selects a plain value, so that an event repaints only the tasks that it changed. */
function useTask<Value>(id: string, select: (run: Run, task: TaskState) => Value): Value | undefined {
  return useShownRun(({ run }) => {
    const task = run?.tasks.get(id);
    return run && task && select(run, task);
  });
}

export function TaskNode({ id }: NodeProps): ReactNode {
  const shown =
    useTask(id, (run, task) => {
      const status = taskStatus(run, task);
      if (status !== 'done') return status;
      return isStale(run, task) ? 'stale' : isReused(run, task) ? 'reused' : status;
    }) ?? 'pending';
  const isFar = useViewportStore(({ transform }) => transform[2] < READABLE_ZOOM);
  const isOfMany = useShownRun(({ run }) => (run?.tasks.size ?? 0) > MANY_TASKS);
  return isFar && isOfMany ? <FarCard id={id} shown={shown} /> : <NearCard id={id} shown={shown} />;
}

type CardProps = { id: string; shown: keyof typeof STATUSES };

/** Only the name and the status, large enough to read from afar. Nothing in it ticks, so a wide graph is seldom drawn again. */
function FarCard({ id, shown }: CardProps): ReactNode {
  const { tone, label, icon: Icon } = STATUSES[shown];
  const isOpened = useIsOpened(id);
  return (
    <div
      title={`${id}: ${label}`}
      className={classes(
        'flex size-full items-center gap-2 rounded-[10px] border-2 px-3 text-[28px]',
        TONE_BORDER[tone],
        isOpened ? 'bg-selected' : 'bg-raised',
      )}
    >
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Icon
        role="img"
        aria-label={label}
        className={classes('size-6', TONE_TEXT[tone], shown === 'running' && 'fill-current p-1')}
        strokeWidth={3}
      />
      <span className="overflow-clip text-ellipsis whitespace-nowrap leading-tight min-w-0">{id}</span>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}

function NearCard({ id, shown }: CardProps): ReactNode {
  const now = useNow(shown === 'running' || shown === 'waiting' ? 1000 : undefined);
  const leafId = useTask(id, (run, task) => task.leafIds.find((each) => run.inFlight.has(each)));
  const files = useChangedFiles((counts) => counts.get(leafId ?? ''));
  const line = useTask(id, (run, task) => describeTask(run, task, now, files));
  const isOpened = useIsOpened(id);
  return (
    <NodeCard title={id} tone={STATUSES[shown].tone} selected={isOpened} badge={<Status status={shown} />}>
      <p className="truncate text-muted text-sm tabular-nums" title={line}>
        {line}
      </p>
    </NodeCard>
  );
}
