// Save and Run, with the questions that they may have to ask, and the editor's shortcuts.
import { LoaderCircle, Play } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import type { PlannedCommand } from '../../shared/plan/stored.ts';
import { request } from '../state/bridge.ts';
import { startRun } from '../state/runs.ts';
import { Button } from '../ui/button.tsx';
import { CommandsDialog } from '../ui/commands-dialog.tsx';
import { IS_MAC } from '../ui/keys.tsx';
import { toastError } from '../ui/toast.tsx';
import { TopBarActions } from '../ui/top-bar-actions.tsx';
import { ConflictDialog } from './conflict.tsx';
import { isUnsaved, type OpenPlan, redo, showTab, undo, useEditor } from './editor.ts';
import { save } from './files.ts';

export function PlanActions({ plan, onInvalid }: { plan: OpenPlan; onInvalid: () => void }): ReactNode {
  const { file } = plan;
  const [busy, setBusy] = useState<'run' | 'save'>();
  const [hasConflict, setConflict] = useState(false);
  const [commands, setCommands] = useState<PlannedCommand[]>();

  const attempt = (what: 'run' | 'save', action: () => Promise<unknown>) => async (): Promise<void> => {
    if (busy) return;
    setBusy(what);
    setConflict(false);
    setCommands(undefined);
    await action().catch((error) => toastError(`Could not ${what} the plan`, error));
    setBusy(undefined);
  };
  const onSave = attempt('save', async () => setConflict(!(await save())));
  const runOnceAccepted = async (): Promise<void> => {
    const planned = await request('plan.commands', { file });
    if (planned.every(({ accepted }) => accepted)) await startRun(file);
    else setCommands(planned);
  };
  const onRun = attempt('run', async () => {
    if (!useEditor.getState().plan?.plan) onInvalid();
    else if (await save()) await runOnceAccepted();
    else setConflict(true);
  });
  const onAccept = attempt('run', async () => {
    await request('plan.accept', { fingerprints: commands?.map(({ fingerprint }) => fingerprint) ?? [] });
    // The files may have changed while the dialog was open.
    await runOnceAccepted();
  });

  useShortcuts({ onSave, onRun });

  return (
    <>
      <TopBarActions>
        <Button disabled={!isUnsaved(plan)} onClick={onSave} aria-keyshortcuts="Control+S">
          Save
        </Button>
        <Button
          variant="primary"
          aria-label="Run the plan"
          disabled={busy !== undefined}
          onClick={onRun}
          aria-keyshortcuts="Control+Enter"
        >
          {busy === 'run' ? <LoaderCircle className="animate-spin" /> : <Play className="fill-current" />}
          Run
        </Button>
      </TopBarActions>
      {commands && <CommandsDialog commands={commands} onAccept={onAccept} onClose={() => setCommands(undefined)} />}
      {hasConflict && <ConflictDialog file={file} onClose={() => setConflict(false)} />}
    </>
  );
}

function useShortcuts({ onSave, onRun }: { onSave: () => void; onRun: () => void }): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const { target, shiftKey } = event;
    if (!(event.ctrlKey || event.metaKey) || !(target instanceof HTMLElement) || target.closest('[role=dialog]'))
      return;
    const isTyping = target.matches('input, textarea');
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
    } else if (!isTyping && (key === 'z' || key === 'y')) (key === 'y' || shiftKey ? redo : undo)();
    else return;
    event.preventDefault();
  });
  useEffect(() => {
    window.addEventListener('keydown', onKeyDown);
    return () => window.removeEventListener('keydown', onKeyDown);
  }, []);
}
