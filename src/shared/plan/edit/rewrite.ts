// Changes a YAML or JSON text so that it holds a new value, touching only the entries that differ.
import { isMap, isScalar, isSeq } from 'yaml';
import { isRecord, type Json, type JsonObject } from '../../json.ts';
import { FanfoldError } from '../../problem.ts';
import { lineStart } from '../../yaml/offsets.ts';
import { readSource, type Source, type SourceNode } from '../../yaml/source.ts';
import { afterKey, inline, itemLines, mapLines, type Style } from './render.ts';
import { type Collection, type Entry, entriesOf, isEmpty, lineEnd, skipGap, trimBack } from './spans.ts';

interface Splice {
  start: number;
  end: number;
  text: string;
}

interface Job {
  text: string;
  eol: string;
  style: Style;
  splices: Splice[];
}

/** The result is always read back, so an edit either gives exactly `wanted` or throws. */
export function rewrite(source: Source, wanted: JsonObject): Source {
  // A `|` block can swallow an indented comment below it, so quoted text is the fallback. Further passes
  // write out the aliases of an anchor that an earlier pass changed.
  for (const blocks of [true, false]) {
    const passes = blocks ? 1 : 4;
    let current = source;
    for (let pass = 0; current.root && pass <= passes; pass++) {
      const splices = splicesFor(current, current.root, wanted, blocks);
      if (splices.length === 0) return current;
      if (pass < passes) current = readSource(applySplices(current.text, splices));
    }
  }
  throw new FanfoldError('refused', {
    message: 'That change would break the file, most likely by removing a YAML anchor that is used elsewhere.',
    next: 'Make it in the YAML tab.',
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

function splicesFor(source: Source, root: SourceNode, wanted: JsonObject, blocks: boolean): Splice[] {
  if (same(root.value, wanted)) return [];
  const { text, tree } = source;
  const style = { json: isMap(tree) && tree.flow === true, blocks };
  const job: Job = { text, eol: text.includes('\r\n') ? '\r\n' : '\n', style, splices: [] };
  if (isMap(tree) && patchMap(job, tree, root, wanted)) return job.splices;
  if (tree && style.json)
    return [
      { start: tree.range[0], end: tree.range[1], text: JSON.stringify(wanted, null, 2).replaceAll('\n', job.eol) },
    ];
  const [start, end] = tree && !isEmpty(tree) ? tree.range : [text.length, text.length];
  const lead = start === lineStart(text, start) ? [] : [''];
  return [{ start, end, text: [...lead, ...mapLines(wanted, style), ''].join(job.eol) }];
}

function same(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => same(item, b[i]));
  if (!isRecord(a) || !isRecord(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
}

function patch(job: Job, parent: Collection, entry: Entry, current: SourceNode | undefined, wanted: Json): void {
  if (same(current?.value, wanted)) return;
  const { node } = entry;
  if (current && isMap(node) && isRecord(wanted) && patchMap(job, node, current, wanted)) return;
  if (current && isSeq(node) && Array.isArray(wanted) && patchList(job, node, current, wanted)) return;
  const { text, style } = job;
  const anchor = node?.anchor ? ` &${node.anchor}` : '';
  if (parent.flow) {
    const lead = !entry.key ? '' : entry.valueStart === entry.key.end ? ': ' : ' ';
    splice(job, entry.valueStart, entry.end, lead + `${anchor} ${inline(wanted, style)}`.trimStart());
    return;
  }
  const end = lineEnd(text, entry.end);
  const isBlockText = isScalar(node) && node.type?.startsWith('BLOCK');
  const headEnd = isBlockText ? lineEnd(text, node.range[0]) : Math.min(end, node?.range[0] ?? end);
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
  let added = [...target].filter(([key, value]) => !own.has(key) && !same(current.entries?.get(key)?.value, value));

  const [old, fresh] = gone.length === 1 && added.length === 1 ? [gone[0], added[0]] : [];
  if (old?.key && fresh && same(current.entries?.get(old.key.name)?.value, fresh[1])) {
    splice(job, old.start, old.key.end, inline(fresh[0], job.style));
    gone.pop();
    added = [];
  }
  const removed = new Set(gone);
  const kept = entries.filter((entry) => !removed.has(entry));
  const [first, last] = [kept[0], kept.at(-1)];
  if (!first || !last) return false;
  for (const [key, value] of target) {
    const entry = own.get(key);
    if (entry) patch(job, map, entry, current.entries?.get(key), value);
  }

  const isNew = new Set(added.map(([key]) => key));
  let previous: Entry | undefined;
  for (const [key, value] of target) {
    previous = own.get(key) ?? previous;
    if (!isNew.has(key)) continue;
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

function patchList(job: Job, list: Collection, { items = [] }: SourceNode, wanted: Json[]): boolean {
  const entries = entriesOf(job.text, list);
  const identity = (value: Json | undefined): Json | undefined => (isRecord(value) && 'id' in value ? value.id : value);
  const corresponds = (index: number, value: Json): boolean =>
    entries.length === wanted.length || same(identity(items[index]?.value), identity(value));
  const removed = new Set<Entry>();
  let last: Entry | undefined;
  let next = 0;
  for (const [index, entry] of entries.entries()) {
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

function appendInFlow(job: Job, after: Entry, key: string, value: Json): void {
  const entry = key + inline(value, job.style);
  splice(job, after.end, after.end, `,${startsLine(job, after) ? below(job, after, [entry]) : ` ${entry}`}`);
}

function remove(job: Job, parent: Collection, entries: Entry[], removed: ReadonlySet<Entry>): void {
  const { text } = job;
  const lastKept = entries.findLastIndex((entry) => !removed.has(entry));
  for (const [index, entry] of entries.entries()) {
    if (!removed.has(entry)) continue;
    const [previous, next] = [entries[index - 1], entries[index + 1]];
    const cut = (start: number, end: number): void => splice(job, start, end, '');
    const end = parent.flow ? skipGap(text, entry.end) + 1 : lineEnd(text, entry.end);
    if (parent.flow && previous && index > lastKept) cut(previous.end, entry.end);
    else if (next && (parent.flow || !previous) && !removed.has(next) && text.slice(end, next.start).trim() === '')
      cut(entry.start, next.start);
    else if (parent.flow || !startsLine(job, entry) || trimBack(text, entry.start) === 0) cut(entry.start, end);
    else cut(lineEnd(text, trimBack(text, entry.start)), end);
  }
}
