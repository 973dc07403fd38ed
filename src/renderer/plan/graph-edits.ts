// Edits of the graph that the canvas, the palette and the inspector share.
import { cycleClosedBy } from '../../shared/graph/relations.ts';
import type { JsonObject } from '../../shared/json.ts';
import { addTasks, connect, freeId, type Positions, placeTasks } from '../../shared/plan/edit/edits.ts';
import { DEFAULT_AGENT } from '../../shared/plan/plan.ts';
import { edit, select, useEditor } from './editor.ts';
import { positionsOf } from './positions.ts';

/** A task for that agent or, without one, a command. */
export interface TaskKind {
  agent?: string;
}

export const TASK_DRAG_TYPE = 'application/x-fanfold-task';

/** Records every position, so that tasks which were arranged automatically stay put. */
function withMoved(moved: Positions): Positions {
  return new Map([...positionsOf(useEditor.getState().plan?.draft), ...moved]);
}

export function createTask({ agent }: TaskKind, position: [number, number]): void {
  const tasks = useEditor.getState().plan?.draft?.tasks ?? [];
  const id = freeId(new Set(['args', ...tasks.map((task) => task.id)]), agent ?? 'command');
  const body: JsonObject =
    agent === undefined ? { run: '' } : { ...(agent !== DEFAULT_AGENT && { agent }), prompt: '' };
  edit((source) => placeTasks(addTasks(source, [{ id, ...body }]), withMoved(new Map([[id, position]]))));
  select([id]);
}

export function moveTasks(moved: Positions): void {
  edit((source) => placeTasks(source, withMoved(moved)));
}

/** True, with the cycle put on show, if making `to` depend on `from` would close one. */
export function refusesCycle(from: string, to: string): boolean {
  const refusedCycle = cycleClosedBy(useEditor.getState().plan?.draft?.tasks ?? [], from, to);
  useEditor.setState({ refusedCycle });
  return refusedCycle !== undefined;
}

export function connectTasks(from: string, to: string): void {
  if (!refusesCycle(from, to)) edit((source) => connect(source, from, to));
}
