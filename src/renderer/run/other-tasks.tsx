import { memo, type ReactNode } from 'react';
import { formatSpentTokens } from '../../shared/format.ts';
import { itemLabel } from '../../shared/run/model/graph.ts';
import { leavesOf, machinesOf, taskSpend, waitOf } from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { taskActivity } from '../../shared/run/rules/checks.ts';
import { tokensOf } from '../../shared/spend.ts';
import { keepOpen } from './panes.ts';

/** The tasks at work that have no pane, a line each. */
export function OtherTasks({ run, tasks }: { run: Run; tasks: TaskState[] }): ReactNode {
  return (
    <section aria-label="Other tasks at work" className="flex w-60 shrink-0 flex-col border-l bg-panel">
      <h3 className="caption px-3 pt-2.5 pb-1">{tasks.length} more at work</h3>
      <ul className="min-h-0 grow overflow-y-auto pb-2 text-sm contain-strict">
        {tasks.map((task) => {
          const spend = taskSpend(run, task);
          const doing = waitOf(run, task)
            ? 'waiting'
            : (taskActivity(run, task) ?? machinesOf(leavesOf(run, task)).at(-1));
          const facts = [doing, tokensOf(spend) > 0 && formatSpentTokens(spend)].filter(Boolean).join(' · ');
          return <Line key={task.id} id={task.id} label={itemLabel(task)} facts={facts} />;
        })}
      </ul>
    </section>
  );
}

const Line = memo(function Line({ id, label, facts }: { id: string; label?: string; facts: string }): ReactNode {
  return (
    <li>
      <button
        type="button"
        title={`Open the pane of ${id}`}
        className="flex h-6 w-full items-center gap-2 px-3 text-left -outline-offset-2 hover:bg-hover"
        onClick={() => keepOpen(id)}
      >
        <span className="min-w-0 grow truncate font-medium">
          {id}
          {label && <span className="font-normal text-muted"> {label}</span>}
        </span>
        <span className="max-w-3/5 shrink-0 truncate text-muted tabular-nums">{facts}</span>
      </button>
    </li>
  );
});
