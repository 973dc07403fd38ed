import { Maximize2, Minimize2, Pin, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { unsafeSetting } from '../../shared/agents/describe.ts';
import { HARNESSES } from '../../shared/agents/harnesses.ts';
import { formatSpentTokens, formatTokens } from '../../shared/format.ts';
import { itemLabel } from '../../shared/run/model/graph.ts';
import {
  attemptsOf,
  changedNothing,
  isReused,
  leavesOf,
  machinesOf,
  shownStatus,
  taskSpend,
  workersOf,
  workOf,
} from '../../shared/run/model/select.ts';
import { agentNameOf, failedOrStopped, isApproval } from '../../shared/run/model/task.ts';
import { isCarried } from '../../shared/run/rules/carry.ts';
import { costOf, describeCost } from '../../shared/run/views/cost.ts';
import { tokensOf } from '../../shared/spend.ts';
import { IconButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { Meter } from '../ui/meter.tsx';
import { Status } from '../ui/status.tsx';
import { useNow } from '../ui/use-now.ts';
import { timeTaken } from './describe-task.ts';
import { enlarge, type TaskProps, togglePane, useIsOpened, usePanes } from './panes.ts';
import { RetryButton, SkipButton, StopButton } from './task-buttons.tsx';

/** `children` are the transcript's tools. */
export function PaneHeader({ run, task, children }: TaskProps & { children: ReactNode }): ReactNode {
  const isOpened = useIsOpened(task.id);
  const isEnlarged = usePanes(({ enlarged }) => enlarged === task.id);
  const isStarted = task.stage === 'started';
  const now = useNow(isStarted ? 1000 : undefined);
  const spend = taskSpend(run, task);
  const spent = tokensOf(spend);
  const attempts = attemptsOf(run, task).filter(({ endedAt }) => isStarted && endedAt === undefined);
  // A reservation is a floor, so passing it is no fault.
  const reserved = attempts.reduce((sum, each) => sum + Math.max(0, each.reservedTokens - tokensOf(each.spend)), 0);
  const time = timeTaken(run, task, now);
  const cost = costOf(run, leavesOf(run, task));
  const used = spent > 0 ? [formatSpentTokens(spend), describeCost(cost)] : [];
  const held = reserved > 0 ? [`${formatTokens(reserved)} reserved`] : [];
  const figures = [...used, ...held];
  const label = itemLabel(task);
  const closes = isOpened && !isStarted;

  return (
    <header className="relative flex shrink-0 flex-col border-b bg-card py-1.5 pr-1.5 pl-3">
      <div className="flex items-center gap-0.5">
        <h3
          className="mr-1.5 truncate font-semibold"
          title={task.spec.role ? `${task.id}: ${task.spec.role}` : task.id}
        >
          {task.id}
        </h3>
        {label && (
          <span className="mr-1.5 min-w-0 shrink-[100] truncate text-muted text-sm" title={label}>
            {label}
          </span>
        )}
        <Status status={shownStatus(run, task)} />
        <span className="ml-1 shrink-0 text-muted text-sm tabular-nums @max-sm:hidden">{time}</span>
        <span className="min-w-1 grow" />
        <StopButton run={run} task={task} />
        {failedOrStopped(task) && <RetryButton run={run} task={task} />}
        <IconButton
          icon={isEnlarged ? Minimize2 : Maximize2}
          label={isEnlarged ? 'Show all panes' : 'Enlarge this pane'}
          onClick={() => enlarge(isEnlarged ? undefined : task.id)}
        />
        <IconButton
          icon={closes ? X : Pin}
          label={closes ? 'Close this pane' : 'Keep this pane open'}
          aria-pressed={closes ? undefined : isOpened}
          onClick={() => togglePane(task.id)}
        />
      </div>
      <div className="flex h-6 items-center gap-0.5">
        <Worker run={run} task={task} />
        <span className="ml-1 grow truncate text-muted text-sm tabular-nums" title={figures.join(' · ')}>
          {used.join(' · ')}
          {held.length > 0 && (
            <span className={spent > 0 ? '@max-md:hidden' : undefined}>{`${spent > 0 ? ' · ' : ''}${held}`}</span>
          )}
          {cost.payers.length > 0 && (
            <span className="@max-xl:hidden">{` · paid by ${[...new Set(cost.payers.map(({ payer }) => payer.name))].join(' and ')}`}</span>
          )}
        </span>
        <SkipButton run={run} task={task} />
        {children}
      </div>
      {attempts.length > 0 && spent + reserved > 0 && (
        <Meter
          label={`Tokens of ${task.id}`}
          text={figures.join(', ')}
          spent={spent}
          reserved={reserved}
          limit={spent + reserved}
          className="absolute inset-x-0 -bottom-px h-0.75! rounded-none!"
        />
      )}
    </header>
  );
}

/** Who does the task, with a warning for each safeguard that is off. */
function Worker({ run, task }: TaskProps): ReactNode {
  const candidates = task.choice ? undefined : task.candidates;
  const workers = candidates ? [] : workersOf(run, task);
  const standIn = workers.findLast(({ agent }) => agent !== agentNameOf(task));
  const worker = standIn?.agent ?? agentNameOf(task);
  const agents = run.info.agents.filter(({ name }) =>
    (candidates ?? [{ agent: worker }]).some(({ agent }) => agent === name),
  );
  const agent = candidates ? undefined : agents[0];
  const fenced = agentNameOf(task) ? agents : isApproval(task) ? [] : [run.info.settings];
  const dangers = [
    ...new Set(agents.flatMap((each) => unsafeSetting(each)?.badge ?? [])),
    task.spec.isolation !== 'none' && fenced.some(({ fence }) => fence === false) && 'no fence',
  ].filter((danger) => danger !== false);
  const harness = agent && !HARNESSES[agent.harness].isPlainProgram ? agent.harness : undefined;
  const machines = machinesOf(candidates ? leavesOf(run, task) : workOf(run, task));
  const name = candidates ? `best of ${candidates.length}` : worker;
  return (
    <>
      <Chip title={agent?.name}>{harness ?? name ?? (isApproval(task) ? 'approval' : 'command')}</Chip>
      {machines.length > 0 && (
        <Chip
          title={`Workers: ${machines.join(', ')}`}
        >{`on ${candidates ? machines.join(', ') : machines.at(-1)}`}</Chip>
      )}
      {standIn && (
        <Chip tone="warn" title={workers.map(({ agent, spend }) => `${agent}: ${formatSpentTokens(spend)}`).join(', ')}>
          {`${standIn.agent} for ${agentNameOf(task)}`}
        </Chip>
      )}
      {changedNothing(run, task) && <Chip tone="warn">no changes</Chip>}
      {dangers.map((danger) => (
        <Chip key={danger} tone="warn">
          <TriangleAlert className="size-3" />
          {danger}
        </Chip>
      ))}
      {isReused(run, task) && <Chip title={`Taken over from run ${run.info.reuses}, at no cost`}>reused</Chip>}
      {isCarried(run, task) && (
        <Chip title="Done on earlier inputs, and merged onto the present ones">carried over</Chip>
      )}
      {task.spec.isolation === 'none' && <Chip tone="warn">in place</Chip>}
    </>
  );
}
