// `for_each` and `when`: what they may say, and what they come to once their values are known.

import { withCommas } from '../format.ts';
import { isRecord, type Json, parseJson } from '../json.ts';
import { FanfoldError, messageOf } from '../problem.ts';
import { abbreviate } from '../text.ts';
import { MAX_ITEMS } from '../yaml/limits.ts';
import { expandText, formatReference, lookUp, type Reference, type TemplateScope, templatesIn } from './template.ts';

/** The template that is all of `text`, if it is one. */
export function loneTemplate(text: string): Reference | undefined {
  const [first] = templatesIn(text.trim());
  return first?.start === 0 && first.end === text.trim().length ? first : undefined;
}

/** Throws if `forEach` gives no list, or too long a one. */
export function itemsOf(forEach: string | Json[], scope: TemplateScope): Json[] {
  const reference = typeof forEach === 'string' ? loneTemplate(forEach) : undefined;
  const value = reference ? lookUp(reference, scope) : forEach;
  const items = typeof value === 'string' ? parseJson(value) : value;
  const source = reference ? formatReference(reference) : 'its list';
  if (!Array.isArray(items)) {
    const maker = reference && scope.tasks.get(reference.name);
    if (maker?.skipped || maker?.unfinished) return [];
    throw new FanfoldError('dependency', {
      message: `\`for_each\` needs a list, and ${source} is ${abbreviate(JSON.stringify(value), 80)}.`,
      next: 'Name a value that a `schema` declares as an array, or a text that is a JSON list, such as ["a", "b"].',
    });
  }
  if (items.length > MAX_ITEMS) {
    throw new FanfoldError('dependency', {
      message: `\`for_each\` has ${withCommas(items.length)} items in ${source}, over the limit of ${withCommas(MAX_ITEMS)}.`,
      next: 'Make the list shorter, for example by putting several things in one item.',
    });
  }
  return items;
}

interface Condition {
  subject: Reference | boolean;
  comparison?: { equal: boolean; to: string };
}

/** Nothing, if `when` is not a template with at most one comparison after it. */
export function readCondition(when: string): Condition | undefined {
  const text = when.trim();
  if (/^(true|false)$/i.test(text)) return { subject: text.toLowerCase() === 'true' };
  const [subject] = templatesIn(text);
  if (subject?.start !== 0) return undefined;
  if (subject.end === text.length) return { subject };
  const [, operator, operand] = /^\s*([=!]=)(?!=)\s*(\S.*)$/s.exec(text.slice(subject.end)) ?? [];
  if (operand === undefined) return undefined;
  const quoted = /^(?:"([^"]*)"|'([^']*)')$/.exec(operand);
  // Unquoted, "a && b" would be compared as one text, and never match.
  if (!quoted && /&&|\|\||[=!]=/.test(operand)) return undefined;
  return { subject, comparison: { equal: operator === '==', to: quoted?.[1] ?? quoted?.[2] ?? operand } };
}

/** Why the task is to be skipped, or nothing if `when` holds. */
export function whyFalse(when: string, scope: TemplateScope): string | undefined {
  const { subject, comparison } = readCondition(when) ?? { subject: true };
  if (typeof subject === 'boolean') return subject ? undefined : 'Not needed: its condition is false.';
  const { value, absence } = find(subject, scope);
  const holds = comparison ? isSame(value, expandText(comparison.to, scope)) === comparison.equal : isTrue(value);
  if (holds) return undefined;
  const shown = abbreviate(JSON.stringify(typeof value === 'string' ? value.trim() : value), 60);
  return `Not needed: ${absence ?? `${formatReference(subject)} is ${shown}.`}`;
}

/** A field that an answer may leave out is a natural thing to test, so here it counts as null. */
function find(reference: Reference, scope: TemplateScope): { value: Json; absence?: string } {
  try {
    return { value: lookUp(reference, scope) };
  } catch (error) {
    return { value: null, absence: messageOf(error) };
  }
}

/** Words count too, because a command's output and an `--arg` are always text. */
function isTrue(value: Json): boolean {
  if (typeof value === 'string') return !/^(false|no|0|null|\[\]|\{\})?$/i.test(value.trim());
  if (Array.isArray(value)) return value.length > 0;
  return isRecord(value) ? Object.keys(value).length > 0 : Boolean(value);
}

function isSame(value: Json, text: string): boolean {
  if (typeof value === 'number') return text.trim() !== '' && value === Number(text);
  return (typeof value === 'string' ? value.trim() : JSON.stringify(value)) === text.trim();
}
