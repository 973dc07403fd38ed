// Save and Run, with the questions that they may have to ask, and the editor's shortcuts.

import { LoaderCircle, Play, RefreshCw } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import { FanfoldError } from '../../shared/problem.ts';
import type { Forecast } from '../../shared/run/views/forecast.ts';
import { request } from '../state/bridge.ts';
import { areAllowed, onAllowedPools } from '../state/consent.ts';
import { navigate } from '../state/navigation.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Button } from '../ui/button.tsx';
import { IS_MAC } from '../ui/keys.tsx';
import { orToast } from '../ui/toast.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { ConflictDialog } from './conflict.tsx';
import { ReuseDialog } from './reuse-dialog.tsx';
import { currentPlan, isUnsaved, type OpenPlan, select, showTab, useEditor } from './store/editor.ts';
import { save } from './store/files.ts';
import { heldIn } from './store/held.ts';
import { useHasPendingTyping } from './store/typing.ts';
import { useUndoKeys } from './use-graph-keys.ts';

export function PlanActions({ plan, onInvalid }: { plan: OpenPlan; onInvalid: () => void }): ReactNode {
  const { file } = plan;
  const hasPendingTyping = useHasPendingTyping();
  const [busy, setBusy] = useState<'run' | 'save'>();
  const [hasConflict, setConflict] = useState(false);

  const [forecast, setForecast] = useState<Forecast>();
  const lastRun = useAnswer(useCallback(() => request('plan.lastRun', { file }), [file])).value?.runId;

  const attempt = (what: 'run' | 'save', action: () => Promise<unknown>) => async (): Promise<void> => {
    if (busy) return;
    setBusy(what);
    setConflict(false);

    setForecast(undefined);
    await orToast(`Could not ${what} the plan`, action);
    setBusy(undefined);
  };
  const onSave = attempt('save', async () => setConflict(!(await save())));
  const runOnceAccepted = async (reuse?: string): Promise<void> => {
    if (!(await areAllowed(() => request('plan.commands', { file })))) return;
    const started = await onAllowedPools(() => request('run.start', { file, reuse }));
    if (started) navigate({ view: 'run', runId: started.runId });
  };
  const onceSaved = (action: () => Promise<void>): (() => Promise<void>) =>
    attempt('run', async () => {
      refuseHeldText();
      if (!currentPlan()?.plan) onInvalid();
      else if (await save()) await action();
      else setConflict(true);
    });
  const onRun = onceSaved(() => runOnceAccepted());
  const onRunChanged = onceSaved(async () => setForecast(await request('plan.forecast', { file })));

  useShortcuts({ onSave, onRun });
  useUndoKeys();

  return (
    <>
      <TopBarActions>
        <Button disabled={!isUnsaved(plan) && !hasPendingTyping} onClick={onSave} aria-keyshortcuts="Control+S">
          Save
        </Button>
        {lastRun !== undefined && (
          <Button icon={RefreshCw} title="Run changed tasks" disabled={busy !== undefined} onClick={onRunChanged}>
            <span className="max-xl:sr-only">Run changed tasks…</span>
          </Button>
        )}
        <Button
          variant="primary"
          aria-label="Run the plan"
          // Not `disabled`, so that the focus can come back here from a question.
          aria-disabled={busy !== undefined}
          onClick={onRun}
          aria-keyshortcuts="Control+Enter"
        >
          {busy === 'run' ? <LoaderCircle className="animate-spin" /> : <Play className="fill-current" />}
          Run
        </Button>
      </TopBarActions>

      {forecast && (
        <ReuseDialog
          forecast={forecast}
          onRun={(reuse) => attempt('run', () => runOnceAccepted(reuse))()}
          onClose={() => setForecast(undefined)}
        />
      )}
      {hasConflict && <ConflictDialog file={file} onClose={() => setConflict(false)} />}
    </>
  );
}

/** The run would otherwise take the value that the field had before. */
function refuseHeldText(): void {
  const [held] = heldIn(currentPlan());
  if (!held) return;
  const { task, label, fault } = held;
  showTab('graph');
  select(task === undefined ? [] : [task]);
  const message = `“${label}” of ${task ?? 'the plan'} is not valid. ${fault}`;
  throw new FanfoldError('bad_input', { message, next: 'Mend it in the inspector.' });
}

function useShortcuts({ onSave, onRun }: { onSave: () => void; onRun: () => void }): void {
  useWindowEvent('keydown', (event) => {
    const { target } = event;
    if (!(event.ctrlKey || event.metaKey) || !(target instanceof HTMLElement) || target.closest('[role=dialog]'))
      return;
    const key = event.key.toLowerCase();
    // On macOS, Ctrl+E moves to the end of a line.
    const isTabKey = key === 'e' && !(event.ctrlKey && IS_MAC);
    if (key === 's' || key === 'enter') {
      // A field that applies on leaving must do so first.
      target.blur();
      target.focus();
      (key === 's' ? onSave : onRun)();
    } else if (isTabKey) {
      target.blur();
      showTab(useEditor.getState().tab === 'graph' ? 'yaml' : 'graph');
    } else return;
    event.preventDefault();
  });
}
