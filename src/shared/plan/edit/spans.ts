// Where the entries of a map or a list stand in the text.
import { isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { lineStart } from '../../yaml/offsets.ts';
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

export interface Splice {
  start: number;
  end: number;
  text: string;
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
  const [start, end] = node.range;
  // After `|+` or `>+`, the blank lines are part of the text.
  const keepsBlanks = isScalar(node) && /^[|>]\d?\+/.test(text.slice(start, start + 3)) && text[end - 1] === '\n';
  return keepsBlanks ? end - (text[end - 2] === '\r' ? 2 : 1) : trimBack(text, end);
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

/** Such a comment is not about the entry below it. */
const COMMENTED_OUT = /^#\s*-\s+(?:[\w<]+:|[{&])|^#\s{2,}[\w-]+:/;

/** An entry with its comments: those right above it, and those indented under it. None begins before `floor`. */
export function withComments(text: string, entry: Entry, floor: number): Entry {
  let { start, end } = entry;
  const column = start - lineStart(text, start);
  while (lineStart(text, start) > 0) {
    const above = lineStart(text, lineStart(text, start) - 1);
    const line = text.slice(above, lineEnd(text, above));
    if (above < floor || line.search(/\S/) !== column || line[column] !== '#') break;
    if (COMMENTED_OUT.test(line.slice(column))) break;
    start = above + column;
  }
  const under = new RegExp(`(?:\\r?\\n {${column + 1},}#.*)*`, 'y');
  under.lastIndex = lineEnd(text, end);
  if (under.exec(text)?.[0]) end = under.lastIndex;
  return { ...entry, start, end };
}
