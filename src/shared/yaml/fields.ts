// Kinds of value, and the reading of a map key by key, so that one bad value hides no other problem.

import { z } from 'zod';
import { withCommas } from '../format.ts';
import { isRecord } from '../json.ts';
import { abbreviate, listNames, nearestWord } from '../text.ts';
import { parseCount } from './count.ts';
import type { PlanProblem } from './finding.ts';
import { MAX_TIMEOUT_S } from './limits.ts';
import type { SourceNode } from './source.ts';

export interface Field<T = unknown> {
  schema: z.ZodType<T>;
  /** Completes "… must be". */
  expects: string;
}

type Fields = Record<string, Field>;
export type Values<F extends Fields> = { [K in keyof F]?: z.output<F[K]['schema']> };
export type Report = (problem: Omit<PlanProblem, 'severity'> & { severity?: PlanProblem['severity'] }) => void;

export function field<T>(kind: Field<T>, description: string): Field<T> {
  return { ...kind, schema: kind.schema.describe(description) };
}

export function count(least: number, most = Number.MAX_SAFE_INTEGER): Field<number> {
  const range =
    most === Number.MAX_SAFE_INTEGER
      ? `of at least ${least}, such as 30000, 30k or 20M`
      : `from ${least} to the limit of ${withCommas(most)}`;
  return {
    schema: z.union([z.number(), z.string()]).transform(parseCount).pipe(z.number().min(least).max(most)),
    expects: `a whole number ${range}`,
  };
}

export function oneOf<const T extends string>(...choices: [T, ...T[]]): Field<T> {
  return { schema: z.enum(choices), expects: `one of ${choices.join(', ')}` };
}

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const argument = scalar.refine((value) => !value.includes('\0'));

export const text: Field<string> = { schema: scalar, expects: 'text' };
export const word: Field<string> = { schema: argument, expects: 'text' };
export const flag: Field<boolean> = { schema: z.boolean(), expects: 'true or false' };
const dollarText = z
  .string()
  .regex(/^\$?\d+(\.\d+)?$/)
  .transform((typed) => Number(typed.replace('$', '')));
export const dollars: Field<number> = {
  schema: z.union([z.number().nonnegative(), dollarText]),
  expects: 'a number of dollars, such as 2.5',
};
export const map: Field<unknown> = { schema: z.looseObject({}), expects: 'a map of keys and values' };
export const argv: Field<string[]> = { schema: z.array(argument), expects: 'a list of arguments, such as [a, b]' };
export const words: Field<string[]> = {
  schema: z.union([z.array(argument), argument.transform((one) => [one])]),
  expects: 'a list of names, such as [a, b]',
};
/** It stays among the repository's files, and closes the brackets that it opens. */
export function isGlob(pattern: string): boolean {
  const parts = pattern.split('/').filter((part) => part !== '' && part !== '.');
  const leaves = /^([\\/~!]|[A-Za-z]:[\\/])/.test(pattern) || parts.includes('..') || parts.includes('.git');
  const unclosed = /[[{]/.test(pattern.replace(/\\.|\[[^\]]+\]/g, '').replace(/\{[^{}]*\}/g, ''));
  return pattern.trim() !== '' && parts.length > 0 && !leaves && !unclosed;
}
export const globs: Field<string[]> = {
  schema: words.schema.pipe(z.array(z.string().refine(isGlob))),
  expects: 'a list of paths or globs from the top of the repository, such as [.env, "prisma/**"]',
};
export const command: Field<string | string[]> = {
  schema: z.union([argument, z.array(argument)]),
  expects: 'a command for the shell, or a list of arguments',
};
export const seconds: Field<number> = {
  schema: z.union([z.number(), z.string().transform(parseCount)]).pipe(z.number().positive().max(MAX_TIMEOUT_S)),
  expects: `a number of seconds above 0 and at most ${withCommas(MAX_TIMEOUT_S)}`,
};

export function readValue<T>(name: string, node: SourceNode, kind: Field<T>, report: Report): T | undefined {
  for (const view of [node.spelled, node.value]) {
    const result = kind.schema.safeParse(view, { jitless: true });
    if (result.success) return result.data;
  }
  // YAML reads a bare {{x}} as a map whose key is a map.
  const bareTemplate = [node.value].flat().some((value) => isRecord(value) && Object.hasOwn(value, '{…}'));
  report({
    line: node.line,
    message: `\`${name}\` must be ${kind.expects}${bareTemplate ? '' : `, not ${abbreviate(JSON.stringify(node.value), 60)}`}.`,
    fix: bareTemplate ? 'Put quotes around a text that starts with {{.' : 'Correct the value.',
  });
  return undefined;
}

/** Other tools' words for our keys, which no spelling check would find. */
const SYNONYMS = new Map(
  Object.entries({
    depends_on: ['needs', 'after', 'deps', 'depends', 'dependencies'],
    prompt: ['task', 'instructions', 'description'],
    run: ['command', 'cmd', 'script'],
    id: ['name'],
    role: ['title'],
    tasks: ['steps', 'jobs'],
    timeout_s: ['timeout'],
    allowed_tools: ['tools'],
    cmd_template: ['argv'],
  }).flatMap(([key, others]) => others.map((other) => [other, key] as const)),
);

/** Such a key is the author's own, most often a place for anchors. */
export function isExtensionKey(key: string): boolean {
  return key.startsWith('x-');
}

/** The valid values of a map. A key with no value counts as absent. */
export function readFields<F extends Fields>(
  node: SourceNode | undefined,
  fields: F,
  owner: string,
  report: Report,
): Values<F> {
  const values: Record<string, unknown> = {};
  for (const [key, child] of node?.entries ?? []) {
    if (isExtensionKey(key)) continue;
    const kind = Object.hasOwn(fields, key) ? fields[key] : undefined;
    if (!kind) {
      const known = Object.keys(fields);
      const nearest = known.find((name) => name === SYNONYMS.get(key)) ?? nearestWord(key, known);
      const fix = nearest ? `Did you mean \`${nearest}\`?` : `Remove it. The keys are ${listNames(known)}.`;
      report({ line: child.line, message: `Unknown key "${abbreviate(key, 60)}" in ${owner}.`, fix });
    } else if (child.value !== null) {
      const value = readValue(key, child, kind, report);
      if (value !== undefined) values[key] = value;
    }
  }
  return values as Values<F>;
}

export function reportTo(problems: PlanProblem[], file: string | undefined): Report {
  return (problem) => problems.push({ severity: 'error', ...(file !== undefined && { file }), ...problem });
}
