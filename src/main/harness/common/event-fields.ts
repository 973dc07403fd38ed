// A CLI's events change between versions, so fields are checked one by one and a bad one does not lose the event.
import { type Fields, fieldsOf, parseJson } from '../../../shared/json.ts';

export function parseEvent(line: string): Fields {
  return fieldsOf(parseJson(line));
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function countOf(value: unknown): number {
  return typeof value === 'number' && value > 0 && value <= Number.MAX_SAFE_INTEGER ? value : 0;
}

/** The text of a tool's result, which is a string or a list of content blocks. */
export function contentText(content: unknown): string {
  if (typeof content === 'string') return content;
  const blocks = listOf(content).map(fieldsOf);
  return blocks.map((block) => textOf(block.text) || `[${textOf(block.type)}]`).join('\n');
}
