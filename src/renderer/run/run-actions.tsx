import { FileOutput, GitCompareArrows, Pencil, Play, Square } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { changeOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { isUnapproved } from '../../shared/run/rules/approvals.ts';
import { editRefusal } from '../../shared/run/rules/edits.ts';
import { tasksToReopen } from '../../shared/run/rules/resume.ts';
import { needsOf } from '../../shared/run/views/needs.ts';
import type { Replies } from '../../shared/window/ipc.ts';
import { request } from '../state/bridge.ts';
import { navigate, useNavigation } from '../state/navigation.ts';
import { boxOfEdits, useTyped } from '../state/typed.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { orToast, toast } from '../ui/toast.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { BudgetDialog, type BudgetPurpose } from './budget-dialog.tsx';
import { stop } from './task-buttons.tsx';

export function RunActions({ run }: { run: Run }): ReactNode {
  const [asking, setAsking] = useState<BudgetPurpose | undefined>(() => useNavigation.getState().dialog);
  // It has been asked for once, and not for each return to this view.
  useEffect(() => void useNavigation.setState({ dialog: undefined }), []);
  const hasPendingEdits = useTyped(boxOfEdits(run.info.id))[0] !== '';
  const tasks = [...run.tasks.values()];
  const isLive = run.status === 'running';
  const { lines: planChanges } = usePlanChanges(run);
  const canResume =
    !isLive && !isUnapproved(run) && (run.status !== 'completed' || tasksToReopen(run).length > 0 || !!planChanges);
  const waitsForPerson = needsOf(run).some(({ task }) => task);
  const canStop = isLive || waitsForPerson || (!isUnapproved(run) && ['waiting', 'interrupted'].includes(run.status));
  const hasLimit = run.budget.max_tokens !== undefined || run.budget.max_usd !== undefined;
  const hasChanges = tasks.some((task) => changeOf(run, task)?.patch);

  async function saveAsPlan(): Promise<void> {
    const { file } = await request('run.save', { runId: run.info.id });
    toast('Saved as a plan', file);
    navigate({ view: 'plan', plan: file });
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
      {!editRefusal(run) && (
        <Button icon={Pencil} title="Edit the graph of this run" onClick={() => navigate({ editing: run.info.id })}>
          <span className={hasChanges ? 'max-[1400px]:sr-only' : undefined}>
            {hasPendingEdits ? 'Edit (pending)' : 'Edit'}
          </span>
        </Button>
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
      {asking && (
        <BudgetDialog run={run} purpose={asking} planChanges={planChanges} onClose={() => setAsking(undefined)} />
      )}
    </TopBarActions>
  );
}

/** What following the plan's file would do to a run at rest, if that file has changed. */
function usePlanChanges({ info, status, edits }: Run): Replies['run.planChanges'] {
  const [runId, isAtRest] = [info.id, status !== 'running' && info.source.file !== undefined];
  const { value, refresh } = useAnswer(
    useCallback(async () => (isAtRest ? request('run.planChanges', { runId }) : {}), [runId, isAtRest, edits.length]),
  );
  useWindowEvent('focus', refresh);
  return value ?? {};
}
