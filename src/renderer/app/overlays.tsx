// The dialogs that belong to no view.

import type { ReactNode } from 'react';
import { create } from 'zustand';
import { IS_MAC } from '../ui/keys.tsx';
import { useWindowEvent } from '../ui/use-window-event.ts';
import { CommandsDialog } from './commands-dialog.tsx';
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
