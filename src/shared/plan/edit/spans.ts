// Where the entries of a map or a list stand in the text.
import { isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { keyText } from '../../yaml/source.ts';

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** A key with its value, or an item of a list. */
export interface Entry {
  key?: { name: string; end: number };
  node: ParsedNode | null;
  /** At the key, at the dash, or at an item between brackets. */
  start: number;
  /** Just after the colon or the dash. */
  valueStart: number;
  /** After the last character of the value. */
  end: number;
}

const GAP = /(?:\s|#.*)*/y;

/** The next offset that is neither white space nor in a comment. */
export function skipGap(text: string, from: number): number {
  GAP.lastIndex = from;
  GAP.test(text);
  return GAP.lastIndex;
}

/** Before the line break. */
export function lineEnd(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  if (end < 0) return text.length;
  return text[end - 1] === '\r' && end > at ? end - 1 : end;
}

export function trimBack(text: string, from: number): number {
  let at = from;
  while (at > 0 && ' \t\r\n'.includes(text.charAt(at - 1))) at--;
  return at;
}

export function isEmpty(node: ParsedNode | null): boolean {
  return node === null || (isScalar(node) && node.range[0] === node.range[1]);
}

/** A block collection's own range takes in the comments after it, so its end is that of its last entry. */
function endOf(text: string, node: ParsedNode | null, valueStart: number): number {
  if (!node || isEmpty(node)) return valueStart;
  if (isMap(node) && !node.flow) {
    const last = node.items.at(-1);
    if (last) return entryOf(text, last).end;
  }
  if (isSeq(node) && !node.flow) {
    const last = node.items.at(-1) ?? null;
    return isEmpty(last) ? (entriesOf(text, node).at(-1)?.end ?? valueStart) : endOf(text, last, valueStart);
  }
  return trimBack(text, node.range[1]);
}

function entryOf(text: string, { key, value: node }: YAMLMap.Parsed['items'][number]): Entry {
  const [start, keyEnd] = key.range;
  const colon = skipGap(text, keyEnd);
  const valueStart = text[colon] === ':' ? colon + 1 : keyEnd;
  return { key: { name: keyText(key), end: keyEnd }, node, start, valueStart, end: endOf(text, node, valueStart) };
}

export function entriesOf(text: string, collection: Collection): Entry[] {
  if (isMap(collection)) return collection.items.map((pair) => entryOf(text, pair));
  let after = collection.range[0];
  return collection.items.map((node) => {
    const mark = skipGap(text, after);
    const start = collection.flow ? skipGap(text, mark + 1) : mark;
    const valueStart = collection.flow ? start : start + 1;
    after = endOf(text, node, valueStart);
    return { node, start, valueStart, end: after };
  });
}
