// The repairs that every model-written plan gets, whether it comes from a file, a chat or the planner.
import { isRecord } from '../json.ts';
import { abbreviate, listNames } from '../text.ts';
import { DEFAULT_MAX_TASKS } from '../yaml/limits.ts';

export interface SanitizedTask {
  id: string;
  depends_on: string[];
  [key: string]: unknown;
}

export interface Sanitized {
  tasks: SanitizedTask[];
  repairs: string[];
}

interface Repair {
  /** Of the entry that it concerns. */
  index: number;
  message: string;
}

export function droppedKey(key: string, owner: string): string {
  return `Dropped the key "${abbreviate(key, 60)}" from ${owner}.`;
}

export const READ_FROM_PROSE = 'Read the plan out of the text around it.';

/** Repairs the task list that a model wrote. Cycles are left for the validator to report. */
export function sanitizePlan(entries: unknown, options: { maxTasks?: number } = {}): Sanitized {
  if (!Array.isArray(entries)) return { tasks: [], repairs: ['Dropped everything: the tasks are not a list.'] };
  const { kept, repairs } = sanitizeEntries(entries, { maxTasks: options.maxTasks });
  return { tasks: kept.map(({ task }) => task), repairs: repairs.map(({ message }) => message) };
}

/**
 * As `sanitizePlan`, with the index of the entry that each task came from. Given `keys`, it also reads `task` as
 * `prompt`, and drops every key that is not listed.
 */
export function sanitizeEntries(
  entries: readonly unknown[],
  { maxTasks = DEFAULT_MAX_TASKS, keys }: { maxTasks?: number; keys?: readonly string[] },
): { kept: { index: number; task: SanitizedTask }[]; repairs: Repair[] } {
  const repairs: Repair[] = [];
  const byId = new Map<string, { index: number; id: string; entry: Record<string, unknown> }>();
  entries.forEach((entry, index) => {
    if (!isRecord(entry) || typeof entry.id !== 'string' || entry.id.trim() === '') {
      repairs.push({ index, message: `Dropped entry ${index + 1}: it has no string id.` });
    } else if (byId.has(entry.id)) {
      repairs.push({ index, message: `Dropped entry ${index + 1}: "${entry.id}" is a duplicate id.` });
    } else byId.set(entry.id, { index, id: entry.id, entry });
  });

  const unique = [...byId.values()];
  const cut = unique.splice(Math.max(0, maxTasks));
  if (cut[0]) {
    const names = listNames(cut.map(({ id }) => id));
    repairs.push({
      index: cut[0].index,
      message: `Cut the plan at the limit of ${maxTasks} tasks. Dropped: ${names}.`,
    });
  }

  const keptIds = new Set(unique.map(({ id }) => id));
  const kept = unique.map(({ index, id, entry }): { index: number; task: SanitizedTask } => {
    const dependencies = new Set<string>();
    for (const named of [entry.depends_on ?? []].flat()) {
      const other = typeof named === 'string' ? named : String(JSON.stringify(named));
      if (other !== id && keptIds.has(other)) dependencies.add(other);
      else {
        const target =
          other === id ? 'itself' : `the ${byId.has(other) ? 'cut' : 'unknown'} task "${abbreviate(other, 80)}"`;
        repairs.push({ index, message: `Dropped the dependency of "${id}" on ${target}.` });
      }
    }
    return { index, task: { ...entry, id, depends_on: [...dependencies] } };
  });
  for (const { index, task } of kept) {
    if (keys) repairs.push(...keepKeys(task, keys).map((message) => ({ index, message })));
  }
  return { kept, repairs };
}

function keepKeys(task: SanitizedTask, keys: readonly string[]): string[] {
  const hasPrompt = typeof task.prompt === 'string' ? task.prompt.trim() !== '' : (task.prompt ?? null) !== null;
  if ('task' in task && !hasPrompt) {
    task.prompt = task.task;
    delete task.task;
  }
  const unknown = Object.keys(task).filter((key) => !keys.includes(key));
  for (const key of unknown) delete task[key];
  return unknown.map((key) => droppedKey(key, `task "${task.id}"`));
}
