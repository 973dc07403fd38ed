// The dialogs that belong to no view.

import type { ReactNode } from 'react';
import { Composer } from '../prompt/composer.tsx';
import { DefaultsDialog } from '../prompt/defaults-dialog.tsx';
import { useCommandsQuestion, usePoolQuestion } from '../state/consent.ts';
import type { Overlay } from '../state/overlay.ts';
import { closeOverlay, showOverlay, useOverlay } from '../state/overlay.ts';
import { useOpened } from '../state/project.ts';
import { CommandList } from '../ui/command-list.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { IS_MAC } from '../ui/keys.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { Palette } from './palette.tsx';
import { ShortcutsDialog } from './shortcuts-dialog.tsx';

const KEYS: Record<string, Overlay> = { '/': 'shortcuts', k: 'palette', n: 'compose' };

function onKeyDown(event: KeyboardEvent): void {
  const overlay = KEYS[event.key];
  if (!overlay || event.defaultPrevented || !(IS_MAC ? event.metaKey : event.ctrlKey)) return;
  event.preventDefault();
  if (useOverlay.getState().shown === overlay && overlay !== 'compose') closeOverlay();
  else void showOverlay(overlay);
}

export function Overlays(): ReactNode {
  const { shown } = useOverlay();
  const folder = useOpened(({ project }) => project?.folder);
  useWindowEvent('keydown', onKeyDown);
  return (
    <>
      {shown === 'palette' && <Palette onClose={closeOverlay} onShortcuts={() => showOverlay('shortcuts')} />}
      {shown === 'shortcuts' && <ShortcutsDialog onClose={closeOverlay} />}
      {shown === 'compose' && folder && <Composer key={folder} onClose={closeOverlay} />}
      {shown === 'defaults' && folder && <DefaultsDialog key={folder} onClose={closeOverlay} />}
      <CommandsDialog />
      <PoolDialog />
    </>
  );
}

function CommandsDialog(): ReactNode {
  const question = useCommandsQuestion();
  if (!question) return null;
  const { commands, answer } = question;
  const isFirst = commands.every(({ accepted }) => !accepted);
  return (
    <FormDialog
      title="This run will execute these commands"
      description="They run on your machine, with your permissions. You will be asked again when they change."
      onClose={() => answer(false)}
      action="Allow and run"
      onSubmit={() => answer(true)}
    >
      <CommandList
        commands={commands.map((each) => ({ ...each, badge: each.accepted || isFirst ? undefined : 'new' }))}
      />
    </FormDialog>
  );
}

function PoolDialog(): ReactNode {
  const question = usePoolQuestion();
  if (!question) return null;
  const { message, answer } = question;
  return (
    <FormDialog
      title="This run leaves your machine"
      description={message}
      onClose={() => answer(false)}
      action="Allow for this project"
      onSubmit={() => answer(true)}
    />
  );
}
