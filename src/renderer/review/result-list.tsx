import type { ReactNode } from 'react';
import { formatAge, plural } from '../../shared/format.ts';
import { changeOf } from '../../shared/run/select.ts';
import type { Run, TaskState } from '../../shared/run/state.ts';
import { appliedTaskIds } from '../../shared/run/summary.ts';
import { navigate } from '../state/navigation.ts';
import { useRunList } from '../state/runs.ts';
import { Chip } from '../ui/chip.tsx';
import { Field, Select } from '../ui/inputs.tsx';
import { SidebarItem, SidebarList, SidebarSection } from '../ui/sidebar.tsx';

export function RunChooser({ run }: { run: Run }): ReactNode {
  const listed = useRunList((list) => list.runs) ?? [];
  const runs = listed.some(({ id }) => id === run.info.id)
    ? listed
    : [{ ...run.info, createdAt: run.createdAt }, ...listed];
  return (
    <Field label="Run">
      {(control) => (
        <Select {...control} value={run.info.id} onChange={(event) => navigate({ runId: event.target.value })}>
          {runs.map(({ id, name, createdAt }) => (
            <option key={id} value={id}>
              {name} · {formatAge(Date.now() - createdAt)}
            </option>
          ))}
        </Select>
      )}
    </Field>
  );
}

interface ResultListProps {
  run: Run;
  /** Those that have a patch. */
  tasks: TaskState[];
  /** Absent for the combined result. */
  currentId: string | undefined;
}

export function ResultList({ run, tasks, currentId }: ResultListProps): ReactNode {
  const applied = appliedTaskIds(run);
  const finished = tasks.filter((task) => task.stage === 'done');
  return (
    <SidebarSection title="Results">
      <SidebarList>
        {finished.length > 0 && (
          <SidebarItem current={currentId === undefined} onClick={() => navigate({ taskId: undefined })}>
            <Line name="Combined result" count={plural(finished.length, 'task')} />
          </SidebarItem>
        )}
        {tasks.map((task) => (
          <SidebarItem key={task.id} current={task.id === currentId} onClick={() => navigate({ taskId: task.id })}>
            <Line name={task.id} count={plural(changeOf(run, task)?.files.length ?? 0, 'file')}>
              {task.stage !== 'done' && <Chip tone="warn">partial</Chip>}
              {applied.has(task.id) && <Chip tone="good">applied</Chip>}
            </Line>
          </SidebarItem>
        ))}
      </SidebarList>
    </SidebarSection>
  );
}

function Line({ name, count, children }: { name: string; count: string; children?: ReactNode }): ReactNode {
  return (
    <span className="flex items-center gap-2">
      <span className="truncate" title={name}>
        {name}
      </span>
      {children}
      <span className="ml-auto shrink-0 text-muted text-sm">{count}</span>
    </span>
  );
}
