import { createContext, type ReactNode, use } from 'react';
import { createPortal } from 'react-dom';

/** The element at the right of the top bar. The shell provides it. */
export const TopBarSlot = createContext<HTMLElement | null>(null);

/** Puts a view's buttons in the top bar for as long as the view is shown. */
export function TopBarActions({ children }: { children: ReactNode }): ReactNode {
  const slot = use(TopBarSlot);
  return slot && createPortal(children, slot);
}
