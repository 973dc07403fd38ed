import { showOverlay } from '../state/overlay.ts';
import { loadTyped } from '../state/typed.ts';
import './zod-without-eval.ts';
import '../ui/theme.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { subscribe } from '../state/bridge.ts';
import { navigate } from '../state/navigation.ts';
import { browseProjects, closeProject, refreshProject, reopenProject } from '../state/project.ts';
import { App } from './app.tsx';

subscribe('menu', (command) => {
  if (command === 'open') void browseProjects();
  else if (command === 'close') void closeProject();
  else if (command === 'palette' || command === 'shortcuts' || command === 'compose' || command === 'defaults')
    void showOverlay(command);
  else navigate({ view: command });
});
subscribe('menu.recent', ({ folder }) => void reopenProject(folder));

// The person may have committed or switched branch in another program.
window.addEventListener('focus', () => void refreshProject());
// In this order, so that no view is drawn without what was typed into it.
void loadTyped().finally(refreshProject);

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
