// Decides whether a CLI can enforce a schema itself. In doubt the schema goes in the prompt, which always works.
import { isRecord, type JsonObject } from '../../../shared/json.ts';

const STRICT_KEYWORDS = new Set(
  'type properties required additionalProperties items anyOf enum title description'.split(' '),
);
/** Keywords that mean the same in every JSON Schema draft from 7 on. */
const PORTABLE_KEYWORDS = new Set([
  ...STRICT_KEYWORDS,
  ...'const oneOf allOf not $ref $defs definitions default examples pattern minLength maxLength'.split(' '),
  ...'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems'.split(' '),
]);
// It has to fit in one argument, on Windows too.
const MAX_ARGUMENT = 24_000;

type Schema = Record<string, unknown>;

function everySchema(schema: unknown, test: (schema: Schema) => boolean): boolean {
  if (!isRecord(schema) || !test(schema)) return false;
  const { properties, $defs, definitions, anyOf, oneOf, allOf, items, not, additionalProperties } = schema;
  const groups = [properties, $defs, definitions, anyOf, oneOf, allOf].flatMap((group) => Object.values(group ?? {}));
  const singles = [items, not, isRecord(additionalProperties) ? additionalProperties : undefined];
  return [...groups, ...singles].every((inner) => inner === undefined || everySchema(inner, test));
}

function usesOnly(keywords: Set<string>, schema: Schema): boolean {
  return Object.keys(schema).every((keyword) => keywords.has(keyword));
}

function isStrict(schema: Schema): boolean {
  if (!usesOnly(STRICT_KEYWORDS, schema)) return false;
  const types = [schema.type].flat();
  if (schema.type === undefined) return schema.anyOf !== undefined;
  if (types.includes('array') && schema.items === undefined) return false;
  if (!types.includes('object')) return true;
  if (schema.additionalProperties !== false || !isRecord(schema.properties)) return false;
  const required = Array.isArray(schema.required) ? schema.required : [];
  return String(required.toSorted()) === String(Object.keys(schema.properties).sort());
}

function nativeSchema({ $schema: _, ...schema }: JsonObject, test: (schema: Schema) => boolean): string | undefined {
  const isPlainObject = schema.type === 'object' && !schema.anyOf && !schema.oneOf && !schema.allOf;
  return isPlainObject && everySchema(schema, test) ? JSON.stringify(schema) : undefined;
}

/** For OpenAI's strict mode, which takes only closed objects that require every key. */
export function strictSchema(schema: JsonObject): string | undefined {
  return nativeSchema(schema, isStrict);
}

/** For a CLI that takes a standard schema as one argument. */
export function portableSchema(schema: JsonObject): string | undefined {
  const text = nativeSchema(schema, (inner) => usesOnly(PORTABLE_KEYWORDS, inner));
  return text && text.length <= MAX_ARGUMENT ? text : undefined;
}

export function withSchema(prompt: string, schema: JsonObject | undefined): string {
  if (!schema) return prompt;
  const request = 'Your final answer must be one JSON value that matches this JSON Schema, with no other text:';
  return `${prompt}\n\n${request}\n${JSON.stringify(schema)}`;
}
