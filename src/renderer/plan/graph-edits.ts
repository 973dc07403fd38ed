// Edits of the graph that the canvas, the palette, the inspector and the keyboard share.

import { cycleClosedBy } from '../../shared/graph/relations.ts';
import type { JsonObject } from '../../shared/json.ts';
import type { DraftTask } from '../../shared/plan/draft.ts';
import { copyTasks, pasteTasks } from '../../shared/plan/edit/clipboard.ts';
import {
  addTasks,
  connect,
  freeId,
  type Positions,
  placeTasks,
  RESERVED_IDS,
  removeTasks,
} from '../../shared/plan/edit/edits.ts';
import { BODY_KEYS } from '../../shared/plan/keys.ts';
import { DEFAULT_AGENT } from '../../shared/plan/plan.ts';
import { listNames } from '../../shared/text.ts';
import { orToast, toast } from '../ui/toast.tsx';
import { clearOf, isMostlyUnplaced, type Point, positionsOf, STEP, tidyPositions } from './positions.ts';
import { applyEdit, currentPlan, edit, select, useEditor } from './store/editor.ts';

export type TaskKind = { agent: string } | 'command' | 'approval';

interface Placement {
  /** Without it, the first free place beside the selection. */
  at?: Point;
  /** What the new task depends on. */
  after?: readonly string[];
  /** A task that is to depend on the new one. */
  before?: string;
}

export const TASK_DRAG_TYPE = 'application/x-fanfold-task';

const currentTasks = (): DraftTask[] => currentPlan()?.draft?.tasks ?? [];
const currentPositions = (): Positions => positionsOf(currentPlan()?.draft);

/** Adds the positions of the tasks that were arranged automatically, if they would not stay put otherwise. */
function withMoved(moved: Positions): Positions {
  const placed = currentPlan()?.draft?.layout.size ?? 0;
  const count = currentTasks().length;
  const isEnough = placed === count || isMostlyUnplaced(count, placed + moved.size);
  return isEnough ? moved : new Map([...currentPositions(), ...moved]);
}

function besideSelection(id: string): Positions {
  const positions = currentPositions();
  const chosen = useEditor.getState().selected.map((each): Point => positions.get(each) ?? [0, 0]);
  const [rightmost] = chosen.sort((a, b) => b[0] - a[0]);
  const [first = [0, 0] as Point] = positions.values();
  return clearOf(positions, new Map([[id, rightmost ? [rightmost[0] + STEP.x, rightmost[1]] : first]]));
}

export function createTask(kind: TaskKind, { at, after = [], before }: Placement = {}): void {
  const taken = new Set([...RESERVED_IDS, ...currentTasks().map((task) => task.id)]);
  const id = freeId(taken, typeof kind === 'string' ? kind : kind.agent);
  const body: JsonObject =
    typeof kind === 'string' ? { [BODY_KEYS[kind]]: '' } : { ...(kind.agent !== DEFAULT_AGENT && kind), prompt: '' };
  const positions = withMoved(at ? new Map([[id, at]]) : besideSelection(id));
  edit((source) => {
    const added = addTasks(source, [{ id, ...body, ...(after.length > 0 && { depends_on: [...after] }) }]);
    return placeTasks(before === undefined ? added : connect(added, id, before), positions);
  });
  select([id]);
}

/** Moves with one `topic`, such as those of a held arrow key, are undone together. */
export function moveTasks(moved: Positions, topic?: string): void {
  edit((source) => placeTasks(source, withMoved(moved)), topic);
}

export function tidyTasks(): void {
  moveTasks(tidyPositions(currentTasks()));
}

/** True, with the cycle put on show, if making `to` depend on `from` would close one. */
export function refusesCycle(from: string, to: string): boolean {
  const refusedCycle = cycleClosedBy(currentTasks(), from, to);
  useEditor.setState({ refusedCycle });
  return refusedCycle !== undefined;
}

export function connectTasks(from: string, to: string): void {
  if (!refusesCycle(from, to)) edit((source) => connect(source, from, to));
}

export function selectAll(): void {
  select(currentTasks().map(({ id }) => id));
}

/** Undefined if no task is selected. */
export function selectionAsText(): string | undefined {
  const selected = new Set(useEditor.getState().selected);
  const tasks = currentTasks().filter(({ id }) => selected.has(id));
  return tasks.length > 0 ? copyTasks(tasks, currentPositions()) : undefined;
}

/** The tasks keep their arrangement, at the first free place at or below where they were copied. */
export function pasteText(text: string): void {
  void orToast('Could not paste', () => {
    const current = currentPlan()?.source;
    if (!current) return;
    const { source, tasks, layout, missing } = pasteTasks(current, text);
    const arranged = layout.size === tasks.length ? layout : tidyPositions(tasks);
    applyEdit(() => placeTasks(source, withMoved(clearOf(currentPositions(), arranged))));
    select(tasks.map(({ id }) => id));
    if (missing.length > 0) {
      toast('Pasted without some dependencies', `This plan has no ${listNames(missing)}. Check the templates too.`);
    }
  });
}

export function duplicateSelection(): void {
  const text = selectionAsText();
  if (text !== undefined) pasteText(text);
}

export function deleteSelection(): void {
  edit((source) => removeTasks(source, new Set(useEditor.getState().selected)));
}
