// Tasks on the clipboard are a small plan in YAML, so they also paste to and from a text editor.
import { isRecord, type JsonObject } from '../../json.ts';
import { FanfoldError } from '../../problem.ts';
import { listNode, mapNode, readSource, type Source } from '../../yaml/source.ts';
import { type DraftTask, readDraft } from '../draft.ts';
import { ID_PATTERN } from '../keys.ts';
import { addTasks, freeId, newPlan, type Positions, RESERVED_IDS, renamedTemplates, tasksOf } from './edits.ts';

interface Pasted {
  source: Source;
  /** With their new ids. */
  tasks: DraftTask[];
  /** Where they stood when they were copied, by new id. */
  layout: Positions;
  /** Tasks that they depended on, and that are neither among them nor in this plan. */
  missing: string[];
}

/** Text is taken as it was typed: the argument `1.0` is not `1`. */
function keysOf({ id, node, values }: DraftTask): JsonObject {
  const { role, agent, depends_on, continue: session, prompt, run, approval, verify } = values;
  const texts = Object.entries({ id, role, agent, depends_on, continue: session, prompt, run, approval, verify });
  return {
    ...(isRecord(node.value) && node.value),
    ...(values.for_each !== undefined && { for_each: values.for_each }),
    ...Object.fromEntries(texts.flatMap(([key, text]) => (text === undefined ? [] : [[key, text]]))),
  };
}

export function copyTasks(tasks: readonly DraftTask[], positions: Positions): string {
  const layout = Object.fromEntries(tasks.map(({ id }) => [id, positions.get(id) ?? [0, 0]]));
  return newPlan({ tasks: tasks.map(keysOf), layout }).text;
}

/** `text` is a plan, a list of tasks or one task. Ids that are taken change, with all that names them. */
export function pasteTasks(source: Source, text: string): Pasted {
  const { tasks, layout } = readCopied(text);
  const existing = new Set(tasksOf(source).map(({ id }) => id));
  const taken = new Set([...RESERVED_IDS, ...existing, ...tasks.map(({ id }) => id)]);
  const names = new Map<string, string>();
  for (const { id } of tasks) {
    const isFree = !existing.has(id) && !RESERVED_IDS.includes(id) && ID_PATTERN.test(id);
    const name = isFree ? id : freeId(taken, id.replace(/-\d+$/, ''));
    names.set(id, name);
    taken.add(name);
  }
  const isKnown = (id: string): boolean => names.has(id) || existing.has(id);
  const renamed = (ids: string[]): string[] => ids.filter(isKnown).map((id) => names.get(id) ?? id);

  const added = addTasks(
    source,
    tasks.map((task) => {
      const { depends_on: _dependencies, continue: _session, ...keys } = keysOf(task);
      const depends_on = renamed(task.values.depends_on ?? []);
      const [session] = renamed([task.values.continue ?? []].flat());
      return {
        ...keys,
        ...renamedTemplates(keys, names),
        id: names.get(task.id) ?? task.id,
        ...(depends_on.length > 0 && { depends_on }),
        ...(session !== undefined && { continue: session }),
      };
    }),
  );
  return {
    source: added,
    tasks: tasksOf(added).filter(({ id }) => !existing.has(id)),
    layout: new Map([...layout].map(([id, position]) => [names.get(id) ?? id, position])),
    missing: [...new Set(tasks.flatMap(({ depends_on }) => depends_on))].filter((id) => !isKnown(id)),
  };
}

function readCopied(text: string): { tasks: DraftTask[]; layout: Positions } {
  const { root } = readSource(text);
  const plan =
    root && !root.entries?.has('tasks') ? mapNode(1, new Map([['tasks', listNode(1, root.items ?? [root])]])) : root;
  const draft = plan && readDraft(plan, () => {});
  if (draft && draft.tasks.length > 0) return draft;
  throw new FanfoldError('bad_input', {
    message: 'The clipboard holds no tasks.',
    next: 'Copy tasks from a plan’s graph, or as YAML with an `id` each.',
  });
}
