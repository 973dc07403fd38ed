// `for_each` as the text of one field: a template, one item a line, or a list in YAML.

import { stringify } from 'yaml';
import type { Json } from '../../shared/json.ts';
import { itemsAsTyped } from '../../shared/plan/draft.ts';
import { readSource } from '../../shared/yaml/source.ts';

const IS_TEMPLATE = /^\s*\{\{/;
const IS_YAML = /^\s*(?:\[|-(?:\s|$))/;

export function yamlText(value: Json): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd();
}

export function itemsText(forEach: string | Json[]): string {
  if (typeof forEach === 'string') return forEach;
  const isLine = (item: Json): boolean => typeof item === 'string' && /^\S(?:.*\S)?$/.test(item);
  const lines = forEach.join('\n');
  if (forEach.length > 0 && forEach.every(isLine) && !IS_TEMPLATE.test(lines) && !IS_YAML.test(lines)) return lines;
  return yamlText(forEach);
}

/** With neither field, the text is empty. */
export function readItems(text: string): { forEach?: string | Json[]; fault?: string } {
  if (text.trim() === '') return {};
  if (IS_TEMPLATE.test(text)) return { forEach: text.trim() };
  if (!IS_YAML.test(text)) return { forEach: text.split('\n').flatMap((line) => line.trim() || []) };
  const { root, problems } = readSource(text);
  if (problems.length > 0 || !root?.items) return { fault: problems[0]?.message ?? 'It must be a list.' };
  return { forEach: itemsAsTyped(root.items) };
}
