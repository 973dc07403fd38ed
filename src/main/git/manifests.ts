// Two tasks that each add a package write to the same place in a manifest. Its entries have names, so they can be merged
// by name. Whatever is not certain stays a conflict.

import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { fieldsOf, isRecord, stringsIn } from '../../shared/json.ts';
import { ignoringErrors } from '../../shared/problem.ts';

export type Sides<T> = Record<'base' | 'ours' | 'theirs', T>;

class Conflict extends Error {}

/** The package in a requirement such as `Flask_Login[x]>=1`. */
function packageOf(requirement: string): string {
  const name = /^\s*([A-Za-z0-9][\w.-]*)\s*(?:[[<>=!~@;#(]|$)/.exec(requirement)?.[1];
  const marker = /;([^#]*)/.exec(requirement)?.[1]?.trim() ?? '';
  return name ? name.toLowerCase().replace(/[-_.]+/g, '-') + marker : requirement;
}

/** The side that changed. Undefined is an entry that is not there. */
export function changedSide<T>({ base, ours, theirs }: Sides<T>, ifBoth?: () => T): T {
  if (isDeepStrictEqual(base, theirs) || isDeepStrictEqual(ours, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;
  if (ifBoth) return ifBoth();
  throw new Conflict();
}

export function mapSides<T, U>({ base, ours, theirs }: Sides<T>, convert: (side: T) => U): Sides<U> {
  return { base: convert(base), ours: convert(ours), theirs: convert(theirs) };
}

/** Each new entry of theirs follows the one that it followed there, and is sorted among new ones of ours. */
function mergeEntries<T>(
  sides: Sides<Map<string, T>>,
  mergeOne: (entry: Sides<T | undefined>) => T | undefined,
): Map<string, T> {
  const order = [...sides.ours.keys()];
  let at = 0;
  for (const key of sides.theirs.keys()) {
    if (!sides.ours.has(key)) {
      const isBefore = (other = ''): boolean => !sides.theirs.has(other) && other.localeCompare(key, 'en') < 0;
      while (at < order.length && isBefore(order[at])) at += 1;
      order.splice(at, 0, key);
    }
    at = order.indexOf(key) + 1;
  }
  const merged = order.map((key) => [key, mergeOne(mapSides(sides, (side) => side.get(key)))] as const);
  return new Map(merged.filter((entry): entry is [string, T] => entry[1] !== undefined));
}

/** A name that comes again, as that of a blank line does, is told apart by its count. */
function byName<T>(items: readonly T[], nameOf: (item: T) => string): Map<string, T> {
  const named = new Map<string, T>();
  for (const item of items) {
    let name = nameOf(item);
    while (named.has(name)) name += '\0';
    named.set(name, item);
  }
  return named;
}

function mergeValues(sides: Sides<unknown>): unknown {
  return changedSide(sides, () => {
    const { base, ours, theirs } = sides;
    if (isRecord(ours) && isRecord(theirs)) {
      const entries = mapSides(sides, (side) => new Map(Object.entries(fieldsOf(side))));
      return Object.fromEntries(mergeEntries(entries, mergeValues));
    }
    const isList = (value: unknown): boolean => Array.isArray(value) && stringsIn(value).length === value.length;
    if (![base ?? [], ours, theirs].every(isList)) throw new Conflict();
    return [
      ...mergeEntries(
        mapSides(sides, (side) => byName(stringsIn(side), packageOf)),
        changedSide,
      ).values(),
    ];
  });
}

/** Edits ours entry by entry, so that the rest of it stays as it was written. */
function mergeJson(texts: Sides<string>): string {
  const values = mapSides(texts, (text): unknown => JSON.parse(text.replace(/^\uFEFF/, '')));
  const [, eol, indent] = /\{(\r?\n)([ \t]+)/.exec(texts.ours) ?? [];
  const formattingOptions = indent ? { eol, insertSpaces: indent[0] === ' ', tabSize: indent.length } : undefined;
  let text = texts.ours;
  function edit(path: string[], was: unknown, now: unknown, index = 0): void {
    if (isDeepStrictEqual(was, now)) return;
    if (!isRecord(was) || !isRecord(now)) {
      text = applyEdits(text, modify(text, path, now, { formattingOptions, getInsertionIndex: () => index }));
      return;
    }
    for (const key of Object.keys(was).filter((each) => !Object.hasOwn(now, each)))
      edit([...path, key], was[key], undefined);
    for (const [at, key] of Object.keys(now).entries()) edit([...path, key], was[key], now[key], at);
  }
  edit([], values.ours, mergeValues(values));
  return text;
}

function mergeLines(
  texts: Sides<string>,
  namer: () => (line: string) => string,
  ifBoth?: (line: Sides<string | undefined>) => string,
): string {
  const lines = mapSides(texts, (text) => byName(text.replace(/\r?\n$/, '').split(/\r?\n/), namer()));
  const ending = texts.ours.includes('\r\n') ? '\r\n' : '\n';
  const merged = mergeEntries(lines, (line) => changedSide(line, ifBoth && (() => ifBoth(line))));
  return [...merged.values(), ''].join(ending);
}

/** Names a line by its table, its key and, in a list that has a line for each item, its package. */
function tomlNamer(): (line: string) => string {
  let [table, key] = ['', ''];
  return (line) => {
    const [assigned, item] = [
      /^\s*([\w."'-]+)\s*=/.exec(line)?.[1],
      /^\s*["'](.*?)["']\s*,?\s*(#.*)?$/.exec(line)?.[1],
    ];
    if (/^\s*\[/.test(line)) [table, key] = [line.trim(), ''];
    else if (assigned) key = assigned;
    // A blank line or a comment belongs to its table, and not to whichever key comes before it.
    else if (/^\s*(#|$)/.test(line)) return `${table} zz ${line}`;
    else return `${table} ${key} ${item ? `0 ${packageOf(item)}` : `1 ${line.trim()}`}`;
    return `${table} ${key}`;
  };
}

/** Line by line, which keeps the comments. The result must hold exactly what merging the values gives. */
function mergeToml(texts: Sides<string>): string {
  const text = mergeLines(texts, tomlNamer, (line) => {
    const lists = mapSides(line, (side = '') => Object.values(parseToml(side))[0]);
    const items = stringsIn(mergeValues(lists)).map((item) => JSON.stringify(item));
    return line.ours?.replace(/(=\s*)\[.*\]/, (_, equals) => `${equals}[${items.join(', ')}]`) ?? '';
  });
  // Through JSON, since the parser's objects have no prototype.
  const read = (toml: string): unknown => JSON.parse(JSON.stringify(parseToml(toml)));
  if (!isDeepStrictEqual(read(text), mergeValues(mapSides(texts, read)))) throw new Conflict();
  return text;
}

/** Names a line by its directive and its module. Those in a block in brackets are apart from those outside. */
function goNamer(): (line: string) => string {
  let block = '';
  return (line) => {
    const [first = '', second = ''] = line.trim().split(/\s+/);
    const inside = block;
    block = second === '(' ? first : first === ')' ? '' : block;
    if (inside) return `${inside} ( ${first === ')' ? 'zz' : first}`;
    return ['go', 'module', 'toolchain'].includes(first) ? first : `${first} ${second}`;
  };
}

const MERGERS: [RegExp, (texts: Sides<string>) => string][] = [
  [/(^|\/)(package|composer)\.json$/, mergeJson],
  [/(^|\/)((Cargo|pyproject)\.toml|Pipfile)$/, mergeToml],
  [/(^|\/)go\.mod$/, (texts) => mergeLines(texts, goNamer)],
  [
    /(^|\/)([^/]*requirements[^/]*|requirements\/[^/]+)\.(txt|in)$/,
    (texts) => {
      // An entry with hashes goes on over several lines.
      if (Object.values(texts).some((text) => /\\\r?$/m.test(text))) throw new Conflict();
      return mergeLines(texts, () => packageOf);
    },
  ],
];

export function isManifest(path: string): boolean {
  return MERGERS.some(([pattern]) => pattern.test(path));
}

/** Undefined if both sides changed one entry, or if a side cannot be read. */
export function mergeManifest(path: string, texts: Sides<string>): string | undefined {
  return ignoringErrors(() => MERGERS.find(([pattern]) => pattern.test(path))?.[1](texts));
}
