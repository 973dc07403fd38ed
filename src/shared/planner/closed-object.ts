import type { JsonObject } from '../json.ts';

/** Codex's API takes only closed objects that require every key, so what is optional has to be nullable. */
export function closedObject(properties: JsonObject): JsonObject {
  return { type: 'object', additionalProperties: false, required: Object.keys(properties), properties };
}
