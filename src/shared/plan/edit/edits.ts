// What the editor can do to a plan. Each edit gives a new source, with everything else left as it was typed.
import { cycleClosedBy, formatCycle } from '../../graph/relations.ts';
import { isRecord, type Json, type JsonObject } from '../../json.ts';
import { FanfoldError } from '../../problem.ts';
import { listNode, readSource, type Source, type SourceNode } from '../../yaml/source.ts';
import { type DraftTask, readDraft } from '../draft.ts';
import { ID_PATTERN, PLAN_KEYS, TASK_KEYS, TEMPLATE_KEYS } from '../keys.ts';
import { renameInTemplates } from '../template.ts';
import { rewrite } from './rewrite.ts';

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
  return rewrite(source, withChanges(rootOf(source).value, changes, PLAN_ORDER));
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

/** Applies `change` to each task. `null` removes the task. */
export function changeTasks(source: Source, change: (task: DraftTask) => Changes | null, layout?: Changes): Source {
  const byNode = new Map(tasksOf(source).map((task) => [task.node, task]));
  const tasks = (rootOf(source).entries?.get('tasks')?.items ?? []).flatMap((node) => {
    const task = byNode.get(node);
    const changes = task && change(task);
    if (changes === null) return [];
    return [changes && unlessEmpty(changes) ? withChanges(node.value, changes, TASK_ORDER) : node.value];
  });
  return setPlanKeys(source, { tasks, ...(layout && { layout: sectionWith(source, 'layout', layout) }) });
}

export function setTaskKeys(source: Source, id: string, changes: Changes): Source {
  return changeTasks(source, (task) => (task.id === id ? changes : {}));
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

function withoutDependencies(task: DraftTask, gone: ReadonlySet<string>): Changes {
  const nodes = dependencyNodes(task);
  const kept = nodes.filter(({ spelled }) => !gone.has(String(spelled)));
  return {
    ...(kept.length < nodes.length && { depends_on: kept.length > 0 ? listNode(0, kept).value : undefined }),
    ...(task.values.continue !== undefined && gone.has(task.values.continue) && { continue: undefined }),
  };
}

export function removeTasks(source: Source, ids: ReadonlySet<string>): Source {
  const layout = Object.fromEntries([...ids].map((id) => [id, undefined]));
  return changeTasks(source, (task) => (ids.has(task.id) ? null : withoutDependencies(task, ids)), layout);
}

/** Makes `to` depend on `from`. Refuses to close a cycle. */
export function connect(source: Source, from: string, to: string): Source {
  const cycle = cycleClosedBy(tasksOf(source), from, to);
  if (cycle) throw new FanfoldError('refused', { message: `That would close a cycle: ${formatCycle(cycle)}.` });
  return changeTasks(source, (task) => {
    if (task.id !== to || task.depends_on.includes(from)) return {};
    return { depends_on: [...dependencyNodes(task).map(({ value }) => value), from] };
  });
}

export function disconnect(source: Source, from: string, to: string): Source {
  return changeTasks(source, (task) => (task.id === to ? withoutDependencies(task, new Set([from])) : {}));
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
