// The one shape that every host's reader produces.

import { type Fields, fieldsOf, recordsIn } from '../../../shared/json.ts';
import { firstText } from './fields.ts';
import { parseObject } from './json-lines.ts';

export interface Message {
  role: 'user' | 'assistant';
  at?: number;
  parts: Part[];
}

/** A host that stores a call and its outcome apart gives a `result` part, which `id` ties to the call. */
export type Part =
  | { type: 'text' }
  | { type: 'call'; id?: string; name: string; args: Fields; outcome?: Outcome }
  | { type: 'result'; id: string; outcome: Outcome };

export interface Outcome {
  output: string;
  failed: boolean;
}

/** The text of a tool's result: a string, or a list of blocks. */
export function textOfContent(content: unknown): string {
  if (typeof content === 'string') return content;
  return recordsIn(content)
    .flatMap(({ text }) => firstText(text) ?? [])
    .join('\n');
}

/** A call's arguments: an object, or one as JSON text. */
export function argsOf(value: unknown): Fields {
  return fieldsOf(typeof value === 'string' ? parseObject(value) : value);
}
