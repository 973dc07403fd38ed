import { FileOutput, GitCompareArrows, Play, Square } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { changeOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { isUnapproved } from '../../shared/run/rules/approvals.ts';
import { tasksToReopen } from '../../shared/run/rules/resume.ts';
import { needsOf } from '../../shared/run/views/needs.ts';
import { request } from '../state/bridge.ts';
import { navigate, useNavigation } from '../state/navigation.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { orToast, toast } from '../ui/toast.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { BudgetDialog, type BudgetPurpose } from './budget-dialog.tsx';
import { stop } from './task-buttons.tsx';

export function RunActions({ run }: { run: Run }): ReactNode {
  const [asking, setAsking] = useState<BudgetPurpose | undefined>(() => useNavigation.getState().dialog);
  // It has been asked for once, and not for each return to this view.
  useEffect(() => void useNavigation.setState({ dialog: undefined }), []);
  const tasks = [...run.tasks.values()];
  const isLive = run.status === 'running';
  const canResume = !isLive && !isUnapproved(run) && (run.status !== 'completed' || tasksToReopen(run).length > 0);
  const waitsForPerson = needsOf(run).some(({ task }) => task);
  const canStop = isLive || waitsForPerson || (!isUnapproved(run) && ['waiting', 'interrupted'].includes(run.status));
  const hasLimit = run.budget.max_tokens !== undefined || run.budget.max_usd !== undefined;
  const hasChanges = tasks.some((task) => changeOf(run, task)?.patch);

  async function saveAsPlan(): Promise<void> {
    const { file } = await request('run.save', { runId: run.info.id });
    toast('Saved as a plan', file);
    navigate({ plan: file });
  }

  return (
    <TopBarActions>
      {!run.info.drafting && (
        <IconButton
          icon={FileOutput}
          label="Save as a plan"
          onClick={() => orToast('Could not save the plan', saveAsPlan)}
        />
      )}
      {hasChanges && (
        <Button
          variant={run.status === 'completed' ? 'primary' : 'default'}
          icon={GitCompareArrows}
          onClick={() => navigate({ view: 'review' })}
        >
          <span className={canStop && hasLimit ? 'max-xl:sr-only' : undefined}>Review changes</span>
        </Button>
      )}
      {hasLimit && !isUnapproved(run) && (
        <Button disabled={!!run.stopping} onClick={() => setAsking('raise')}>
          Raise budget
        </Button>
      )}
      {canStop && (
        <Button variant="danger" disabled={!!run.stopping} onClick={() => stop(run.info.id)}>
          <Square className="size-3 fill-current" />
          Stop run
        </Button>
      )}
      {canResume && (
        <Button
          variant={run.status === 'completed' || waitsForPerson ? 'default' : 'primary'}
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
