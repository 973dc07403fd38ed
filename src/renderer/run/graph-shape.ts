// Where a run's tasks and edges go. A script's phases, and many tasks side by side, each get a frame.

import type { Node } from '@xyflow/react';
import { itemLabel } from '../../shared/run/model/graph.ts';
import type { TaskState } from '../../shared/run/model/state.ts';
import { inputIdsOf, itemIdsOf } from '../../shared/run/model/task.ts';
import type { Proposal } from '../../shared/run/rules/proposals.ts';
import { layOut } from '../ui/graph/layout.ts';

const TASK_SIZE = { width: 216, height: 60 };
const GAP = 12;
const FRAME_TITLE = 30;
/** More than this in one column would shrink the graph until it could not be read. */
const MOST_IN_A_COLUMN = 3;

export const GROUP_HEAD = 68;
export const ITEM_ROW = 24;
const GROUP_WIDTH = { least: 264, most: 480 };
/** A longer list scrolls. Half a row shows that it does. */
const MOST_ITEM_ROWS = 5.5;
/** A row's icon and padding, and the usual width of a letter. */
const [ITEM_MARGIN, LETTER] = [36, 6.6];

interface Unit {
  id: string;
  /** Only a frame has one. */
  title?: string;
  tasks: TaskBox[];
  depends_on: string[];
}

interface TaskBox {
  id: string;
  depends_on: string[];
  itemIds: string[];
  phase?: string;
  isProposed?: true;
}

interface GraphShape {
  nodes: Node[];
  /** An edge of a frame stands for one of each task in it. `into` are the tasks that it leads to. */
  edges: { source: string; target: string; into: string[] }[];
}

export function shapeOf(
  all: ReadonlyMap<string, TaskState>,
  folded: readonly string[],
  proposals: readonly Proposal[],
): GraphShape {
  // Items are drawn inside their group.
  const real = [...all.values()].flatMap((task): TaskBox | [] =>
    task.item || task.isRemoved
      ? []
      : { id: task.id, depends_on: inputIdsOf(task), itemIds: itemIdsOf(task), phase: task.spec.call?.phase },
  );
  const proposed = new Set(proposals.map(({ id }) => id));
  const tasks = [
    ...real,
    ...proposals.map(
      ({ id, by }): TaskBox => ({ id, depends_on: [all.get(by)?.spec.id ?? by], itemIds: [], isProposed: true }),
    ),
  ];
  const cards = new Map(
    tasks.flatMap(({ id, itemIds }) => {
      const items = itemIds.flatMap((itemId) => all.get(itemId) ?? []);
      return items.length > 0 ? [[id, cardOf(items, folded.includes(id))]] : [];
    }),
  );
  const hasPhases = tasks.some(({ phase }) => phase !== undefined);
  const units = hasPhases ? phasesOf(tasks) : siblingsOf(tasks);
  const insides = units.map((unit) => ({ ...unit, ...arrange(unit, cards.get(unit.id)) }));
  const corners = layOut(insides, TASK_SIZE);

  const nodes = insides.flatMap(({ id, title, places, size }): Node[] => {
    const corner = corners.get(id) ?? { x: 0, y: 0 };
    const inside = [...places]
      .map(([id, { x, y }]) => taskNode(id, { x: corner.x + x, y: corner.y + y }, cards.get(id)))
      .map((node) => (proposed.has(node.id) ? { ...node, type: 'proposal' } : node));
    if (title === undefined) return inside;
    const data = { title, taskIds: [...places.keys()] };
    return [{ id, type: 'frame', position: corner, ...size, data, focusable: false, zIndex: -1 }, ...inside];
  });
  return { nodes, edges: edgesOf(units) };
}

/** A group with items. `columns` are those of its list, or 0 while it is folded. */
type GroupCard = typeof TASK_SIZE & { columns: number };

function taskNode(id: string, position: Node['position'], group: GroupCard | undefined): Node {
  const common = { id, position, domAttributes: { 'aria-describedby': undefined } };
  if (!group)
    return { ...common, ...TASK_SIZE, type: 'task', data: {}, className: 'cursor-pointer', ariaRole: 'button' };
  const { columns, ...size } = group;
  return { ...common, ...size, type: 'items', data: { columns }, focusable: false };
}

