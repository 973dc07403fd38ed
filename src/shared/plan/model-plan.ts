// Finds the plan in what a model wrote and repairs it by the rules of sanitize.ts, keeping each value's line.
import { isRecord } from '../json.ts';
import type { Report } from '../yaml/fields.ts';
import { MAX_PLAN_BYTES } from '../yaml/limits.ts';
import { listNode, mapNode, readSource, type Source, type SourceNode } from '../yaml/source.ts';
import { PLAN_KEYS, TASK_KEYS } from './keys.ts';
import { locateJson } from './recover-json.ts';
import { droppedKey, READ_FROM_PROSE, type SanitizedTask, sanitizeEntries } from './sanitize.ts';

/** The plan in `source` if a model wrote it, or `isKnown` to have, repaired, with a warning for each repair. */
export function readModelPlan(
  source: Source,
  maxTasks: number | undefined,
  report: Report,
  isKnown = false,
): SourceNode | undefined {
  const warn = (line: number, message: string): void =>
    report({ severity: 'warning', line, message, fix: 'Check that the plan still does what you want.' });
  const hasTasks = source.root?.entries?.has('tasks');
  if (hasTasks && !isKnown) return undefined;
  const root = hasTasks || source.root?.entries?.get('agents')?.items ? source.root : recoverPlan(source.text);
  const listKey = root?.entries?.get('tasks')?.items ? 'tasks' : 'agents';
  const list = root?.entries?.get(listKey);
  if (!root || !list?.items) return undefined;
  if (root !== source.root) warn(root.line, READ_FROM_PROSE);

  const { items } = list;
  const { kept, repairs } = sanitizeEntries(
    items.map(({ value }) => value),
    { maxTasks, keys: Object.keys(TASK_KEYS) },
  );
  for (const { index, message } of repairs) warn(items[index]?.line ?? list.line, message);
  const tasks = kept.map(({ index, task }) => taskNode(task, items[index] ?? list));
  const entries = new Map(root.entries);
  for (const [key, { line }] of entries) {
    const isUnknown = !Object.hasOwn(PLAN_KEYS, key);
    if (isUnknown) warn(line, droppedKey(key, 'the plan'));
    if (isUnknown || key === listKey) entries.delete(key);
  }
  return mapNode(root.line, entries.set('tasks', listNode(list.line, tasks)));
}

/** The repaired `task`, made of the nodes that it was `written` with. */
function taskNode(task: SanitizedTask, { line, entries: written }: SourceNode): SourceNode {
  const entries = new Map([...(written ?? [])].filter(([key]) => Object.hasOwn(task, key)));
  const alias = written?.get('task');
  if (alias && alias.value === task.prompt) entries.set('prompt', alias);
  const dependencies = task.depends_on.map((id) => ({ line, value: id, spelled: id }));
  return mapNode(line, entries.set('depends_on', listNode(line, dependencies)));
}

function recoverPlan(text: string): SourceNode | undefined {
  // A person's plan with a slip in it may quote JSON in a prompt. It gets its syntax error.
  if (text.length > MAX_PLAN_BYTES || /^tasks:/m.test(text)) return undefined;
  for (const { value, start, end } of locateJson(text)) {
    // Nor is a broken JSON plan replaced by some value inside it.
    if (/^\s*\{\s*"/.test(text) && start > text.indexOf('{')) continue;
    if (!isRecord(value) || !(Array.isArray(value.agents) || Array.isArray(value.tasks))) continue;
    return readSource(text.slice(0, start).replace(/[^\n]+/g, '') + text.slice(start, end)).root;
  }
  return undefined;
}
