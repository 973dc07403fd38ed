import { MousePointerClick } from 'lucide-react';
import type { ReactNode } from 'react';
import { taskStatus } from '../../shared/run/select.ts';
import type { Run, TaskState } from '../../shared/run/state.ts';
import { EmptyState, Loading } from '../ui/empty-state.tsx';
import { TaskPane } from './task-pane.tsx';

interface PaneGridProps {
  run: Run;
  opened: readonly string[];
  onToggle: (taskId: string) => void;
}

export function PaneGrid({ run, opened, onToggle }: PaneGridProps): ReactNode {
  const tasks = tasksWithPanes(run, opened);
  if (tasks.length === 0) {
    return run.status === 'running' ? (
      <Loading>Getting the first task ready</Loading>
    ) : (
      <EmptyState icon={MousePointerClick} title="No task is running">
        Choose a task in the graph to read its transcript.
      </EmptyState>
    );
  }
  return (
    <div
      className="grid size-full auto-rows-[minmax(15rem,1fr)] gap-3 overflow-y-auto p-3"
      // Four panes make a square, where three columns would leave one alone on its row.
      style={{ gridTemplateColumns: tasks.length === 4 ? '1fr 1fr' : 'repeat(auto-fit, minmax(23rem, 1fr))' }}
    >
      {tasks.map((task) => (
        <TaskPane key={task.id} run={run} task={task} isOpened={opened.includes(task.id)} onToggle={onToggle} />
      ))}
    </div>
  );
}

/** Those opened and those running. With neither, the two that ended last, failures first. */
function tasksWithPanes(run: Run, opened: readonly string[]): TaskState[] {
  const tasks = [...run.tasks.values()];
  const wanted = tasks.filter((task) => opened.includes(task.id) || taskStatus(run, task) === 'running');
  if (wanted.length > 0) return wanted;
  const hasFailed = (task: TaskState): number => Number(task.stage === 'failed');
  const latest = tasks
    .filter((task) => task.leafIds.length > 0 || hasFailed(task))
    .sort((a, b) => hasFailed(b) - hasFailed(a) || (b.endedAt ?? run.updatedAt) - (a.endedAt ?? run.updatedAt))
    .slice(0, 2);
  return tasks.filter((task) => latest.includes(task));
}
