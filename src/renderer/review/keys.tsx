import { Keyboard } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { Button, IconButton } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { type Shortcut, ShortcutList } from '../ui/keys.tsx';

export const REVIEW_KEYS: Shortcut[] = [
  [['n', 'p'], 'Next and previous file'],
  [['j', 'k'], 'Next and previous hunk'],
  [['↓', '↑'], 'Next and previous line. With Shift, a range'],
  [['c'], 'Comment on the chosen lines. Esc ends the comment'],
  [['x'], 'Include or leave out the hunk'],
  [['X'], 'Include or leave out the file'],
  [['v'], 'Mark the file as viewed, and go to the next'],
  [['o'], 'Fold or unfold the file'],
  [['e'], 'Show more lines above the hunk'],
  [['/'], 'Filter the files'],
];

/** Runs the action that is named by a key, unless the person is typing or in a dialog. */
export function useKeys(actions: Record<string, ((event: KeyboardEvent) => void) | undefined>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const [target] = event.composedPath();
    const isTyping =
      target instanceof Element &&
      target.closest('input:not([type=checkbox]), textarea, select, [role=dialog], [role=menu]');
    const action = actions[event.key];
    if (!action || isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    window.addEventListener('keydown', listener);
    return () => window.removeEventListener('keydown', listener);
  }, []);
}

export function KeysHelp(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  useKeys({ '?': () => setOpen(true) });
  return (
    <>
      <IconButton icon={Keyboard} label="Keys (?)" onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title="Review by keyboard" onClose={close} actions={<Button onClick={close}>Close</Button>}>
          <ShortcutList shortcuts={REVIEW_KEYS} />
        </Dialog>
      )}
    </>
  );
}
