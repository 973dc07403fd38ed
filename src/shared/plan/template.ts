import { isRecord, type Json, type JsonObject } from '../json.ts';
import { FanfoldError } from '../problem.ts';
import { listNames } from '../text.ts';
import type { Command } from './plan.ts';
import { fillShell } from './shell.ts';

export interface TemplateScope {
  args: JsonObject;
  tasks: ReadonlyMap<string, TemplateResult>;
  /** Only in a task that `for_each` made. */
  item?: Json;
}

export interface TemplateResult {
  text: string;
  value?: Json;
  patch?: string;
  /** It has `for_each`, so `value` is the list of its items' values. */
  group?: boolean;
  /** Every part of it is empty, so that its dependents can run. */
  skipped?: boolean;
  /** It is optional and fell short, so it has a partial text and no parsed answer. */
  unfinished?: boolean;
}

export interface Reference {
  name: string;
  path: string[];
}

interface Template extends Reference {
  start: number;
  end: number;
  /** It has white space inside its braces. */
  isSpaced: boolean;
}

const TEMPLATE = /\{\{[ \t]*([\p{L}\p{M}\p{N}_-]+)((?:\.[^\s.{}[\]]+|\[\d+\]){0,100})[ \t]*\}\}/gu;

/** Everything shaped like a template, whatever it names. */
export function templatesIn(text: string): Template[] {
  return Array.from(text.matchAll(TEMPLATE), ({ 0: whole, 1: name = '', 2: path = '', index }) => ({
    name,
    path: path.split(/[.[\]]/).filter((step) => step !== ''),
    start: index,
    end: index + whole.length,
    isSpaced: /\s/.test(whole),
  }));
}

/** The templates that name `args` or one of the tasks. */
export function referencesIn(textOrCommand: Command, taskIds: Pick<ReadonlySet<string>, 'has'>): Reference[] {
  return [textOrCommand]
    .flat()
    .flatMap(templatesIn)
    .filter(({ name }) => name === 'args' || taskIds.has(name))
    .map(({ name, path }) => ({ name, path }));
}

export function formatReference({ name, path }: Reference): string {
  return `{{${[name, ...path].join('.')}}}`;
}

/** In a text, or in each of a list. `names` maps old ids to new ones. */
export function renameInTemplates(value: Json, names: ReadonlyMap<string, string>): Json {
  if (Array.isArray(value)) return value.map((item) => renameInTemplates(item, names));
  if (typeof value !== 'string') return value;
  return value.replace(TEMPLATE, (whole, name: string) =>
    name === 'args' ? whole : whole.replace(name, () => names.get(name) ?? name),
  );
}

export function expandText(text: string, scope: TemplateScope): string {
  let expanded = '';
  let done = 0;
  for (const { start, end, value } of valuesIn(text, scope)) {
    expanded += text.slice(done, start) + value;
    done = end;
  }
  return expanded + text.slice(done);
}

/** In an argv list and in a shell string alike, a value is literal text within one argument. */
export function expandCommand(command: Command, scope: TemplateScope): Command {
  for (const reference of [command].flat().flatMap((text) => valuesIn(text, scope))) {
    if (reference.value.includes('\0')) {
      throw new FanfoldError('dependency', {
        message: `${formatReference(reference)} holds a NUL character, which no command can take as an argument.`,
        next: 'Pass that data in a file instead.',
      });
    }
  }
  if (typeof command === 'string') return fillShell(command, valuesIn(command, scope));
  return command.map((argument) => expandText(argument, scope));
}

function valuesIn(text: string, scope: TemplateScope): (Template & { value: string })[] {
  return templatesIn(text)
    .filter(({ name }) => name === 'args' || scope.tasks.has(name) || (name === 'item' && scope.item !== undefined))
    .map((template) => {
      const value = lookUp(template, scope);
      return { ...template, value: typeof value === 'string' ? value : JSON.stringify(value) };
    });
}

/** The value that a template names. Throws, saying what does exist, if there is none. */
export function lookUp(reference: Reference, scope: TemplateScope): Json {
  const { name, path } = reference;
  const item = name === 'item' ? scope.item : undefined;
  const task = name === 'args' || item !== undefined ? undefined : scope.tasks.get(name);
  if (task?.skipped || (task?.unfinished && path[0] === 'value' && path.length > 1)) return '';
  let value: Json = item === undefined ? scope.args : item;
  let joining = task?.group;
  if (task)
    value = { text: task.text, value: task.value === undefined ? task.text : task.value, patch: task.patch ?? '' };
  for (const [depth, step] of path.entries()) {
    // An index picks from the joined list, and the path goes on in that one element.
    if (/^\d+$/.test(step)) joining = false;
    const next: Json | undefined = joining && Array.isArray(value) ? joined(value, step) : childOf(value, step);
    if (next === undefined) {
      throw new FanfoldError('dependency', {
        message: `${formatReference(reference)} does not exist: ${[name, ...path.slice(0, depth)].join('.')} ${contentsOf(joining && Array.isArray(value) ? (value[0] ?? value) : value)}.`,
        next: task
          ? `Correct the template, or require that value in the schema of "${name}".`
          : `Correct the template, or add the value ${item === undefined ? 'under `args:`' : 'to every item'}.`,
      });
    }
    value = next;
  }
  return value;
}

function childOf(value: Json, step: string): Json | undefined {
  if (Array.isArray(value)) return /^\d+$/.test(step) ? value[Number(step)] : undefined;
  return isRecord(value) && Object.hasOwn(value, step) ? value[step] : undefined;
}

/** The lists that the values have at `step`, as one list. A value without one adds nothing. */
function joined(values: Json[], step: string): Json[] | undefined {
  const children = values.map((value) => childOf(value, step)).filter((child) => child !== undefined);
  return values.length > 0 && children.length === 0 ? undefined : children.flatMap((child) => child ?? []);
}

function contentsOf(value: Json): string {
  if (Array.isArray(value)) return `is a list of ${value.length}, counted from 0`;
  if (!isRecord(value)) return `is ${value === null ? 'null' : `a ${typeof value}`}, which has no parts`;
  const keys = Object.keys(value);
  return keys.length > 0 ? `has ${listNames(keys)}` : 'is empty';
}
