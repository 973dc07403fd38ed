// All that the command palette offers.

import { THEMES } from '../../shared/window/ipc.ts';
import { stemOf } from '../plan/store/files.ts';
import { request } from '../state/bridge.ts';
import { navigate, useNavigation, VIEWS } from '../state/navigation.ts';
import { showOverlay } from '../state/overlay.ts';
import { browseProjects, closeProject, reopenProject, useOpened } from '../state/project.ts';
import { baseName } from '../ui/base-name.ts';

export interface Entry {
  group: string;
  label: string;
  detail?: string;
  keys?: string;
  run(): unknown;
}

const MOST_RUNS = 200;

/** The view's buttons in the top bar, and those that it marks `data-command`. So none is offered while disabled. */
function viewActions(): Entry[] {
  const buttons = document.querySelectorAll<HTMLButtonElement>('[data-commands] button, button[data-command]');
  return [...buttons]
    .filter(({ disabled }) => !disabled)

    .map((button) => ({
      group: 'This view',
      label: button.ariaLabel ?? button.textContent.trim(),
      keys: button.ariaKeyShortcuts ?? undefined,
      run: () => button.click(),
    }));
}

/** Those that are known at once. */
export function ownEntries(showShortcuts: () => void): Entry[] {
  const { project, recent } = useOpened.getState();
  const views = VIEWS.map(({ value: view, label }, index) => ({
    group: 'Views',
    label: `Go to ${label}`,
    keys: view === 'home' ? 'Control+Shift+H' : `Control+${index}`,
    run: () => navigate({ view }),
  }));
  const general: Omit<Entry, 'group'>[] = [
    { label: 'Write a prompt…', keys: 'Control+N', run: () => showOverlay('compose') },
    ...(project ? [{ label: 'Project defaults…', run: () => showOverlay('defaults') }] : []),
    { label: 'Open a repository…', keys: 'Control+O', run: browseProjects },
    ...recent
      .filter((folder) => folder !== project?.folder)
      .map((folder) => ({ label: `Open ${baseName(folder)}`, detail: folder, run: () => reopenProject(folder) })),
    ...(project ? [{ label: 'Close this repository', run: closeProject }] : []),
    ...THEMES.map((theme) => ({
      label: theme === 'system' ? 'Theme: as the system' : `Theme: ${theme}`,
      run: () => request('project.theme', { theme }),
    })),
    { label: 'Keyboard shortcuts', keys: 'Control+/', run: showShortcuts },
  ];
  return [...viewActions(), ...(project ? views : []), ...general.map((entry) => ({ ...entry, group: 'Window' }))];
}

export async function plansAndRuns(): Promise<Entry[]> {
  if (!useOpened.getState().project) return [];
  const [{ plans }, runs] = await Promise.all([request('plan.list', {}), request('run.list', { limit: MOST_RUNS })]);
  return [
    ...plans.map(({ file, name }) => ({
      group: 'Plans',
      label: name || stemOf(file),
      detail: file,
      run: () => navigate({ view: 'plan', plan: file }),
    })),
    ...runs.map(({ id, name, status }) => ({
      group: 'Runs',
      label: name,
      detail: `${status} · ${id}`,
      run: () => navigate({ view: useNavigation.getState().view === 'review' ? 'review' : 'run', runId: id }),
    })),
  ];
}

/** Those with every word of `typed`, those whose label starts with it first. */
export function matching(entries: Entry[], typed: string): Entry[] {
  const sought = typed.trim().toLowerCase();
  const words = sought.split(/\s+/);
  const starts = ({ label }: Entry): number => Number(label.toLowerCase().startsWith(sought));
  return entries
    .filter(({ group, label, detail = '' }) =>
      words.every((word) => `${group} ${label} ${detail}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => starts(b) - starts(a));
}
