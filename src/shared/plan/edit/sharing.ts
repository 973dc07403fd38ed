// What an edit means for the values that YAML anchors share.
import { isRecord, type Json, type JsonObject } from '../../json.ts';
import { isExtensionKey } from '../../yaml/fields.ts';
import type { Source, SourceNode } from '../../yaml/source.ts';
import { same } from './same.ts';

/** `wanted`, except that what `before` only borrowed, and was not asked to change, is as it has become. */
export function following(before: SourceNode | undefined, wanted: Json, now: Json | undefined): Json | undefined {
  if (!before) return wanted;
  if (before.isBorrowed) return same(before.value, wanted) ? now : wanted;
  const { entries, items } = before;
  if (items && Array.isArray(wanted) && Array.isArray(now) && items.length === wanted.length)
    return wanted.map((item, index) => following(items[index], item, now[index]) ?? null);
  if (!entries || !isRecord(wanted) || !isRecord(now)) return wanted;
  const become = new Map(Object.entries(now));
  const gained = before.merges ? [...become].filter(([key]) => !entries.has(key) && !Object.hasOwn(wanted, key)) : [];
  const kept = Object.entries(wanted).map(([key, value]) => [key, following(entries.get(key), value, become.get(key))]);
  return Object.fromEntries([...kept, ...gained].filter(([, value]) => value !== undefined));
}

/** The `x-` keys of `root`, with the `changes` to values that are written there. `undefined` removes a value. */
export function extensionsWith(root: SourceNode, changes: readonly [SourceNode, Json | undefined][]): JsonObject {
  const byOffset = new Map<number | undefined, Json | undefined>();
  function note(node: SourceNode, value: Json | undefined): void {
    if (same(node.value, value)) return;
    if (node.items && Array.isArray(value) && value.length === node.items.length)
      for (const [index, item] of node.items.entries()) note(item, value[index]);
    else if (node.range) byOffset.set(node.range[0], value);
  }
  function changed({ range, entries, items, value }: SourceNode): Json | undefined {
    if (byOffset.has(range?.[0])) return byOffset.get(range?.[0]);
    if (!entries) return items?.map(changed).filter((item) => item !== undefined) ?? value;
    return changedEntries([...entries]);
  }
  function changedEntries(entries: [string, SourceNode][]): JsonObject {
    const pairs = entries.map(([key, node]) => [key, changed(node)]);
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
  }
  for (const [node, value] of changes) note(node, value);
  return changedEntries([...(root.entries ?? [])].filter(([key]) => isExtensionKey(key)));
}

/** The names of the parts that mean something else after an edit, though their own text is the same. */
export function reachedParts(
  before: Source,
  after: Source,
  partsOf: (source: Source) => ReadonlyMap<string, SourceNode>,
): string[] {
  if (!before.hasAliases) return [];
  const [old, fresh] = [partsOf(before), partsOf(after)];
  // A rename or a removal is meant to reach everything that names the part.
  if ([...old.keys()].some((name) => !fresh.has(name))) return [];
  const textOf = ({ text }: Source, { range }: SourceNode): string => text.slice(range?.[0], range?.[1]).trim();
  return [...old].flatMap(([name, was]) => {
    const now = fresh.get(name);
    if (!now || same(was.value, now.value)) return [];
    return now.isBorrowed || textOf(before, was) === textOf(after, now) ? name : [];
  });
}
