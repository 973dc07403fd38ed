import { RotateCw, SkipForward, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { isGroup } from '../../shared/run/model/task.ts';
import { editRefusal } from '../../shared/run/rules/edits.ts';
import { retryRefusal } from '../../shared/run/rules/retry.ts';
import { skipRefusal } from '../../shared/run/rules/skip.ts';
import { send, sendOnceAllowed } from '../state/send.ts';
import { explain } from '../ui/advice.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { orToast } from '../ui/toast.tsx';
import { useAction } from '../ui/use-action.ts';
import { keepOpen, type TaskProps } from './panes.ts';

/** Stops one task, or the whole run. */
export async function stop(runId: string, taskId?: string): Promise<void> {
  await orToast(`Could not stop ${taskId ?? 'the run'}`, () => send(runId, { type: 'stop', taskId }));
}

/** Nothing, for a task that cannot be stopped. */
export function StopButton({ run, task: { id, stage } }: TaskProps): ReactNode {
  if (stage !== 'started' && !(stage === 'pending' && run.status === 'running')) return null;
  return (
    <Button
      size="small"
      aria-label={`Stop ${id}`}
      onClick={() => {
        if (stage === 'started') keepOpen(id);
        void stop(run.info.id, id);
      }}
    >
      Stop
    </Button>
  );
}

export function RetryButton({ run, task }: TaskProps): ReactNode {
  const [isBusy, act] = useAction();
  const refusal = retryRefusal(run, task);
  function retry(): void {
    // A group has no pane.
    if (!isGroup(task)) keepOpen(task.id);
    void act(`Could not retry ${task.id}`, () => sendOnceAllowed(run.info.id, { type: 'retry', taskId: task.id }));
  }
  return (
    <Button
      size="small"
      icon={RotateCw}
      aria-label={`Retry ${task.id}`}
      title={refusal && explain(refusal)}
      disabled={isBusy || refusal !== undefined}
      onClick={retry}
    >
      Retry
    </Button>
  );
}

/** Gives a task up, or takes that back. Nothing, where neither can be done. */
export function SkipButton({ run, task }: TaskProps): ReactNode {
  const [isBusy, act] = useAction();
  const { id: taskId, isSkipped: undo = false } = task;
  if (undo ? editRefusal(run) : skipRefusal(run, task)) return null;
  return (
    <IconButton
      icon={undo ? Undo2 : SkipForward}
      label={undo ? `Run ${taskId} after all` : `Skip ${taskId}`}
      disabled={isBusy}
      onClick={({ detail }) =>
        detail < 2 &&
        act(`Could not ${undo ? 'run' : 'skip'} ${taskId}`, () =>
          sendOnceAllowed(run.info.id, { type: 'skip', taskId, undo }),
        )
      }
    />
  );
}
