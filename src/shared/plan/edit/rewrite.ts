// Changes a YAML or JSON text so that it holds a new value, touching only the entries that differ.
import { isAlias, isMap, isScalar, isSeq } from 'yaml';
import { isRecord, type Json, type JsonObject } from '../../json.ts';
import { FanfoldError } from '../../problem.ts';
import { lineStart } from '../../yaml/offsets.ts';
import { readSource, type Source, type SourceNode } from '../../yaml/source.ts';
import { afterKey, inline, itemLines, mapLines, type Style } from './render.ts';
import { restyle } from './restyle.ts';
import { same } from './same.ts';
import { following } from './sharing.ts';
import {
  type Collection,
  type Entry,
  entriesOf,
  isEmpty,
  lineEnd,
  type Splice,
  skipGap,
  trimBack,
  withComments,
} from './spans.ts';

interface Job {
  text: string;
  eol: string;
  style: Style;
  splices: Splice[];
  /** An anchored value has changed, so what its aliases hold is known only in the next pass. */
  hasMovedAnchor: boolean;
}

// A `|` block can swallow an indented comment below it, so quoted text is the fallback.
const STYLES = [
  { keeps: true, blocks: true },
  { keeps: true, blocks: false },
  { keeps: false, blocks: false },
];
/** One for each link in a chain of anchors. */
const MOST_PASSES = 12;

/**
 * The result is always read back, so an edit either gives exactly `wanted` or throws. An alias stays wherever it still
 * gives the wanted value.
 */
export function rewrite(source: Source, wanted: JsonObject): Source {
  return settle(source, () => wanted);
}

/** As `rewrite`, but a change to an anchored value also reaches its aliases, as it would in a text editor. */
export function rewriteShared(source: Source, wanted: JsonObject): Source {
  if (!source.hasAliases) return rewrite(source, wanted);
  return settle(source, ({ value }) => {
    const target = following(source.root, wanted, value);
    return isRecord(target) ? target : wanted;
  });
}

function settle(source: Source, targetOf: (root: SourceNode) => JsonObject): Source {
  let anchor: string | undefined;
  for (const style of STYLES) {
    let current = source;
    for (let pass = 0; current.root && pass <= (source.hasAliases ? MOST_PASSES : 2); pass++) {
      const splices = splicesFor(current, current.root, targetOf(current.root), style);
      if (splices.length === 0) return current;
      current = readSource(applySplices(current.text, splices));
    }
    anchor ??= /^The alias \*(\S+)/.exec(current.problems[0]?.message ?? '')?.[1];
  }
  throw new FanfoldError('refused', {
    message: anchor
      ? `That would remove the YAML anchor &${anchor}, which is used further down.`
      : 'That change cannot be made without breaking the file.',
    next: anchor
      ? 'Move the anchor first, in the YAML. A key that starts with `x-` can hold it.'
      : 'Make it in the YAML.',
  });
}

function splice(job: Job, start: number, end: number, text: string): void {
  job.splices.push({ start, end, text });
}

