// Each edit parses the whole plan, which in a large one takes too long to do on every keystroke. There a field's text
// reaches the plan once typing pauses. Whatever reads the plan in order to act on it must call `flushTyping` first.

import { useEffect } from 'react';
import { create } from 'zustand';
import { useWindowEvent } from '../../ui/use-window-event.ts';

const DEBOUNCE_MS = 200;

/** `field` is the id of the field, and `apply` writes its whole text into the plan. */
interface Pending {
  field: string;
  apply: () => void;
}

const usePending = create<Pending | undefined>(() => undefined);
let timer: ReturnType<typeof setTimeout> | undefined;

/** Whether a field holds text that the plan does not have yet. */
export function useHasPendingTyping(): boolean {
  return usePending((pending) => pending !== undefined);
}

export function debounceTyping(field: string, apply: () => void): void {
  if (usePending.getState()?.field !== field) flushTyping();
  clearTimeout(timer);
  timer = setTimeout(flushTyping, DEBOUNCE_MS);
  usePending.setState({ field, apply }, true);
}

export function flushTyping(): void {
  const pending = usePending.getState();
  usePending.setState(undefined, true);
  pending?.apply();
}

/** Flushes when the focus leaves a field, when a shortcut begins, and when the view or the window closes. */
export function useFlushTypingOnLeave(): void {
  const first = { capture: true };
  useWindowEvent('focusout', flushTyping, first);
  useWindowEvent('keydown', ({ ctrlKey, metaKey }) => (ctrlKey || metaKey) && flushTyping(), first);
  useWindowEvent('beforeunload', flushTyping, first);
  useEffect(() => flushTyping, []);
}
