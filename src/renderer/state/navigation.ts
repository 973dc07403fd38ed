import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';

export const VIEWS = [
  { value: 'plan', label: 'Plan' },
  { value: 'run', label: 'Run' },
  { value: 'review', label: 'Review' },
  { value: 'agents', label: 'Agents' },
] as const;

interface Navigation {
  view: (typeof VIEWS)[number]['value'];
  /** The run that Run and Review show. Without one, they show the latest. */
  runId?: string;
  /** The task to show first in the view. */
  taskId?: string;
  /** Which of that task's candidates. */
  candidate?: number;
}

// Kept in the session's storage so that a reload comes back to the same place.
export const useNavigation = create<Navigation>()(
  persist((): Navigation => ({ view: 'plan' }), {
    name: 'navigation',
    storage: createJSONStorage(() => sessionStorage),
  }),
);

export function navigate(to: Partial<Navigation>): void {
  useNavigation.setState({ taskId: undefined, candidate: undefined, ...to });
}
