import { useVirtualizer } from '@tanstack/react-virtual';
import { Zap } from 'lucide-react';
import { type ReactNode, useMemo, useRef } from 'react';
import { formatDuration } from '../../shared/format.ts';
import { countedTasks, itemLabel } from '../../shared/run/model/graph.ts';
import { shownStatus } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import {
  type Activity,
  criticalPath,
  type Lane,
  lanesOf,
  type Stretch,
  workedTime,
} from '../../shared/run/views/timeline.ts';
import { classes } from '../ui/classes.ts';
import { Status } from '../ui/status.tsx';
import { useNow } from '../ui/use-now.ts';
import { togglePane, usePanes } from './panes.ts';

const ROW_PX = 26;
const COLUMNS = 'grid grid-cols-[14rem_1fr_3.5rem] items-center gap-3 px-4';
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600];
const MOST_TICKS = 7;

// Each has a shape of its own as well as a colour.
const ACTIVITIES: Record<Activity, { label: string; look: string }> = {
  waiting: { label: 'Waiting', look: 'h-0 border-warn border-t-2 border-dotted' },
  workspace: { label: 'Workspace', look: 'h-1.5 bg-muted' },
  agent: { label: 'Agent or command', look: 'h-3.5 rounded-[3px] bg-accent' },
  capture: { label: 'Capture', look: 'h-2.5 border-2 border-good' },
};
const ORDER = Object.keys(ACTIVITIES) as Activity[];

export function RunTimeline({ run }: { run: Run }): ReactNode {
  const opened = usePanes((panes) => panes.opened);
  const isLive = run.status === 'running';
  const clock = useNow(isLive ? 1000 : undefined);
  const now = isLive ? clock : run.updatedAt;
  const length = Math.max(1, workedTime(run, now));
  const critical = useMemo(() => criticalPath(run), [run]);
  const lanes = countedTasks(run).flatMap((task) => lanesOf(run, task, now));
  const all = lanes.flatMap((lane) => lane.stretches);

  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: lanes.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 8,
    useFlushSync: false,
  });

  return (
    <section aria-label="Timeline" className="flex size-full flex-col text-sm">
      <ul aria-label="Time in all" className="flex shrink-0 items-center gap-5 px-4 pt-2 pb-1 tabular-nums">
        {ORDER.map((activity) => (
          <li key={activity} className="flex shrink-0 items-center gap-1.5">
            <span className={classes('w-4', ACTIVITIES[activity].look)} />
            {ACTIVITIES[activity].label} <span className="text-muted">{formatDuration(timeIn(all, activity))}</span>
          </li>
        ))}
        {critical.length > 0 && (
          <li className="ml-auto flex min-w-0 items-center gap-1.5">
            <Zap className="fill-current text-magenta" />
            <span className="truncate" title={critical.join(' → ')}>
              Critical path <span className="text-muted">{critical.join(' → ')}</span>
            </span>
          </li>
        )}
      </ul>
      <div ref={scroller} className="min-h-0 grow overflow-y-auto">
        <Axis length={length} />
        <div className="relative" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const { task, candidate, stretches: own, machines } = lanes[index] as Lane;
            const on = machines.length > 0 ? `on ${machines.join(', ')}` : undefined;
            const label = [itemLabel(task), on].filter(Boolean).join(' ');
            const isCritical = critical.includes(task.id);
            const parts = ORDER.map((each) => `${each} ${formatDuration(timeIn(own, each))}`).join(', ');
            return (
              <button
                key={`${task.id} ${candidate}`}
                type="button"
                aria-pressed={opened.includes(task.id)}
                title={parts}
                className={classes(
                  COLUMNS,
                  'absolute inset-x-0 text-left -outline-offset-2 hover:bg-hover aria-pressed:bg-selected',
                )}
                style={{ top: start, height: ROW_PX }}
                onClick={() => togglePane(task.id)}
              >
                <span className="flex items-center gap-1.5">
                  {candidate === undefined ? (
                    <>
                      <Zap className={classes('fill-current text-magenta', !isCritical && 'invisible')} />
                      <span className={classes('grow truncate', isCritical && 'font-semibold')}>
                        {task.id}
                        {label && <span className="font-normal text-muted"> {label}</span>}
                      </span>
                      <Status status={shownStatus(run, task)} />
                    </>
                  ) : (
                    <span className="truncate pl-8 text-muted">
                      <span className="sr-only">{task.id}, </span>
                      Candidate {candidate} · {task.candidates?.[candidate - 1]?.agent} {on}
                    </span>
                  )}
                  <span className="sr-only">{`${isCritical ? ', on the critical path' : ''}: ${parts}`}</span>
                </span>
                <span className="relative flex h-full items-center border-x">
                  {own.map(({ activity, from, to }) => (
                    <span
                      key={`${activity} ${from}`}
                      className={classes(
                        'absolute min-w-0.5',
                        ACTIVITIES[activity].look,
                        isCritical && activity === 'agent' && 'bg-magenta!',
                      )}
                      style={{ left: `${(100 * from) / length}%`, width: `${(100 * (to - from)) / length}%` }}
                    />
                  ))}
                </span>
                <span className="text-right text-muted tabular-nums">
                  {own.length > 0 && formatDuration(timeIn(own))}
                </span>
              </button>
            );
          })}
        </div>
      </div>
    </section>
  );
}

function timeIn(stretches: readonly Stretch[], only?: Activity): number {
  return stretches.reduce((sum, { activity, from, to }) => sum + ((only ?? activity) === activity ? to - from : 0), 0);
}

function Axis({ length }: { length: number }): ReactNode {
  const step =
    1000 * (TICK_SECONDS.find((seconds) => length / (1000 * seconds) < MOST_TICKS) ?? length / 1000 / MOST_TICKS);
  const ticks = Array.from({ length: Math.ceil(length / step) }, (_, index) => index * step);
  return (
    <div aria-hidden className={classes(COLUMNS, 'sticky top-0 z-1 h-5 bg-canvas text-muted text-xs tabular-nums')}>
      <span className="relative col-start-2 h-full border-b">
        {ticks.map((tick) => (
          <span
            key={tick}
            className="absolute bottom-0 whitespace-nowrap border-line-strong border-l pl-1"
            style={{ left: `${(100 * tick) / length}%` }}
          >
            {formatDuration(tick)}
          </span>
        ))}
      </span>
    </div>
  );
}
