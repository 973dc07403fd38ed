import { MousePointerClick } from 'lucide-react';
import type { ReactNode } from 'react';
import { countedTasks } from '../../shared/run/model/graph.ts';
import { taskStatus, waitOf } from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { waitsFor } from '../../shared/run/model/task.ts';
import { classes } from '../ui/classes.ts';
import { EmptyState, Loading } from '../ui/empty-state.tsx';
import { OtherTasks } from './other-tasks.tsx';
import { usePanes } from './panes.ts';
import { TaskPane } from './task-pane.tsx';

const GAP_PX = 10;
/** More transcripts than this cannot be read side by side. Past it, a few keep their panes and the others get a line each. */
const [MOST_PANES, PANES_OF_MANY] = [8, 4];

export function PaneGrid({ run }: { run: Run }): ReactNode {
  const { opened, enlarged } = usePanes();
  const all = tasksOnShow(run, opened, enlarged);
  const asked = all.filter((task) => opened.includes(task.id) || task.id === enlarged || task.stage === 'waiting');
  // Those that began first, so that a pane stays until its task ends.
  const oldest = all.filter((task) => !asked.includes(task)).sort((a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0));
  const others = new Set(all.length > MOST_PANES ? oldest.slice(Math.max(0, PANES_OF_MANY - asked.length)) : []);
  const tasks = all.filter((task) => !others.has(task));
  if (tasks.length === 0) {
    return run.status === 'running' ? (
      <Loading>Getting the first task ready</Loading>
    ) : (
      <EmptyState icon={MousePointerClick} title="No task is running">
        Choose a task in the graph to read its transcript.
      </EmptyState>
    );
  }
  // As few rows as will do, evenly filled. A narrow window takes fewer columns.
  const columns = tasks.length <= 3 ? tasks.length : Math.min(4, Math.ceil(tasks.length / 2));
  const width = `max(15rem, (100% - ${columns * GAP_PX}px) / ${columns})`;
  return (
    <div className="flex size-full">
      <div
        // A few panes shrink to fit the smallest window. Many scroll anyway, and keep room to be read, as candidates and questions need.
        className={classes(
          'grid h-full min-w-0 grow overflow-y-auto',
          tasks.some((task) => task.candidates || waitsFor(task, 'answer'))
            ? 'auto-rows-[minmax(19rem,1fr)]'
            : tasks.length > 6
              ? 'auto-rows-[minmax(13rem,1fr)]'
              : 'auto-rows-[minmax(11rem,1fr)]',
        )}
        style={{ gap: GAP_PX, padding: GAP_PX, gridTemplateColumns: `repeat(auto-fit, minmax(${width}, 1fr))` }}
      >
        {tasks.map((task) => (
          <TaskPane key={task.id} run={run} task={task} />
        ))}
      </div>
      {others.size > 0 && <OtherTasks run={run} tasks={all.filter((task) => others.has(task))} />}
    </div>
  );
}

/** Those opened, running or waiting for a person. With none, the two that ended last, failures first. */
function tasksOnShow(run: Run, opened: readonly string[], enlarged: string | undefined): TaskState[] {
  const tasks = countedTasks(run);
  const wanted = tasks.filter(
    (task) =>
      opened.includes(task.id) ||
      task.stage === 'waiting' ||
      taskStatus(run, task) === 'running' ||
      waitOf(run, task)?.reason === 'pool',
  );
  const hasFailed = (task: TaskState): number => Number(task.stage === 'failed');
  const latest = (): TaskState[] =>
    tasks
      .filter((task) => task.leafIds.length > 0 || hasFailed(task))
      .sort((a, b) => hasFailed(b) - hasFailed(a) || (b.endedAt ?? run.updatedAt) - (a.endedAt ?? run.updatedAt))
      .slice(0, 2);
  const shown = new Set(wanted.length > 0 ? wanted : latest());
  return tasks.filter((task) => shown.has(task) || task.id === enlarged);
}
