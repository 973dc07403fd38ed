// The dialogs that belong to no view.

import type { ReactNode } from 'react';
import { create } from 'zustand';
import { useCommandsQuestion } from '../state/consent.ts';
import { CommandList } from '../ui/command-list.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { IS_MAC } from '../ui/keys.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { Palette } from './palette.tsx';
import { ShortcutsDialog } from './shortcuts-dialog.tsx';

type Overlay = 'palette' | 'shortcuts';

const useOverlay = create<{ shown?: Overlay }>(() => ({}));
const close = (): void => useOverlay.setState({}, true);

export function showOverlay(shown: Overlay): void {
  // A view's own dialog has a question open, which the palette's actions would go around.
  if (useOverlay.getState().shown || !document.querySelector('[data-modal]')) useOverlay.setState({ shown });
}

function onKeyDown(event: KeyboardEvent): void {
  const overlay = event.key === '/' ? 'shortcuts' : event.key === 'k' ? 'palette' : undefined;
  if (!overlay || event.defaultPrevented || !(IS_MAC ? event.metaKey : event.ctrlKey)) return;
  event.preventDefault();
  if (useOverlay.getState().shown === overlay) close();
  else showOverlay(overlay);
}

export function Overlays(): ReactNode {
  const { shown } = useOverlay();
  useWindowEvent('keydown', onKeyDown);
  return (
    <>
      {shown === 'palette' && <Palette onClose={close} onShortcuts={() => showOverlay('shortcuts')} />}
      {shown === 'shortcuts' && <ShortcutsDialog onClose={close} />}
      <CommandsDialog />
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
