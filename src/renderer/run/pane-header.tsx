import { Maximize2, Minimize2, Pin, RotateCw, TriangleAlert, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { unsafeSetting } from '../../shared/agents/describe.ts';
import { HARNESSES } from '../../shared/agents/harnesses.ts';
import { formatSpentTokens, formatTokens } from '../../shared/format.ts';
import { itemLabel } from '../../shared/run/model/graph.ts';
import {
  attemptsOf,
  changedNothing,
  isReused,
  leavesOf,
  shownStatus,
  taskSpend,
  workersOf,
} from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { agentNameOf, failedOrStopped, isApproval } from '../../shared/run/model/task.ts';
import { retryRefusal } from '../../shared/run/rules/retry.ts';
import { costOf, describeCost } from '../../shared/run/views/cost.ts';
import { tokensOf } from '../../shared/spend.ts';
import { explain } from '../ui/advice.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { Meter } from '../ui/meter.tsx';
import { useNow } from '../ui/use-now.ts';
import { retry, stop } from './actions.ts';
import { timeTaken } from './describe-task.ts';
import { Status } from './status.tsx';

export interface PaneProps {
  run: Run;
  task: TaskState;
  /** The person opened it, so it stays when its task ends. */
  isOpened: boolean;
  isEnlarged: boolean;
  onOpen: (isOpened: boolean) => void;
  onEnlarge: (isEnlarged: boolean) => void;
}

/** `children` are the transcript's tools. */
export function PaneHeader(props: PaneProps & { children: ReactNode }): ReactNode {
  const { run, task, isOpened, isEnlarged, onOpen, onEnlarge, children } = props;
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
        {(isStarted || (task.stage === 'pending' && run.status === 'running')) && (
          <Button size="small" aria-label={`Stop ${task.id}`} onClick={() => stop(run.info.id, task.id)}>
            Stop
          </Button>
        )}
        {failedOrStopped(task) && <RetryButton run={run} task={task} onRetry={() => onOpen(true)} />}
        <IconButton
          icon={isEnlarged ? Minimize2 : Maximize2}
          label={isEnlarged ? 'Show all panes' : 'Enlarge this pane'}
          onClick={() => onEnlarge(!isEnlarged)}
        />
        <IconButton
          icon={closes ? X : Pin}
          label={closes ? 'Close this pane' : 'Keep this pane open'}
          aria-pressed={closes ? undefined : isOpened}
          onClick={() => onOpen(!isOpened)}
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

function RetryButton({ run, task, onRetry }: Pick<PaneProps, 'run' | 'task'> & { onRetry: () => void }): ReactNode {
  const [isBusy, setBusy] = useState(false);
  const refusal = retryRefusal(run, task);
  async function retryTask(): Promise<void> {
    setBusy(true);
    onRetry();
    await retry(run.info.id, task.id);
    setBusy(false);
  }
  return (
    <Button
      size="small"
      icon={RotateCw}
      aria-label={`Retry ${task.id}`}
      title={refusal && explain(refusal)}
      disabled={isBusy || refusal !== undefined}
      onClick={retryTask}
    >
      Retry
    </Button>
  );
}

/** Who does the task, with a warning if nothing holds it back. */
function Worker({ run, task }: Pick<PaneProps, 'run' | 'task'>): ReactNode {
  const rivals = task.choice ? undefined : task.candidates;
  const workers = rivals ? [] : workersOf(run, task);
  const standIn = workers.findLast(({ agent }) => agent !== agentNameOf(task));
  const worker = standIn?.agent ?? agentNameOf(task);
  const agents = run.info.agents.filter(({ name }) =>
    (rivals ?? [{ agent: worker }]).some(({ agent }) => agent === name),
  );
  const agent = rivals ? undefined : agents[0];
  const fenced = agentNameOf(task) ? agents : isApproval(task) ? [] : [run.info.settings];
  const dangers = [
    ...new Set(agents.flatMap((each) => unsafeSetting(each)?.badge ?? [])),
    task.spec.isolation !== 'none' && fenced.some(({ fence }) => fence === false) && 'no fence',
  ].filter((danger) => danger !== false);
  const harness = agent && !HARNESSES[agent.harness].isPlainProgram ? agent.harness : undefined;
  const name = rivals ? `best of ${rivals.length}` : worker;
  return (
    <>
      <Chip title={agent?.name}>{harness ?? name ?? (isApproval(task) ? 'approval' : 'command')}</Chip>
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
      {task.spec.isolation === 'none' && <Chip tone="warn">in place</Chip>}
    </>
  );
}