function applySplices(text: string, splices: Splice[]): string {
  let result = '';
  let done = 0;
  for (const { start, end, text: insert } of splices.sort((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(done, start) + insert;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

function splicesFor(source: Source, root: SourceNode, wanted: JsonObject, how: Omit<Style, 'json'>): Splice[] {
  if (same(root.value, wanted)) return [];
  const { text, tree } = source;
  const style = { json: isMap(tree) && tree.flow === true, ...how };
  const job: Job = { text, eol: text.includes('\r\n') ? '\r\n' : '\n', style, splices: [], hasMovedAnchor: false };
  if (isMap(tree) && patchMap(job, tree, root, wanted)) return job.splices;
  if (tree && style.json)
    return [
      { start: tree.range[0], end: tree.range[1], text: JSON.stringify(wanted, null, 2).replaceAll('\n', job.eol) },
    ];
  const [start, end] = tree && !isEmpty(tree) ? tree.range : [text.length, text.length];
  const lead = start === lineStart(text, start) ? [] : [''];
  return [{ start, end, text: [...lead, ...mapLines(wanted, style), ''].join(job.eol) }];
}

function patch(job: Job, parent: Collection, entry: Entry, current: SourceNode | undefined, wanted: Json): void {
  if (same(current?.value, wanted) || (isAlias(entry.node) && job.hasMovedAnchor)) return;
  if (!patchWithin(job, parent, entry, current, wanted)) replace(job, parent, entry, wanted);
  if (entry.node?.anchor) job.hasMovedAnchor = true;
}

function patchWithin(
  job: Job,
  parent: Collection,
  entry: Entry,
  current: SourceNode | undefined,
  wanted: Json,
): boolean {
  const { node } = entry;
  if (current && isMap(node) && isRecord(wanted)) return patchMap(job, node, current, wanted);
  if (current && isSeq(node) && Array.isArray(wanted)) return patchList(job, node, current, wanted);
  if (!job.style.keeps || !isScalar(node) || typeof wanted !== 'string') return false;
  const change = restyle(node, wanted, { ...job, margin: parent.flow ? undefined : margin(job, entry) });
  if (change) job.splices.push(change);
  return change !== undefined;
}

function replace(job: Job, parent: Collection, entry: Entry, wanted: Json): void {
  const { node } = entry;
  const { text, style } = job;
  const anchor = node?.anchor ? ` &${node.anchor}` : '';
  if (parent.flow) {
    const lead = !entry.key ? '' : entry.valueStart === entry.key.end ? ': ' : ' ';
    splice(job, entry.valueStart, entry.end, lead + `${anchor} ${inline(wanted, style)}`.trimStart());
    return;
  }
  const end = lineEnd(text, entry.end);
  const isBlockText = isScalar(node) && node.type?.startsWith('BLOCK');
  const [item] = isSeq(node) && !node.flow ? entriesOf(text, node) : [];
  const bodyStart = item && isMap(item.node) ? withComments(text, item, entry.valueStart).start : node?.range[0];
  const headEnd = isBlockText ? lineEnd(text, node.range[0]) : Math.min(end, bodyStart ?? end);
  const trailing = isBlockText || isEmpty(node) ? '' : text.slice(entry.end, end);
  const comments = [...(text.slice(entry.valueStart, headEnd).match(/[ \t]+#.*/g) ?? []), trailing];
  if (isEmpty(node) && !comments[0]) comments.push(text.slice(entry.end, end).match(/[ \t]+#.*/)?.[0] ?? '');
  const [first, ...rest] = afterKey(wanted, style);
  splice(job, entry.valueStart, end, anchor + first + comments.join('').trimEnd() + below(job, entry, rest));
}

/** False if no entry would be left, which only a replacement of the whole can express. */
function patchMap(job: Job, map: Collection, current: SourceNode, wanted: JsonObject): boolean {
  const entries = entriesOf(job.text, map);
  const own = new Map(entries.toReversed().map((entry) => [entry.key?.name ?? '', entry]));
  const target = new Map(Object.entries(wanted));
  const merges = own.has('<<') && !current.entries?.has('<<');
  if (merges) {
    // A merged key cannot be removed, only overridden with nothing.
    for (const [key, { value }] of current.entries ?? [])
      if (!target.has(key) && (!own.has(key) || value === null)) target.set(key, null);
  }
  const gone = entries.filter(({ key }) => !target.has(key?.name ?? '') && !(merges && key?.name === '<<'));
  const isLeftToAnchor = merges && job.hasMovedAnchor;
  const added = new Map(
    [...target].filter(([key, value]) => !own.has(key) && !same(current.entries?.get(key)?.value, value)),
  );

  const removed = new Set<Entry>();
  for (const entry of gone) {
    const was = current.entries?.get(entry.key?.name ?? '')?.value;
    const [name] = [...added].find(([, value]) => same(was, value)) ?? [];
    if (entry.key && name !== undefined) {
      const quote = /^["']/.exec(job.text.charAt(entry.start))?.[0];
      const key = quote && /^[\p{L}\p{N}_-]+$/u.test(name) ? quote + name + quote : inline(name, job.style);
      splice(job, entry.start, entry.key.end, key);
      added.delete(name);
    } else removed.add(entry);
  }
  const kept = entries.filter((entry) => !removed.has(entry));
  const [first, last] = [kept[0], kept.at(-1)];
  if (!first || !last) return false;
  // In the order of the text, so that an anchor comes before its aliases.
  for (const entry of kept) {
    const key = entry.key?.name ?? '';
    const value = target.get(key);
    if (merges && key === '<<') patchMerged(job, entry, current, added);
    else if (value !== undefined && own.get(key) === entry) patch(job, map, entry, current.entries?.get(key), value);
  }

  let previous: Entry | undefined;
  for (const [key, value] of target) {
    previous = own.get(key) ?? previous;
    if (!added.has(key) || isLeftToAnchor) continue;
    if (map.flow) {
      appendInFlow(job, previous ?? last, `${inline(key, job.style)}: `, value);
    } else if (previous || first !== entries[0]) {
      appendLines(job, previous ?? last, mapLines({ [key]: value }, job.style));
    } else {
      const [line, ...rest] = mapLines({ [key]: value }, job.style);
      splice(job, first.start, first.start, line + below(job, first, rest) + job.eol + margin(job, first));
    }
  }
  remove(job, map, entries, removed);
  return true;
}

/** A map that is written out after `<<:` holds its values itself. Those that it changes are taken out of `added`. */
function patchMerged(job: Job, { node }: Entry, current: SourceNode, added: Map<string, Json>): void {
  if (!isMap(node)) return;
  for (const entry of entriesOf(job.text, node)) {
    const key = entry.key?.name ?? '';
    const value = added.get(key);
    if (value === undefined) continue;
    patch(job, node, entry, current.entries?.get(key), value);
    added.delete(key);
    if (node.anchor) job.hasMovedAnchor = true;
  }
}

function patchList(job: Job, list: Collection, { items = [] }: SourceNode, wanted: Json[]): boolean {
  const entries = entriesOf(job.text, list);
  const identity = (value: Json | undefined): Json | undefined => (isRecord(value) && 'id' in value ? value.id : value);
  const corresponds = (index: number, value: Json): boolean =>
    entries.length === wanted.length || same(identity(items[index]?.value), identity(value));
  const indexFrom = (start: number, fits: (value: Json) => boolean): number =>
    wanted.findIndex((value, index) => index >= start && fits(value));
  const removed = new Set<Entry>();
  let last: Entry | undefined;
  let next = 0;
  for (const [index, entry] of entries.entries()) {
    const found = wanted.length > entries.length ? indexFrom(next, (each) => corresponds(index, each)) : -1;
    for (; next < found; next++) insertBefore(job, list, entry, wanted[next] ?? null);
    const value = wanted[next];
    if (value !== undefined && corresponds(index, value)) {
      patch(job, list, entry, items[index], value);
      last = entry;
      next++;
    } else removed.add(entry);
  }
  if (!last) return false;
  const spaced = /\n[ \t\r]*\n/.test(job.text.slice(entries.at(-2)?.end ?? last.start, entries.at(-1)?.start));
  for (const value of wanted.slice(next)) {
    if (list.flow) appendInFlow(job, last, '', value);
    else appendLines(job, last, [...(spaced ? [''] : []), ...itemLines(value, job.style)]);
  }
  remove(job, list, entries, removed);
  return true;
}

function margin({ text }: Job, { start }: Entry): string {
  return ' '.repeat(start - lineStart(text, start));
}

function startsLine({ text }: Job, { start }: Entry): boolean {
  return text.slice(lineStart(text, start), start).trim() === '';
}

function below(job: Job, entry: Entry, lines: string[]): string {
  return lines.map((line) => job.eol + (line === '' ? '' : margin(job, entry) + line)).join('');
}

function appendLines(job: Job, after: Entry, lines: string[]): void {
  const at = lineEnd(job.text, after.end);
  splice(job, at, at, below(job, after, lines));
}

function insertBefore(job: Job, list: Collection, entry: Entry, value: Json): void {
  const [line, ...rest] = list.flow ? [`${inline(value, job.style)},`] : itemLines(value, job.style);
  const gap = list.flow && !startsLine(job, entry) ? ' ' : job.eol + margin(job, entry);
  splice(job, entry.start, entry.start, line + below(job, entry, rest) + gap);
}

function appendInFlow(job: Job, after: Entry, key: string, value: Json): void {
  const entry = key + inline(value, job.style);
  splice(job, after.end, after.end, `,${startsLine(job, after) ? below(job, after, [entry]) : ` ${entry}`}`);
}

function remove(job: Job, parent: Collection, entries: Entry[], removed: ReadonlySet<Entry>): void {
  const { text } = job;
  const lastKept = entries.findLastIndex((entry) => !removed.has(entry));
  // A task or an agent takes its comments with it. A plain key leaves them, since it may be about to be typed again.
  const spanOf = (index: number): Entry | undefined => {
    const entry = entries[index];
    if (!entry || parent.flow || !isMap(entry.node) || !startsLine(job, entry)) return entry;
    return entry.key && margin(job, entry) === '' ? entry : withComments(text, entry, entries[index - 1]?.end ?? 0);
  };
  for (const [index, bare] of entries.entries()) {
    if (!removed.has(bare)) continue;
    const [previous, entry = bare, next] = [entries[index - 1], spanOf(index), spanOf(index + 1)];
    const isNextKept = entries.slice(index + 1, index + 2).some((each) => !removed.has(each));
    const cut = (start: number, end: number): void => splice(job, start, end, '');
    const end = parent.flow ? skipGap(text, entry.end) + 1 : lineEnd(text, entry.end);
    if (parent.flow && previous && index > lastKept) cut(previous.end, entry.end);
    else if (next && (parent.flow || !previous) && isNextKept && text.slice(end, next.start).trim() === '')
      cut(entry.start, next.start);
    else if (parent.flow || !startsLine(job, entry) || trimBack(text, entry.start) === 0) cut(entry.start, end);
    else cut(lineEnd(text, Math.max(trimBack(text, entry.start), previous?.end ?? 0)), end);
  }
}