function cardOf(items: readonly TaskState[], isFolded: boolean): GroupCard {
  if (isFolded) return { width: GROUP_WIDTH.least, height: GROUP_HEAD, columns: 0 };
  const longest = Math.max(...items.map((item) => itemLabel(item)?.length ?? 0));
  const column = Math.min(GROUP_WIDTH.most, ITEM_MARGIN + longest * LETTER);
  const columns = Math.min(Math.floor(GROUP_WIDTH.most / column), Math.ceil(items.length / Math.floor(MOST_ITEM_ROWS)));
  const rows = Math.min(MOST_ITEM_ROWS, Math.ceil(items.length / columns));
  return {
    width: Math.max(GROUP_WIDTH.least, columns * column + 2 * GAP),
    height: GROUP_HEAD + rows * ITEM_ROW + GAP / 2,
    columns,
  };
}

// No task's id holds a line break.
const frameId = (index: number): string => `frame\n${index}`;

function phasesOf(tasks: readonly TaskBox[]): Unit[] {
  return [...Map.groupBy(tasks, ({ phase }) => phase)].map(([phase, members], index) => ({
    id: frameId(index),
    title: phase ?? 'No phase',
    tasks: members,
    depends_on: index > 0 ? [frameId(index - 1)] : [],
  }));
}

function siblingsOf(tasks: readonly TaskBox[]): Unit[] {
  const siblingKey = ({ id, itemIds, depends_on, isProposed }: TaskBox): string =>
    itemIds.length > 0 || isProposed ? id : JSON.stringify(depends_on.toSorted());
  const siblings = [...Map.groupBy(tasks, siblingKey).values()];
  const units = siblings.flatMap((members, index): Omit<Unit, 'depends_on'>[] =>
    members.length > MOST_IN_A_COLUMN
      ? [{ id: frameId(index), title: 'Side by side', tasks: members }]
      : members.map((task) => ({ id: task.id, tasks: [task] })),
  );
  const unitOf = new Map(units.flatMap((unit) => unit.tasks.map(({ id }) => [id, unit.id])));
  return units.map((unit) => ({
    ...unit,
    depends_on: unit.tasks[0]?.depends_on.flatMap((id) => unitOf.get(id) ?? []) ?? [],
  }));
}

/** The unit's size, and each task's place within it. */
function arrange(
  { title, tasks }: Unit,
  { width, height } = TASK_SIZE,
): { size: typeof TASK_SIZE; places: Map<string, { x: number; y: number }> } {
  if (title === undefined)
    return { size: { width, height }, places: new Map(tasks.map(({ id }) => [id, { x: 0, y: 0 }])) };
  const ids = new Set(tasks.map(({ id }) => id));
  const columns = Math.ceil(tasks.length / Math.max(MOST_IN_A_COLUMN, Math.round(Math.sqrt(tasks.length))));
  const spots = tasks.some(({ depends_on }) => depends_on.some((id) => ids.has(id)))
    ? [...layOut(tasks, TASK_SIZE)]
    : tasks.map(({ id }, index) => {
        const [column, row] = [index % columns, Math.floor(index / columns)];
        return [id, { x: column * (TASK_SIZE.width + GAP), y: row * (TASK_SIZE.height + GAP) }] as const;
      });
  const places = new Map(spots.map(([id, { x, y }]) => [id, { x: x + GAP, y: y + FRAME_TITLE }]));
  const furthest = (axis: 'x' | 'y'): number => Math.max(...[...places.values()].map((place) => place[axis]));
  return {
    places,
    size: { width: furthest('x') + TASK_SIZE.width + GAP, height: furthest('y') + TASK_SIZE.height + GAP },
  };
}

function edgesOf(units: readonly Unit[]): GraphShape['edges'] {
  const unitOf = new Map(units.flatMap((unit) => unit.tasks.map(({ id }) => [id, unit])));
  const sourcesOf = ({ depends_on }: TaskBox): string[] =>
    [...Map.groupBy(new Set(depends_on), (id) => unitOf.get(id))].flatMap(([unit, ids]) =>
      unit && ids.length > 1 && ids.length === unit.tasks.length ? unit.id : ids,
    );
  return units.flatMap((unit) => {
    const links = unit.tasks.flatMap((task) => sourcesOf(task).map((source) => ({ source, target: task.id })));
    return [...Map.groupBy(links, ({ source }) => source)].flatMap(([source, each]) =>
      each.length > 1 && each.length === unit.tasks.length
        ? { source, target: unit.id, into: each.map(({ target }) => target) }
        : each.map((link) => ({ ...link, into: [link.target] })),
    );
  });
}
