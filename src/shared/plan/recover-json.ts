import { type Json, parseJson } from '../json.ts';

interface Span {
  start: number;
  end: number;
}

/** Deeper values overflow the stack of whatever validates or stores them. */
const MAX_DEPTH = 500;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

/** Every JSON value in the text, even inside prose or a code fence, the likeliest answer first. */
export function* jsonCandidates(text: string): Iterable<Json> {
  for (const { value } of locateJson(text)) yield value;
}

/** The whole text, then fences from the last, then values in prose from the longest. */
export function* locateJson(text: string): Iterable<Span & { value: Json }> {
  const whole = trimmed(text, { start: 0, end: text.length });
  const longestFirst = (a: Span, b: Span): number => b.end - b.start - (a.end - a.start) || b.start - a.start;
  const tried = new Set<string>();
  for (const span of [whole, ...fences(text).reverse(), ...containers(text).sort(longestFirst)]) {
    const json = text.slice(span.start, span.end);
    if (tried.has(json)) continue;
    tried.add(json);
    if (endOfValue(json, 0, new Set()) !== json.length) continue;
    const value = parseJson(json);
    if (value !== undefined) yield { ...span, value };
  }
}

function trimmed(text: string, { start, end }: Span): Span {
  const part = text.slice(start, end);
  return { start: end - part.trimStart().length, end: start + part.trimEnd().length };
}

function fences(text: string): Span[] {
  const spans: Span[] = [];
  let start: number | undefined;
  for (const line of text.matchAll(/^[ \t]*(?:```|~~~).*$/gm)) {
    if (start !== undefined) spans.push(trimmed(text, { start, end: line.index }));
    start = start === undefined ? line.index + line[0].length : undefined;
  }
  return spans;
}

function containers(text: string): Span[] {
  const spans: Span[] = [];
  const broken = new Set<number>();
  for (let start = 0; start < text.length; start++) {
    if ((text[start] !== '{' && text[start] !== '[') || broken.delete(start)) continue;
    const end = endOfValue(text, start, broken);
    if (end === undefined) continue;
    spans.push({ start, end });
    start = end - 1;
  }
  return spans;
}

/** Brackets still open at a fault would meet the same fault, so they go into `broken` and are not read again. */
function endOfValue(text: string, start: number, broken: Set<number>): number | undefined {
  const open: number[] = [];
  let expected: 'value' | 'key' | ':' | ',' = 'value';
  let mayClose = false;
  for (let at: number | undefined = start; at !== undefined && at < text.length && open.length <= MAX_DEPTH; ) {
    const char: string = text.charAt(at);
    if (' \t\r\n'.includes(char)) {
      at++;
      continue;
    }
    const inObject = text[open.at(-1) ?? -1] === '{';
    if (mayClose && char === (inObject ? '}' : ']')) {
      open.pop();
      at++;
      expected = ',';
    } else if (char === expected) {
      at++;
      expected = char === ',' && inObject ? 'key' : 'value';
    } else if (expected === 'value' && (char === '{' || char === '[')) {
      open.push(at++);
      expected = char === '{' ? 'key' : 'value';
    } else if (char === '"' && (expected === 'key' || expected === 'value')) {
      at = endOfString(text, at);
      expected = expected === 'key' ? ':' : ',';
    } else if (expected === 'value') {
      LITERAL.lastIndex = at;
      at = LITERAL.test(text) ? LITERAL.lastIndex : undefined;
      expected = ',';
    } else break;
    if (open.length === 0) return at;
    mayClose = expected === ',' || char === '{' || char === '[';
  }
  for (const index of open) broken.add(index);
  return undefined;
}

function endOfString(text: string, start: number): number | undefined {
  for (let at = start + 1; at < text.length && text[at] !== '\n'; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === '"') return at + 1;
  }
  return undefined;
}
