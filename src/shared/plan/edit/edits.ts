// What the editor can do to a plan. Each edit gives a new source, with everything else left as it was typed.
// A change to an anchored value reaches the tasks that share it, and `reachedTasks` names them.
import { cycleClosedBy, findCycles, formatCycle } from '../../graph/relations.ts';
import { isRecord, type Json, type JsonObject } from '../../json.ts';
import { FanfoldError } from '../../problem.ts';
import { listNames } from '../../text.ts';
import { listNode, readSource, type Source, type SourceNode } from '../../yaml/source.ts';
import { type DraftTask, readDraft } from '../draft.ts';
import { ID_PATTERN, PLAN_KEYS, TASK_KEYS, TEMPLATE_KEYS } from '../keys.ts';
import { renameInTemplates } from '../template.ts';
import { rewrite, rewriteShared } from './rewrite.ts';
import { extensionsWith, reachedParts } from './sharing.ts';

export type Positions = ReadonlyMap<string, [x: number, y: number]>;

/** `undefined` removes a key. */
type Changes = Record<string, Json | undefined>;

export const RESERVED_IDS = ['args', 'item'];

const PLAN_ORDER = Object.keys(PLAN_KEYS);
const TASK_ORDER = Object.keys(TASK_KEYS);

/** A new key goes after the last one that precedes it in `order`. */
function withChanges(map: Json | undefined, changes: Changes, order: readonly string[] = []): JsonObject {
  const entries: [string, Json | undefined][] = Object.entries(isRecord(map) ? map : {});
  const existing = new Map(entries.map((entry) => [entry[0], entry]));
  for (const [key, value] of Object.entries(changes)) {
    const entry = existing.get(key);
    const rank = order.indexOf(key);
    if (entry) entry[1] = value;
    else if (rank < 0) entries.push([key, value]);
    else entries.splice(entries.findLastIndex(([other]) => order.slice(0, rank).includes(other)) + 1, 0, [key, value]);
  }
  return Object.fromEntries(entries.filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

function unlessEmpty<T extends object>(collection: T): T | undefined {
  return Object.keys(collection).length > 0 ? collection : undefined;
}

export function isEditable(source: Source): source is Source & { root: SourceNode } {
  const { root } = source;
  const tasks = root?.entries?.get('tasks');
  return Boolean(root && (root.entries || root.value === null) && (!tasks || tasks.items || tasks.value === null));
}

function rootOf(source: Source): SourceNode {
  if (isEditable(source)) return source.root;
  throw new FanfoldError('invalid_plan', {
    message: 'This file cannot be read as a plan.',
    next: 'Mend it in the YAML tab.',
  });
}

export function tasksOf(source: Source): DraftTask[] {
  return readDraft(rootOf(source), () => {}).tasks;
}

export function newPlan(plan: JsonObject): Source {
  return rewrite(readSource(''), withChanges({}, plan, PLAN_ORDER));
}

export function setPlanKeys(source: Source, changes: Changes): Source {
  return rewriteShared(source, planWith(source, keepingAnchors(rootOf(source), changes, PLAN_ORDER)));
}

function planWith(source: Source, changes: Changes): JsonObject {
  return withChanges(rootOf(source).value, changes, PLAN_ORDER);
}

/** One of the `known` keys that has an anchor is emptied rather than removed, so that its aliases stay valid. */
function keepingAnchors({ entries }: SourceNode, changes: Changes, known: readonly string[]): Changes {
  const holdsAnchor = (key: string): boolean =>
    known.includes(key) && entries?.get(key)?.anchor !== undefined && !entries.get(key)?.isBorrowed;
  return Object.fromEntries(
    Object.entries(changes).map(([key, value]) => [key, value === undefined && holdsAnchor(key) ? null : value]),
  );
}

/** The tasks that an edit changed only through an anchor. */
export function reachedTasks(before: Source, after: Source): string[] {
  return reachedParts(before, after, (source) => new Map(tasksOf(source).map(({ id, node }) => [id, node])));
}

/** Changes keys inside one of the plan's maps, such as `budget`, and drops the map once it is empty. */
export function setSectionKeys(source: Source, section: string, changes: Changes): Source {
  return setPlanKeys(source, { [section]: sectionWith(source, section, changes) });
}

function sectionWith(source: Source, section: string, changes: Changes): JsonObject | undefined {
  return unlessEmpty(withChanges(rootOf(source).entries?.get(section)?.value, changes));
}

export function placeTasks(source: Source, positions: Positions): Source {
  const rounded = [...positions].map(([id, [x, y]]) => [id, [Math.round(x) || 0, Math.round(y) || 0]]);
  return setSectionKeys(source, 'layout', Object.fromEntries(rounded));
}

type TaskChange = (task: DraftTask) => Changes | null;

function tasksWith(source: Source, change: TaskChange): Json[] {
  const byNode = new Map(tasksOf(source).map((task) => [task.node, task]));
  return (rootOf(source).entries?.get('tasks')?.items ?? []).flatMap((node) => {
    const task = byNode.get(node);
    const changes = task && change(task);
    if (changes === null) return [];
    return [changes && unlessEmpty(changes) ? withChanges(node.value, changes, TASK_ORDER) : node.value];
  });
}

/** Applies `change` to each task, and to what the task has from an `x-` key. `null` removes the task. */
export function changeTasks(source: Source, change: TaskChange, layout?: Changes): Source {
  const changed: [SourceNode, Json | undefined][] = [];
  const tasks = tasksWith(source, (task) => {
    const changes = change(task);
    for (const [key, node] of task.node.entries ?? [])
      if (changes && Object.hasOwn(changes, key)) changed.push([node, changes[key]]);
    return changes;
  });
  const sections = { tasks, ...(layout && { layout: sectionWith(source, 'layout', layout) }) };
  return rewrite(source, planWith(source, { ...extensionsWith(rootOf(source), changed), ...sections }));
}

function changeTask(source: Source, id: string, change: (task: DraftTask) => Changes): Source {
  const tasks = tasksWith(source, (task) =>
    task.id === id ? keepingAnchors(task.node, change(task), TASK_ORDER) : {},
  );
  return setPlanKeys(source, { tasks });
}

export function setTaskKeys(source: Source, id: string, changes: Changes): Source {
  return changeTask(source, id, () => changes);
}

export function freeId(taken: ReadonlySet<string>, stem: string): string {
  const base = stem.replace(/[^\p{L}\p{N}_-]+/gu, '-') || 'task';
  let id = base;
  for (let number = 2; taken.has(id); number++) id = `${base}-${number}`;
  return id;
}

export function addTasks(source: Source, added: readonly (JsonObject & { id: string })[]): Source {
  const existing = tasksOf(source);
  for (const { id } of added) checkFreeId(existing, id);
  const tasks = rootOf(source).entries?.get('tasks')?.items ?? [];
  return setPlanKeys(source, {
    tasks: [...tasks.map(({ value }) => value), ...added.map((task) => withChanges({}, task, TASK_ORDER))],
  });
}

function checkFreeId(tasks: readonly DraftTask[], id: string): void {
  if (!ID_PATTERN.test(id)) throw new FanfoldError('bad_input', { message: 'Use only letters, digits, - and _.' });
  if (RESERVED_IDS.includes(id))
    throw new FanfoldError('bad_input', { message: `Templates use {{${id}}} for something else.` });
  if (tasks.some((task) => task.id === id))
    throw new FanfoldError('bad_input', { message: `Another task is called "${id}".` });
}

function dependencyNodes({ node }: DraftTask): readonly SourceNode[] {
  const list = node.entries?.get('depends_on');
  return list?.items ?? (list && list.value !== null ? [list] : []);
}

/** `staysEmpty` tells whether a list that has nothing left is kept as `[]`. */
function withoutDependencies(
  task: DraftTask,
  gone: ReadonlySet<string>,
  staysEmpty: (list: SourceNode) => unknown,
): Changes {
  const nodes = dependencyNodes(task);
  const kept = nodes.filter(({ spelled }) => !gone.has(String(spelled)));
  const list = task.node.entries?.get('depends_on');
  const stays = kept.length > 0 || (list && staysEmpty(list));
  return {
    ...(kept.length < nodes.length && { depends_on: stays ? listNode(0, kept).value : undefined }),
    ...(task.values.continue !== undefined && gone.has(task.values.continue) && { continue: undefined }),
  };
}

export function removeTasks(source: Source, ids: ReadonlySet<string>): Source {
  const layout = Object.fromEntries([...ids].map((id) => [id, undefined]));
  const lists = tasksOf(source).flatMap(({ node }) => node.entries?.get('depends_on') ?? []);
  const borrowed = new Set(lists.filter(({ isBorrowed }) => isBorrowed).map(({ range }) => range?.[0]));
  const isShared = ({ anchor, range }: SourceNode): boolean => anchor !== undefined || borrowed.has(range?.[0]);
  return changeTasks(source, (task) => (ids.has(task.id) ? null : withoutDependencies(task, ids, isShared)), layout);
}

/** Makes `to` depend on `from`. Refuses to close a cycle. */
export function connect(source: Source, from: string, to: string): Source {
  const tasks = tasksOf(source);
  const cycle = cycleClosedBy(tasks, from, to);
  if (cycle) throw new FanfoldError('refused', { message: `That would close a cycle: ${formatCycle(cycle)}.` });
  const edited = changeTask(source, to, (task) =>
    task.depends_on.includes(from) ? {} : { depends_on: [...dependencyNodes(task).map(({ value }) => value), from] },
  );
  const reached = reachedTasks(source, edited);
  const [shared] = reached.length > 0 && findCycles(tasks).length === 0 ? findCycles(tasksOf(edited)) : [];
  if (!shared) return edited;
  throw new FanfoldError('refused', {
    message: `"${to}" shares its dependencies with ${listNames(reached)}, so that would close a cycle: ${formatCycle(shared)}.`,
    next: `Give "${to}" a \`depends_on\` of its own, in the YAML.`,
  });
}

export function disconnect(source: Source, from: string, to: string): Source {
  const isShared = ({ anchor, isBorrowed }: SourceNode): unknown => anchor ?? isBorrowed;
  return changeTask(source, to, (task) => withoutDependencies(task, new Set([from]), isShared));
}

/** Those of a task's keys that may hold templates, with tasks' ids changed by `names`. */
export function renamedTemplates(task: Json, names: ReadonlyMap<string, string>): JsonObject {
  if (!isRecord(task)) return {};
  // With `for_each`, {{item}} is the item, even if a task is called that.
  const ids = task.for_each ? new Map([...names, ['item', 'item']]) : names;
  const keys = [...TEMPLATE_KEYS, ...(typeof task.for_each === 'string' ? ['for_each'] : [])];
  return Object.fromEntries(
    Object.entries(task).flatMap(([key, value]) => (keys.includes(key) ? [[key, renameInTemplates(value, ids)]] : [])),
  );
}

/** The value of a name, or of a list of names, with one of them changed. */
export function renamedIn({ items, spelled, value }: SourceNode, from: string, to: string): Json {
  return items?.map((item) => renamedIn(item, from, to)) ?? (spelled === from ? to : value);
}

/** Also renames it in dependencies, templates and the layout. */
export function renameTask(source: Source, from: string, to: string): Source {
  if (from === to) return source;
  checkFreeId(tasksOf(source), to);
  const names = new Map([[from, to]]);
  const position = rootOf(source).entries?.get('layout')?.entries?.get(from)?.value;
  const layout = position === undefined ? undefined : { [from]: undefined, [to]: position };
  const changesOf = ({ node }: DraftTask): Changes => {
    const naming = [...(node.entries ?? [])].filter(([key]) => ['id', 'depends_on', 'continue'].includes(key));
    const ids = Object.fromEntries(naming.map(([key, child]) => [key, renamedIn(child, from, to)]));
    return { ...renamedTemplates(node.value, names), ...ids };
  };
  return changeTasks(source, changesOf, layout);
}
