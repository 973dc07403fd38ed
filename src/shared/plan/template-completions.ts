// The templates that are valid at a place in a plan, for completion.
import { ancestorsOf } from '../graph/relations.ts';
import { fieldsOf, type Json, type JsonObject, textOf } from '../json.ts';
import { abbreviate } from '../text.ts';
import type { Draft, DraftTask } from './draft.ts';
import { loneTemplate } from './fan-out.ts';

export interface TemplateCompletion {
  /** Without its braces. */
  path: string;
  detail: string;
}

const DEEPEST = 4;

/** The entries of a map that a template can name. */
function stepsInto(map: unknown, depth: number): [string, unknown][] {
  return depth === DEEPEST ? [] : Object.entries(fieldsOf(map)).filter(([key]) => /^[^\s.{}[\]]+$/.test(key));
}

/** For the task `id` or, without one, for `setup`. The nearest tasks come first. */
export function templateCompletions({ args, tasks }: Draft, id?: string): TemplateCompletion[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const ancestors = [...ancestorsOf(tasks, id === undefined ? [] : [id])].filter((other) => other !== id);
  const forEach = byId.get(id ?? '')?.values.for_each;
  return [
    ...(forEach === undefined
      ? []
      : [{ path: 'item', detail: 'this task’s item' }, ...itemCompletions(forEach, args, byId)]),
    ...ancestors.flatMap((other) => byId.get(other) ?? []).flatMap(resultCompletions),
    ...argCompletions('args', args, 0),
  ];
}

/** The parts of an item, from the first of a list that is known, or from the schema of the task that makes the list. */
function itemCompletions(
  forEach: string | Json[],
  args: JsonObject,
  byId: Map<string, DraftTask>,
): TemplateCompletion[] {
  const list = typeof forEach === 'string' ? loneTemplate(forEach) : undefined;
  const child = (parent: unknown, key: string): unknown => fieldsOf(parent)[key];
  if (list && list.name !== 'args') {
    const { schema, for_each } = byId.get(list.name)?.values ?? {};
    const steps = list.path.slice(1);
    const ofList = steps.reduce((parent: unknown, step) => child(child(parent, 'properties'), step), schema);
    return schemaCompletions('item', for_each && steps.length === 0 ? schema : child(ofList, 'items'), 0);
  }
  const items = list ? list.path.reduce(child, args) : forEach;
  return Array.isArray(items) ? argCompletions('item', items[0], 0) : [];
}

function resultCompletions({ id, kind, values }: DraftTask): TemplateCompletion[] {
  if (kind === 'approval') return [];
  const answer = values.schema ? [{ path: `${id}.value`, detail: 'its answer' }] : [];
  return [
    { path: `${id}.text`, detail: 'its whole text' },
    ...answer,
    ...schemaCompletions(`${id}.value`, values.schema, 0),
    ...(values.isolation === 'none' ? [] : [{ path: `${id}.patch`, detail: 'its diff' }]),
  ];
}

function schemaCompletions(parent: string, schema: unknown, depth: number): TemplateCompletion[] {
  return stepsInto(fieldsOf(schema).properties, depth).flatMap(([key, child]) => [
    { path: `${parent}.${key}`, detail: textOf(fieldsOf(child).type) },
    ...schemaCompletions(`${parent}.${key}`, child, depth + 1),
  ]);
}

function argCompletions(parent: string, value: unknown, depth: number): TemplateCompletion[] {
  return stepsInto(value, depth).flatMap(([key, child]) => [
    { path: `${parent}.${key}`, detail: abbreviate(JSON.stringify(child), 24) },
    ...argCompletions(`${parent}.${key}`, child, depth + 1),
  ]);
}
