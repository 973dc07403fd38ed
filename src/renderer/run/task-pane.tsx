import { Pin, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCost, formatSpentTokens, formatTokens } from '../../shared/format.ts';
import { attemptsOf, taskSpend, taskStatus } from '../../shared/run/select.ts';
import { tokensOf } from '../../shared/run/spend.ts';
import type { Run, TaskState } from '../../shared/run/state.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Chip } from '../ui/chip.tsx';
import { Meter } from '../ui/meter.tsx';
import { Notice, ProblemNotice } from '../ui/notice.tsx';
import { useNow } from '../ui/use-now.ts';
import { describeTask, timeTaken } from './describe-task.ts';
import { Status } from './status.tsx';
import { stop } from './stop.ts';
import { Transcript } from './transcript/transcript.tsx';

interface TaskPaneProps {
  run: Run;
  task: TaskState;
  /** The person opened it, so it stays when its task ends. */
  isOpened: boolean;
  onToggle: (taskId: string) => void;
}

export function TaskPane({ run, task, isOpened, onToggle }: TaskPaneProps): ReactNode {
  const isStarted = task.stage === 'started';
  const now = useNow(isStarted ? 1000 : undefined);
  const status = taskStatus(run, task);
  const spend = taskSpend(run, task);
  const attempt = attemptsOf(run, task).at(-1);
  const leafId = task.leafIds.findLast((id) => run.leaves.get(id)?.attempts.length);
  const hasSpent = tokensOf(spend) > 0;

  return (
    <section
      aria-label={`Task ${task.id}`}
      className="@container flex min-w-0 flex-col overflow-hidden rounded-[10px] border bg-panel"
    >
      <header className="flex shrink-0 flex-col gap-1.5 border-b bg-card px-3 py-2">
        <div className="flex items-center gap-2">
          <h3 className="max-w-1/3 shrink-0 truncate font-semibold" title={task.role ?? task.id}>
            {task.id}
          </h3>
          <Worker run={run} task={task} />
          <Status status={status} />
          <span className="grow truncate text-right text-muted text-sm tabular-nums">
            <span className={hasSpent ? '@max-lg:hidden' : undefined}>
              {timeTaken(task, now)}
              {hasSpent && ' · '}
            </span>
            {hasSpent && formatSpentTokens(spend)}
            {hasSpent && <span className={isStarted ? '@max-md:hidden' : undefined}> · {formatCost(spend)}</span>}
          </span>
          {isStarted && (
            <Button size="small" aria-label={`Stop ${task.id}`} onClick={() => stop(run.info.id, task.id)}>
              Stop
            </Button>
          )}
          <IconButton
            icon={isOpened && !isStarted ? X : Pin}
            label={isOpened && !isStarted ? 'Close this pane' : 'Keep this pane open'}
            aria-pressed={isOpened && !isStarted ? undefined : isOpened}
            onClick={() => onToggle(task.id)}
          />
        </div>
        {status === 'running' && attempt && attempt.reservedTokens > 0 && (
          <Meter
            label={`Tokens of ${task.id}`}
            text={`${formatSpentTokens(attempt.spend)} of ${formatTokens(attempt.reservedTokens)} reserved`}
            spent={tokensOf(attempt.spend)}
            // A reservation is a floor, so passing it is no fault.
            limit={Math.max(attempt.reservedTokens, tokensOf(attempt.spend))}
            className="h-0.75!"
          />
        )}
      </header>
      {leafId ? (
        <Transcript
          key={leafId}
          runId={run.info.id}
          leafId={leafId}
          isLive={status === 'running'}
          isCommand={!task.agent}
        />
      ) : (
        !task.problem && (
          <p className="m-auto p-4 text-muted">Not started. {status !== 'running' && describeTask(run, task, now)}</p>
        )
      )}
      {leafId && status === 'waiting' && (
        <div className="shrink-0 p-3 pt-1">
          <Notice tone="warn" title={describeTask(run, task, now)} />
        </div>
      )}
      {task.problem && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
        <div tabIndex={0} className="max-h-2/5 shrink-0 overflow-y-auto p-3 -outline-offset-2">
          {status === 'failed' ? (
            <ProblemNotice title={`Failed: ${task.problem.code}`} problem={task.problem} />
          ) : (
            <Notice tone="neutral" title={task.problem.message}>
              {task.problem.next}
            </Notice>
          )}
        </div>
      )}
    </section>
  );
}

/** Who does the task, with a warning if nothing holds it back. */
function Worker({ run, task }: Pick<TaskPaneProps, 'run' | 'task'>): ReactNode {
  const agent = run.info.agents.find(({ name }) => name === task.agent);
  const danger = agent?.skip_permissions
    ? 'skips permissions'
    : agent?.sandbox === 'danger-full-access' && 'full access';
  return (
    <>
      <Chip title={agent?.name}>
        {agent && agent.harness !== 'generic' ? agent.harness : (task.agent ?? 'command')}
      </Chip>
      {danger && (
        <Chip tone="warn">
          <TriangleAlert className="size-3" />
          {danger}
        </Chip>
      )}
      {task.isolation === 'none' && <Chip tone="warn">in place</Chip>}
    </>
  );
}
