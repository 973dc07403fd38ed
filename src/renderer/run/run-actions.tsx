import { GitCompareArrows, Play, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isUnapproved } from '../../shared/run/approvals.ts';
import { tasksToReopen } from '../../shared/run/decide.ts';
import { changeOf } from '../../shared/run/select.ts';
import type { Run } from '../../shared/run/state.ts';
import { navigate } from '../state/navigation.ts';
import { Button } from '../ui/button.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { stop } from './actions.ts';
import { BudgetDialog, type BudgetPurpose } from './budget-dialog.tsx';

export function RunActions({ run }: { run: Run }): ReactNode {
  const [asking, setAsking] = useState<BudgetPurpose>();
  const tasks = [...run.tasks.values()];
  const isLive = run.status === 'running';
  // A task that only waits for an answer is not helped by a resume.
  const isWorthResuming = (id: string): boolean => run.tasks.get(id)?.stage !== 'pending';
  const canResume =
    !isLive &&
    !isUnapproved(run) &&
    (tasksToReopen(run).some(isWorthResuming) || !['completed', 'waiting'].includes(run.status));
  const hasLimit = run.budget.max_tokens !== undefined || run.budget.max_usd !== undefined;
  const hasChanges = tasks.some((task) => changeOf(run, task)?.patch);
  return (
    <TopBarActions>
      {hasChanges && (
        <Button
          variant={run.status === 'completed' ? 'primary' : 'default'}
          icon={GitCompareArrows}
          onClick={() => navigate({ view: 'review' })}
        >
          <span className={isLive && hasLimit ? 'max-xl:sr-only' : undefined}>Review changes</span>
        </Button>
      )}
      {isLive && hasLimit && (
        <Button disabled={run.stopping} onClick={() => setAsking('raise')}>
          Raise budget
        </Button>
      )}
      {isLive && (
        <Button variant="danger" disabled={run.stopping} onClick={() => stop(run.info.id)}>
          <Square className="size-3 fill-current" />
          Stop run
        </Button>
      )}
      {canResume && (
        <Button
          variant={run.status === 'completed' ? 'default' : 'primary'}
          icon={Play}
          onClick={() => setAsking('resume')}
        >
          Resume…
        </Button>
      )}
      {asking && <BudgetDialog run={run} purpose={asking} onClose={() => setAsking(undefined)} />}
    </TopBarActions>
  );
}
