import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';

export const VIEWS = [
  { value: 'home', label: 'Home' },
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
  /** The dialog that the Run view opens with. */
  dialog?: 'resume' | 'raise';
  /** The run whose graph the Run view has open for editing. */
  editing?: string;
  /** The plan that the Plan view is to open. */
  plan?: string;
}

/** False after a reload, which comes back to where the page was. */
export const IS_FIRST_LOAD = sessionStorage.getItem('navigation') === null;

// Kept in the session's storage so that a reload comes back to the same place.
export const useNavigation = create<Navigation>()(
  persist((): Navigation => ({ view: 'plan' }), {
    name: 'navigation',
    storage: createJSONStorage(() => sessionStorage),
  }),
);

export function navigate(to: Partial<Navigation>): void {
  useNavigation.setState({
    taskId: undefined,
    candidate: undefined,
    dialog: undefined,
    plan: undefined,
    editing: undefined,
    ...to,
  });
}
