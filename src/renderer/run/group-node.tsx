// A task with `for_each` in the live graph: one card, which unfolds into the list of its items.

import { Handle, type Node, type NodeProps, Position } from '@xyflow/react';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { memo, type ReactNode, useEffect, useRef } from 'react';
import { formatSpentTokens } from '../../shared/format.ts';
import { itemLabel, itemsIn } from '../../shared/run/model/graph.ts';
import { type TaskStatus, taskSpend, taskStatus } from '../../shared/run/model/select.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import { retryRefusal } from '../../shared/run/rules/retry.ts';
import { tallyOf } from '../../shared/run/views/tally.ts';
import { tokensOf } from '../../shared/spend.ts';
import { useShownRun } from '../state/runs.ts';
import { classes } from '../ui/classes.ts';
import { STATUSES, Status } from '../ui/status.tsx';
import { TONE_BORDER } from '../ui/tone.ts';
import { describeTask } from './describe-task.ts';
import { GROUP_HEAD, ITEM_ROW } from './graph-shape.ts';
import { toggleFold, togglePane, useIsOpened } from './panes.ts';
import { RetryButton, StopButton } from './task-buttons.tsx';

const BAR: [TaskStatus, string][] = [
  ['done', 'bg-good'],
  ['skipped', 'bg-edge'],
  ['failed', 'bg-bad'],
  ['cancelled', 'bg-warn'],
  ['running', 'bg-accent'],
  ['waiting', 'bg-warn/40'],
];

/** `columns` is 0 while it is folded. */
export function GroupNode({ id, data: { columns } }: NodeProps<Node<{ columns: number }>>): ReactNode {
  const run = useShownRun((shown) => shown.run);

  const group = run?.tasks.get(id);
  if (!run || !group) return null;
  const items = itemsIn(run, group);
  const status = taskStatus(run, group);
  const byStatus = Map.groupBy(items, (item) => taskStatus(run, item));
  const spend = taskSpend(run, group);
  const tally = isStale(run, group) ? 'Stale until you resume' : tallyOf(run, items);
  const line = tokensOf(spend) > 0 ? `${tally} · ${formatSpentTokens(spend)}` : tally;
  const [focus] = byStatus.get('running') ?? byStatus.get('failed') ?? byStatus.get('waiting') ?? [];
  const Chevron = columns > 0 ? ChevronDown : ChevronRight;
  const hasFallenShort = status === 'failed' || status === 'cancelled';
  return (
    <section
      aria-label={`Group ${id}`}
      className={classes(
        'pointer-events-auto flex size-full flex-col rounded-[10px] border bg-raised shadow-card',
        TONE_BORDER[STATUSES[status].tone],
      )}
    >
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <header className="flex shrink-0 flex-col justify-center gap-0.5 px-3" style={{ height: GROUP_HEAD - 2 }}>
        <div className="flex h-6 items-center gap-1.5">
          <button
            type="button"
            aria-expanded={columns > 0}
            className="-ml-1 flex min-w-0 grow items-center gap-1 rounded-md font-semibold"
            onClick={() => toggleFold(id)}
          >
            <Chevron className="text-muted" />
            <span className="truncate" title={id}>
              {id}
            </span>
          </button>
          <StopButton run={run} task={group} />
          {hasFallenShort && !retryRefusal(run, group) && <RetryButton run={run} task={group} />}
          <Status status={status} />
        </div>
        <p className="truncate text-muted text-sm tabular-nums" title={line}>
          {line}
        </p>
        <div className="mt-0.5 flex h-1 shrink-0 overflow-hidden rounded-full bg-selected">
          {BAR.map(([each, colour]) => (
            <span
              key={each}
              className={colour}
              style={{ width: `${(100 * (byStatus.get(each)?.length ?? 0)) / items.length}%` }}
            />
          ))}
        </div>
      </header>
      {columns > 0 && (
        <ItemList columns={columns} focus={focus ? items.indexOf(focus) : 0}>
          {items.map((item) => (
            <Item
              key={item.id}
              id={item.id}
              label={itemLabel(item) ?? ''}
              status={taskStatus(run, item)}
              detail={item.stage === 'started' ? '' : describeTask(run, item, run.updatedAt)}
            />
          ))}
        </ItemList>
      )}
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </section>
  );
}

/** Keeps the item at the index `focus` in sight, unless the person is reading the list. */
function ItemList({ columns, focus, children }: { columns: number; focus: number; children: ReactNode }): ReactNode {
  const list = useRef<HTMLUListElement>(null);
  const row = Math.floor(focus / columns);
  useEffect(() => {
    if (!list.current?.matches(':hover, :focus-within')) list.current?.scrollTo({ top: (row - 2) * ITEM_ROW });
  }, [row]);
  return (
    <ul
      ref={list}
      className="nowheel nopan mb-1 grid min-h-0 content-start overflow-y-auto px-1.5"
      style={{ gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`, gridAutoRows: ITEM_ROW }}
    >
      {children}
    </ul>
  );
}

interface ItemProps {
  id: string;
  label: string;
  status: TaskStatus;
  detail: string;
}

// Takes plain values, so that an event repaints only the items that it changed.
const Item = memo(function Item({ id, label, status, detail }: ItemProps): ReactNode {
  const isOpened = useIsOpened(id);
  const { tone, label: word } = STATUSES[status];
  return (
    <li>
      <button
        type="button"
        aria-label={`${id}: ${label}, ${word}`}
        aria-pressed={isOpened}
        title={[`${id}: ${label}`, word, detail].filter(Boolean).join('\n')}
        className="flex size-full items-center gap-1.5 rounded-md px-1.5 text-sm -outline-offset-2 hover:bg-hover aria-pressed:bg-selected"
        onClick={() => togglePane(id)}
      >
        <Status status={status} label="" />
        <span className={classes('truncate', status === 'failed' ? 'text-bad' : tone === 'neutral' && 'text-muted')}>
          {label}
        </span>
      </button>
    </li>
  );
});
