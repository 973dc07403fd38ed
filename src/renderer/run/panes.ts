// What the person has opened, enlarged and folded in the run on show.

import { create } from 'zustand';
import { taskStatus } from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { failedOrStopped, isGroup } from '../../shared/run/model/task.ts';
import { useNavigation } from '../state/navigation.ts';
import { useShownRun } from '../state/runs.ts';

export interface TaskProps {
  run: Run;
  task: TaskState;
}

interface Panes {
  /** The tasks whose panes stay when they end. */
  opened: readonly string[];
  /** The task whose pane covers the others and the graph. */
  enlarged?: string;
  /** The groups whose lists are folded in the graph. */
  folded: readonly string[];
}

function initial(): Panes {
  const { taskId } = useNavigation.getState();
  return { opened: taskId === undefined ? [] : [taskId], folded: [] };
}

export const usePanes = create<Panes>(initial);

useNavigation.subscribe((now, before) => {
  if (now.view !== before.view || now.runId !== before.runId) usePanes.setState(initial(), true);
});

// A pane that vanished would take its Retry along, and put the next task's Stop under the pointer.
useShownRun.subscribe(({ run }, { run: before }) => {
  if (!run || !before || run.info.id !== before.info.id || run.tasks === before.tasks) return;
  for (const task of run.tasks.values()) {
    const was = failedOrStopped(task) && before.tasks.get(task.id);
    if (was && !isGroup(was) && taskStatus(before, was) === 'running') keepOpen(task.id);
  }
});

function toggled(ids: readonly string[], id: string): string[] {
  return ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id];
}

export function useIsOpened(taskId: string): boolean {
  return usePanes(({ opened }) => opened.includes(taskId));
}

export function togglePane(taskId: string): void {
  const { opened, enlarged } = usePanes.getState();
  if (opened.includes(taskId) && taskId === enlarged) enlarge(undefined);
  usePanes.setState({ opened: toggled(opened, taskId) });
}

/** For a pane that the person is using, which must not go away when its task ends. */
export function keepOpen(taskId: string): void {
  if (!usePanes.getState().opened.includes(taskId)) togglePane(taskId);
}

export function enlarge(taskId: string | undefined): void {
  usePanes.setState({ enlarged: taskId });
}

export function toggleFold(groupId: string): void {
  usePanes.setState(({ folded }) => ({ folded: toggled(folded, groupId) }));
}
