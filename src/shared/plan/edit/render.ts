// Writes values as YAML, in the style of a hand-written plan.
import { stringify } from 'yaml';
import { isRecord, type Json } from '../../json.ts';

export interface Style {
  /** The file is JSON, and must stay JSON. */
  json: boolean;
  /** Several lines of text may be written as a `|` block. */
  blocks: boolean;
  /** A changed text keeps its quotes and its line breaks, where they can hold it. */
  keeps: boolean;
}

const ONE_LINE = {
  lineWidth: 0,
  blockQuote: false,
  doubleQuotedAsJSON: true,
  collectionStyle: 'flow',
  flowCollectionPadding: false,
} as const;

function quoted(value: Json, inFlow: boolean): string {
  if (typeof value !== 'string' || /[\p{Cc}\p{Cs}\uFEFF]/u.test(value)) return JSON.stringify(value);
  // A layout has hundreds of these.
  if (/^(?!null$|true$|false$)[a-z][\w-]*$/i.test(value)) return value;
  return inFlow
    ? stringify([value], ONE_LINE).trim().slice(1, -1)
    : stringify({ k: value }, { ...ONE_LINE, collectionStyle: 'block' }).slice(3, -1);
}

/** On one line, safe between brackets. Also the form of a key. */
export function inline(value: Json, style: Style): string {
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, style)).join(', ')}]`;
  if (!isRecord(value)) return style.json ? JSON.stringify(value) : quoted(value, true);
  const pairs = Object.entries(value).map(([key, child]) => `${inline(key, style)}: ${inline(child, style)}`);
  return pairs.length > 0 ? `{ ${pairs.join(', ')} }` : '{}';
}

export function needsQuotes(text: string, inFlow: boolean): boolean {
  return quoted(text, inFlow) !== text;
}

export function fitsBlock(text: string): boolean {
  return (
    text.includes('\n') && /^\S/.test(text) && /\S\n?$/.test(text.slice(-2)) && !/[^\P{Cc}\n\t]|\p{Cs}/u.test(text)
  );
}

const indent = (line: string): string => (line === '' ? '' : `  ${line}`);

/** What follows a key's colon: the rest of that line, then lines indented relative to the key. */
export function afterKey(value: Json, style: Style): string[] {
  if (typeof value === 'string' && style.blocks && fitsBlock(value)) {
    return [value.endsWith('\n') ? ' |' : ' |-', ...value.replace(/\n$/, '').split('\n').map(indent)];
  }
  if (Array.isArray(value) && value.some(isRecord))
    return ['', ...value.flatMap((item) => itemLines(item, style)).map(indent)];
  if (isRecord(value) && Object.keys(value).length > 0) return ['', ...mapLines(value, style).map(indent)];
  if (value === null) return [''];
  return [` ${typeof value === 'object' ? inline(value, style) : quoted(value, false)}`];
}

export function mapLines(map: Record<string, Json>, style: Style): string[] {
  return Object.entries(map).flatMap(([key, value]) => {
    const [first, ...rest] = afterKey(value, style);
    return [`${inline(key, style)}:${first}`, ...rest];
  });
}

export function itemLines(item: Json, style: Style): string[] {
  const [first = '', second = '', ...rest] = afterKey(item, style);
  return first === '' ? [`-${second.slice(1)}`, ...rest] : [`-${first}`, ...afterKey(item, style).slice(1)];
}
