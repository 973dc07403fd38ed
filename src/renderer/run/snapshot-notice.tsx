import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCallback } from 'react';
import type { ErrorCode } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { request } from '../state/bridge.ts';
import { navigate } from '../state/navigation.ts';
import { askAboutCommands } from '../state/send.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Button } from '../ui/button.tsx';
import { useAction } from '../ui/use-action.ts';
import { useWindowEvent } from '../ui/use-window-event.ts';

/** A task may have failed for want of something that the person has added since, and no retry would see that. */
export function SnapshotNotice({ run }: { run: Run }): ReactNode {
  const failures = [...run.tasks.values()].filter(
    (task) =>
      task.stage === 'failed' && task.spec.isolation === 'worktree' && !NOT_OF_FILES.includes(task.problem.code),
  );
  const key = failures.reduce((latest, { endedAt = 0 }) => Math.max(latest, endedAt), 0);
  return failures.length > 0 && !run.info.drafting && <ChangedSince key={key} run={run} />;
}

const NOT_OF_FILES: readonly ErrorCode[] = ['budget', 'auth', 'rate_limit', 'outage', 'rejected', 'agent_missing'];

function ChangedSince({ run }: { run: Run }): ReactNode {
  const runId = run.info.id;
  const { value: changed, refresh } = useAnswer(useCallback(() => request('run.changedSince', { runId }), [runId]));
  const [isBusy, act] = useAction();
  useWindowEvent('focus', refresh);
  if (!changed?.count) return null;
  const more = changed.count - changed.first.length;

  async function startAgain(): Promise<void> {
    await askAboutCommands(runId, true);
    navigate(await request('run.again', { runId }));
  }

  return (
    <section aria-label="Snapshot" className="flex shrink-0 items-center gap-2 border-b bg-warn/8 px-4 py-1.5 text-sm">
      <History className="text-warn" />
      <p className="wrap-anywhere min-w-0 grow">
        This run keeps the snapshot that it began with, so a retry does not see your changes to{' '}
        {changed.first.join(', ')}
        {more > 0 && ` and ${more} more`}. A new run does, and carries the finished work over.
      </p>
      <Button
        size="small"
        disabled={isBusy || run.status === 'running'}
        title={run.status === 'running' ? 'Once this run has ended.' : undefined}
        onClick={() => act('Could not start a new run', startAgain)}
      >
        Run on a new snapshot
      </Button>
    </section>
  );
}
