// The templates that are valid at a place in a plan, for completion.
import { ancestorsOf } from '../graph/relations.ts';
import { isRecord } from '../json.ts';
import { abbreviate } from '../text.ts';
import type { Draft, DraftTask } from './draft.ts';

export interface TemplateChoice {
  /** Without its braces. */
  path: string;
  detail: string;
}

const DEEPEST = 4;
const isStep = ([key]: [string, unknown]): boolean => /^[^\s.{}[\]]+$/.test(key);

/** For the task `id` or, without one, for `setup`. The nearest tasks come first. */
export function templateChoices({ args, tasks }: Draft, id?: string): TemplateChoice[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const ancestors = [...ancestorsOf(tasks, id === undefined ? [] : [id])].filter((other) => other !== id);
  return [
    ...ancestors.flatMap((other) => byId.get(other) ?? []).flatMap(resultChoices),
    ...argChoices('args', args, 0),
  ];
}

function resultChoices({ id, values }: DraftTask): TemplateChoice[] {
  const answer = values.schema ? [{ path: `${id}.value`, detail: 'its answer' }] : [];
  return [
    { path: `${id}.text`, detail: 'its whole text' },
    ...answer,
    ...schemaChoices(`${id}.value`, values.schema, 0),
    ...(values.isolation === 'none' ? [] : [{ path: `${id}.patch`, detail: 'its diff' }]),
  ];
}

function schemaChoices(parent: string, schema: unknown, depth: number): TemplateChoice[] {
  if (!isRecord(schema) || !isRecord(schema.properties) || depth === DEEPEST) return [];
  return Object.entries(schema.properties)
    .filter(isStep)
    .flatMap(([key, child]) => [
      { path: `${parent}.${key}`, detail: isRecord(child) && typeof child.type === 'string' ? child.type : '' },
      ...schemaChoices(`${parent}.${key}`, child, depth + 1),
    ]);
}

function argChoices(parent: string, value: unknown, depth: number): TemplateChoice[] {
  if (!isRecord(value) || depth === DEEPEST) return [];
  return Object.entries(value)
    .filter(isStep)
    .flatMap(([key, child]) => [
      { path: `${parent}.${key}`, detail: abbreviate(JSON.stringify(child), 24) },
      ...argChoices(`${parent}.${key}`, child, depth + 1),
    ]);
}
