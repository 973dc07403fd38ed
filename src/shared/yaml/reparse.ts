// Parses only the entries that an edit touched. Parsing is most of the cost of an edit to a large plan.
import { isMap, isPair, isScalar, isSeq, type Pair, type ParsedNode, visit, type YAMLMap, type YAMLSeq } from 'yaml';
import { difference, lineStart } from './offsets.ts';

type Entry = Pair<ParsedNode, ParsedNode | null>;
type Block = YAMLMap.Parsed | YAMLSeq.Parsed;

/** Undefined for a text with any fault. */
type Parse = (text: string) => ParsedNode | null | undefined;

/** The start of a line on which a top-level key begins, or an entry directly under one. */
interface Seam {
  at: number;
  /** The offset of the key or the dash. */
  mark: number;
  section: number;
  item?: number;
}

const HEADER = '_:\n';

/**
 * The tree of `text`, given the faultless, anchor-free tree of `before`. Undefined whenever it is in doubt.
 * Success uses `tree` up: its nodes move to their new offsets, which is far quicker than copying them.
 */
export function reparse(before: string, tree: ParsedNode, text: string, parse: Parse): ParsedNode | undefined {
  if (!isMap(tree) || !isBlock(tree) || /^%/m.test(before)) return undefined;
  const changed = difference(before, text);
  const seams = seamsOf(before, tree);
  // Both seams keep their indentation and first character, so the entries outside them end as they did.
  const from = seams?.findLast(({ mark }) => mark < changed.start);
  const to = seams?.find(({ at }) => at > changed.end);
  if (!from) return undefined;

  const growth = text.length - before.length;
  const header = from.item === undefined ? '' : HEADER;
  const excerpt = text.slice(from.at, (to?.at ?? before.length) + growth);
  const parsed = /^(?:---|\.\.\.|%)/m.test(excerpt) ? undefined : parse(header + excerpt);
  if (!isMap(parsed) || !isBlock(parsed) || hasAnchors(parsed)) return undefined;
  const middle = parsed.items;
  for (const entry of middle) shift(entry, from.at - header.length);
  if (middle.some(({ key }) => !isScalar(key) || !key.source)) return undefined;
  if (!header && middle[0]?.key.range[0] !== from.at) return undefined;

  const [opening, first] = [tree.items[from.section], middle[0]];
  if (from.item !== undefined && opening && first) {
    const value = join(text, slice(opening.value, 0, from.item), first.value);
    if (!value) return undefined;
    middle[0] = copy(opening, { value });
  }
  const after = to ? tree.items.slice(to.section) : [];
  const moving: (Entry | ParsedNode)[] = [];
  const last = middle.at(-1);
  if (to?.item !== undefined && last) {
    const rest = slice(after.shift()?.value, to.item);
    const value = join(text, last.value, rest && copy(rest, { range: [to.mark + growth, 0, 0] }));
    if (!value) return undefined;
    middle[middle.length - 1] = copy(last, { value });
    if (rest) moving.push(rest);
  }
  for (const node of [...moving, ...after]) shift(node, growth);
  const items = [...tree.items.slice(0, from.section), ...middle, ...after];
  return copy(tree, { items, range: [tree.range[0], text.length, text.length] });
}

function hasAnchors(tree: ParsedNode): boolean {
  let found = false;
  visit(tree, {
    Node(_key, node) {
      found = node.anchor !== undefined;
      return found ? visit.BREAK : undefined;
    },
  });
  return found;
}

function isBlock(node: ParsedNode | null | undefined): node is Block {
  return (isMap(node) || isSeq(node)) && !node.flow && node.tag === undefined;
}

function seamsOf(text: string, tree: YAMLMap.Parsed): Seam[] | undefined {
  const seams: Seam[] = [];
  for (const [section, { key, value }] of tree.items.entries()) {
    const mark = key.range[0];
    if (lineStart(text, mark) !== mark || !isScalar(key) || !key.source) return undefined;
    seams.push({ at: mark, mark, section });
    if (!isBlock(value)) continue;
    const column = columnOf(text, value);
    const lead = ' '.repeat(column) + (isSeq(value) ? '- ' : '');
    const starts = isSeq(value) ? value.items : value.items.map((entry) => entry.key);
    for (const [item, { range }] of starts.entries()) {
      const at = range[0] - lead.length;
      const isSeam = text[at - 1] === '\n' && text.startsWith(lead, at) && /[^\s#]/.test(text.charAt(range[0]));
      // The first entry is left with its key, so that no section is cut down to nothing.
      if (isSeam && item > 0) seams.push({ at, mark: at + column, section, item });
    }
  }
  return seams;
}

function columnOf(text: string, { range }: Block): number {
  return range[0] - lineStart(text, range[0]);
}

function slice(block: ParsedNode | null | undefined, start: number, end?: number): Block | undefined {
  return isBlock(block) ? copy(block, { items: block.items.slice(start, end), range: [...block.range] }) : undefined;
}

/** Two runs of entries as one, if they are of one kind and line up. */
function join(text: string, a: ParsedNode | null | undefined, b: ParsedNode | null | undefined): Block | undefined {
  if (!isBlock(a) || !isBlock(b) || isSeq(a) !== isSeq(b) || columnOf(text, a) !== columnOf(text, b)) return undefined;
  return copy(a, { items: [...a.items, ...b.items] });
}

function copy<T extends object>(node: T, changes: object): T {
  // The library marks a node's kind with a hidden property, which its constructors set.
  const Kind = node.constructor as new () => T;
  return Object.assign(new Kind(), node, changes);
}

function shift(node: Entry | ParsedNode | null, by: number): void {
  if (!node || by === 0) return;
  if (isPair(node)) {
    shift(node.key, by);
    shift(node.value, by);
    return;
  }
  node.range[0] += by;
  node.range[1] += by;
  node.range[2] += by;
  if ('items' in node) for (const item of node.items) shift(item, by);
}
