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

/** Repairs the task list that a model wrote. Cycles are left for the validator to report. */
export function sanitizePlan(entries: unknown, options: { maxTasks?: number } = {}): Sanitized {
  if (!Array.isArray(entries)) return { tasks: [], repairs: ['Dropped everything: the tasks are not a list.'] };
  const { kept, repairs } = sanitizeEntries(entries, options.maxTasks);
  return { tasks: kept.map(({ task }) => task), repairs: repairs.map(({ message }) => message) };
}

/** As `sanitizePlan`, with the index of the entry that each task and repair came from. */
export function sanitizeEntries(
  entries: readonly unknown[],
  maxTasks = DEFAULT_MAX_TASKS,
): { kept: { index: number; task: SanitizedTask }[]; repairs: { index: number; message: string }[] } {
  const repairs: { index: number; message: string }[] = [];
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
  const kept = unique.map(({ index, id, entry }) => {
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
  return { kept, repairs };
}
