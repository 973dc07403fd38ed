// Which of the dialogs that belong to no view is open.

import { create } from 'zustand';
import { browseProjects, reopenProject, useOpened } from './project.ts';

export type Overlay = 'palette' | 'shortcuts' | 'compose' | 'defaults';

export const useOverlay = create<{ shown?: Overlay }>(() => ({}));

export function closeOverlay(): void {
  useOverlay.setState({}, true);
}

export async function showOverlay(shown: Overlay): Promise<void> {
  // A view's own dialog has a question open, which these would go around.
  if (!useOverlay.getState().shown && document.querySelector('[data-modal]')) return;
  const needsProject = shown === 'compose' || shown === 'defaults';
  if (needsProject && !useOpened.getState().project) {
    const [latest] = useOpened.getState().recent;
    await (latest ? reopenProject(latest) : browseProjects());
    if (!useOpened.getState().project) return;
  }
  useOverlay.setState({ shown });
}
