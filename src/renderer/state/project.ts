import { create } from 'zustand';
import { toProblem } from '../../shared/problem.ts';
import type { Project } from '../../shared/project.ts';
import type { Opened } from '../../shared/window/ipc.ts';
import { dismissToasts, toastError } from '../ui/toast.tsx';
import { request } from './bridge.ts';
import { IS_FIRST_LOAD, navigate } from './navigation.ts';

export const useOpened = create<Opened & { loaded: boolean }>(() => ({ loaded: false, recent: [], hasRuns: false }));

/** The open project, for the views, which exist only while there is one. */
export function useProject(): Project {
  const project = useOpened((opened) => opened.project);
  if (!project) throw new Error('No project is open.');
  return project;
}

/** For a store that holds something of the open project. */
export function onProjectSwitch(forget: () => void): void {
  useOpened.subscribe((now, before) => now.project?.folder !== before.project?.folder && forget());
}

onProjectSwitch(() => dismissToasts());

/** Reads the branch and the count of uncommitted files again. */
export async function refreshProject(): Promise<void> {
  const { project, recent, hasRuns, problem } = await request('project.current', {});
  if (!useOpened.getState().loaded && IS_FIRST_LOAD) navigate({ view: hasRuns && !problem ? 'home' : 'plan' });
  useOpened.setState((before) => ({ loaded: true, project, recent, hasRuns, problem: problem ?? before.problem }));
}

/** Shows the project that a request opens, or why it could not. */
async function switchProject(opening: Promise<Opened & { runId?: string }>): Promise<void> {
  const before = useOpened.getState().project;
  try {
    const { project, recent, hasRuns, runId } = await opening;
    if (project?.folder !== before?.folder) navigate({ view: runId ? 'run' : 'plan', runId });
    useOpened.setState({ project, recent, hasRuns, problem: undefined });
  } catch (error) {
    if (before) toastError('Could not open that folder', error);
    else useOpened.setState({ problem: toProblem(error) });
  }
}

export function browseProjects(): Promise<void> {
  return switchProject(request('project.browse', {}));
}

export function reopenProject(folder: string): Promise<void> {
  return switchProject(request('project.reopen', { folder }));
}

export function closeProject(): Promise<void> {
  return switchProject(request('project.close', {}));
}

export function openDemo(): Promise<void> {
  return switchProject(request('project.demo', {}));
}
