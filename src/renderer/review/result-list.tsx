import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { LineCount } from '../../shared/changes.ts';
import { formatAge, plural } from '../../shared/format.ts';
import type { ApplyPreview } from '../../shared/landing.ts';
import { itemLabel } from '../../shared/run/model/graph.ts';
import { unansweredMessages } from '../../shared/run/model/past-results.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { problemOf, waitsFor } from '../../shared/run/model/task.ts';
import { withAncestors, withDescendants } from '../../shared/run/rules/selected-tasks.ts';
import { navigate } from '../state/navigation.ts';
import { useRunList } from '../state/runs.ts';
import { Chip } from '../ui/chip.tsx';
import { classes } from '../ui/classes.ts';
import { Field, Select } from '../ui/inputs.tsx';
import { LineCounts } from '../ui/line-counts.tsx';
import { SidebarSection } from '../ui/sidebar.tsx';
import { Tick } from './tick.tsx';
import { setUnticked, useTicks } from './ticks.ts';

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
  /** Those that have, or had, a patch. */
  tasks: TaskState[];
  /** Those that can be in the combined result, and those that are. */
  eligibleIds: string[];
  chosenIds: string[];
  counts: Map<string, LineCount> | undefined;
  /** What the working tree has. */
  held: ApplyPreview['held'];
  /** Absent for the combined result. */
  currentId: string | undefined;
}

export function ResultList({
  run,
  tasks,
  eligibleIds,
  chosenIds,
  counts,
  held,
  currentId,
}: ResultListProps): ReactNode {
  const applied = new Map(held.map((each) => [each.taskId, each]));
  const [eligible, chosen] = [new Set(eligibleIds), new Set(chosenIds)];

  // A task cannot come without the work that it builds on.
  function choose(taskIds: string[], isChosen: boolean): void {
    const leftOut = [...withDescendants(run, useTicks.getState().unticked)];
    const brought = withAncestors(run, taskIds);
    setUnticked(run.info.id, isChosen ? leftOut.filter((id) => !brought.has(id)) : [...leftOut, ...taskIds]);
  }

  function resultOf(task: TaskState): ReactNode {
    const count = task.candidates && !task.choice ? undefined : counts?.get(task.id);
    const tick = (
      <Tick
        label={`Include ${task.id} in the combined result`}
        value={chosen.has(task.id)}
        disabled={!eligible.has(task.id)}
        onChange={(isChosen) => choose([task.id], isChosen)}
      />
    );
    return (
      <Result
        key={task.id}
        name={itemLabel(task) ?? task.id}
        taskId={task.id}
        isCurrent={task.id === currentId}
        tick={tick}
      >
        {!(applied.has(task.id) && task.stage === 'done' && !isStale(run, task)) && <StageChip run={run} task={task} />}
        {applied.has(task.id) && <Chip tone="good">{applied.get(task.id)?.isPart ? 'in part' : 'applied'}</Chip>}
        <span className="ml-auto">{count && <LineCounts {...count} />}</span>
      </Result>
    );
  }

  const isAll = chosen.size === eligible.size;
  return (
    <SidebarSection title="Results">
      <ul className="-mx-1 flex max-h-[34vh] flex-col gap-0.5 overflow-y-auto">
        {eligible.size > 0 && (
          <Result name="Combined result" taskId={undefined} isCurrent={currentId === undefined}>
            <span className="ml-auto shrink-0 text-muted text-sm">
              {isAll ? plural(chosen.size, 'task') : `${chosen.size} of ${eligible.size}`}
            </span>
          </Result>
        )}
        {[...Map.groupBy(tasks, ({ id, item }) => item?.group ?? id)].map(([id, members]) => {
          if (!members[0]?.item) return members.map(resultOf);
          const ids = members.flatMap((item) => (eligible.has(item.id) ? item.id : []));
          return (
            <Group key={id} id={id} count={members.length} eligibleIds={ids} chosen={chosen} onChoose={choose}>
              {members.map(resultOf)}
            </Group>
          );
        })}
      </ul>
    </SidebarSection>
  );
}

interface GroupProps {
  id: string;
  count: number;
  eligibleIds: string[];
  chosen: ReadonlySet<string>;
  onChoose: (taskIds: string[], isChosen: boolean) => void;
  children: ReactNode;
}

/** The results of a task's items, to tick and to fold together. */
function Group({ id, count, eligibleIds, chosen, onChoose, children }: GroupProps): ReactNode {
  const [isOpen, setOpen] = useState(true);
  const ticked = eligibleIds.filter((each) => chosen.has(each)).length;
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <li className="shrink-0">
      <div className="flex items-center gap-2 rounded-lg px-1.5 hover:bg-hover">
        <Tick
          label={`Include the items of ${id} in the combined result`}
          value={ticked > 0 && (ticked === eligibleIds.length || 'mixed')}
          disabled={eligibleIds.length === 0}
          onChange={(isChosen) => onChoose(eligibleIds, isChosen)}
        />
        <button
          type="button"
          aria-expanded={isOpen}
          className="flex h-8 min-w-0 grow items-center gap-1 rounded-md text-left -outline-offset-2"
          onClick={() => setOpen(!isOpen)}
        >
          <span className="truncate">{id}</span>
          <Chevron className="text-muted" />
          <span className="ml-auto shrink-0 text-muted text-sm">
            {ticked === count ? plural(count, 'item') : `${ticked} of ${count}`}
          </span>
        </button>
      </div>
      {isOpen && <ul className="mt-0.5 flex flex-col gap-0.5 pl-3">{children}</ul>}
    </li>
  );
}

export function StageChip({ run, task }: { run: Run; task: TaskState }): ReactNode {
  if (task.stage === 'started' || task.stage === 'pending') return <Chip tone="active">revising</Chip>;
  if (task.stage === 'failed' && unansweredMessages(task).length > 0) return <Chip tone="bad">revision failed</Chip>;
  if (isStale(run, task)) return <Chip tone="warn">stale</Chip>;
  if (waitsFor(task, 'choice')) return <Chip tone="warn">choose</Chip>;
  if (task.stage === 'done' && task.candidates) return <Chip>best of {task.candidates.length}</Chip>;
  const code = problemOf(task)?.code;
  if (code === 'verify' || code === 'review') return <Chip tone="bad">failed {code}</Chip>;
  return task.stage !== 'done' && <Chip tone="warn">partial</Chip>;
}

interface ResultProps {
  name: string;
  taskId: string | undefined;
  isCurrent: boolean;
  tick?: ReactNode;
  children: ReactNode;
}

function Result({ name, taskId, isCurrent, tick, children }: ResultProps): ReactNode {
  return (
    <li
      className={classes(
        'flex shrink-0 items-center gap-2 rounded-lg px-1.5',
        isCurrent ? 'bg-selected' : 'hover:bg-hover',
      )}
    >
      {tick}
      <button
        type="button"
        aria-current={isCurrent}
        className="flex h-8 min-w-0 grow items-center gap-1.5 rounded-md text-left -outline-offset-2"
        onClick={() => navigate({ taskId })}
      >
        <span className="truncate" title={taskId === undefined || taskId === name ? name : `${taskId}: ${name}`}>
          {name}
        </span>
        {children}
      </button>
    </li>
  );
}
