// Finds the plan in what a model wrote, and turns it into the form that a person would write.
import { isRecord } from '../json.ts';
import type { Report } from '../yaml/fields.ts';
import { MAX_PLAN_BYTES } from '../yaml/limits.ts';
import { listNode, mapNode, readSource, type Source, type SourceNode } from '../yaml/source.ts';
import { PLAN_KEYS, TASK_KEYS } from './keys.ts';
import { locateJson } from './recover-json.ts';
import { sanitizeEntries } from './sanitize.ts';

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
  if (root !== source.root) warn(root.line, 'Read the plan out of the text around it.');

  const keep = (entries: Map<string, SourceNode>, known: readonly string[], owner: string): Map<string, SourceNode> => {
    for (const [key, { line }] of entries) {
      if (known.includes(key)) continue;
      warn(line, `Dropped the unknown key "${key}" from ${owner}.`);
      entries.delete(key);
    }
    return entries;
  };
  const { items } = list;
  const { kept, repairs } = sanitizeEntries(
    items.map(({ value }) => value),
    maxTasks,
  );
  for (const { index, message } of repairs) warn(items[index]?.line ?? list.line, message);
  const tasks = kept.map(({ index, task }) => {
    const line = items[index]?.line ?? list.line;
    const entries = new Map(items[index]?.entries);
    const prompt = entries.get('task');
    if (prompt && !entries.has('prompt')) entries.set('prompt', prompt).delete('task');
    entries.set(
      'depends_on',
      listNode(
        line,
        task.depends_on.map((id) => ({ line, value: id, spelled: id })),
      ),
    );
    return mapNode(line, keep(entries, Object.keys(TASK_KEYS), `task "${task.id}"`));
  });
  const entries = keep(new Map(root.entries), Object.keys(PLAN_KEYS), 'the plan');
  entries.delete(listKey);
  return mapNode(root.line, entries.set('tasks', listNode(list.line, tasks)));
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
