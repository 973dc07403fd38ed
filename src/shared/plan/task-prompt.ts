// The prompt of an agent task: what the engine sends, and what the editor previews.

import { isRecord, type Json, type JsonObject } from '../json.ts';
import { buildDepContext, type DependencyText } from './dep-context.ts';
import type { Draft, DraftTask } from './draft.ts';
import { DEFAULT_CONTEXT_LIMIT } from './plan.ts';
import { expandText, referencesIn, type TemplateScope, templatesIn } from './template.ts';

export function taskPrompt(
  { role, prompt = '' }: { role?: string; prompt?: string },
  scope: TemplateScope,
  dependencies: readonly DependencyText[],
  contextLimit: number,
): string {
  const own = `${role ? `Your role: ${role}\n\n` : ''}${expandText(prompt, scope)}`;
  return own + buildDepContext(dependencies, contextLimit);
}

/** What only a run can know stands between ‹ and ›. Throws if a template names nothing. */
export function previewPrompt({ args, settings, tasks }: Draft, { values, depends_on }: DraftTask): string {
  const textOf = (id: string): string => `‹the text of ${id}›`;
  const references = referencesIn(values.prompt ?? '', new Set(tasks.map(({ id }) => id)));
  const results = [...Map.groupBy(references, ({ name }) => name)].map(([id, used]) => {
    const result: JsonObject = { value: `‹the answer of ${id}›` };
    for (const { path } of used.toSorted((a, b) => a.path.length - b.path.length)) {
      if (path[0] === 'value' && path.length > 1) put(result, path, `‹${path.slice(1).join('.')} from ${id}›`);
    }
    return [id, { text: textOf(id), value: result.value, patch: `‹the patch of ${id}›` }] as const;
  });
  return taskPrompt(
    values,
    { args, tasks: new Map(results), item: values.for_each && itemStandIn(values.prompt ?? '') },
    depends_on.map((id) => ({ id, text: textOf(id), fullTextPath: '‹a file›' })),
    settings.context_limit ?? DEFAULT_CONTEXT_LIMIT,
  );
}

function itemStandIn(prompt: string): Json | undefined {
  const holder: JsonObject = { item: '‹the item›' };
  for (const { name, path } of templatesIn(prompt).toSorted((a, b) => a.path.length - b.path.length)) {
    if (name === 'item' && path.length > 0) put(holder, [name, ...path], `‹${path.join('.')} of the item›`);
  }
  return holder.item;
}

function put(target: JsonObject, [step = '', ...rest]: string[], text: string): void {
  const known = target[step];
  // With no prototype, `__proto__` is a key like any other.
  const child: JsonObject = isRecord(known) ? known : Object.create(null);
  target[step] = rest.length > 0 ? child : text;
  if (rest.length > 0) put(child, rest, text);
}
