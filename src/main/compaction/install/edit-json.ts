// Edits of JSON with comments that touch no other byte. jsonc-parser's own `modify` reformats the
// neighbouring lines, and drops the comments beside what it removes.
import {
  applyEdits,
  type Edit,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from 'jsonc-parser';
import { lineEnding, Unusable } from './settings-file.ts';

export type Path = (string | number)[];

function rootOf(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [fault] = errors;
  if (fault) {
    const line = text.slice(0, fault.offset).split('\n').length;
    const what = printParseErrorCode(fault.error).replace(/\B(?=[A-Z][a-z])/g, ' ');
    throw new Unusable(`is not valid JSON (line ${line}: ${what.toLowerCase()})`);
  }
  if (root?.type !== 'object') throw new Unusable('does not hold a JSON object');
  return root;
}

/** The nodes along the path, from the root, for as far as it exists. Of two equal keys the last counts. */
function walk(text: string, path: Path): [Node, ...Node[]] {
  let node = rootOf(text);
  const nodes: [Node, ...Node[]] = [node];
  for (const [depth, step] of path.entries()) {
    const wanted = typeof step === 'number' ? 'array' : 'object';
    if (node.type !== wanted) throw new Unusable(`has a "${path.slice(0, depth).join('.')}" that is not an ${wanted}`);
    const child: Node | undefined =
      typeof step === 'number'
        ? node.children?.[step]
        : node.children?.findLast(({ children }) => children?.[0]?.value === step)?.children?.[1];
    if (!child) break;
    node = child;
    nodes.push(child);
  }
  return nodes;
}

export function getJson(text: string, path: Path): unknown {
  const node = walk(text, path)[path.length];
  // Through text, because the parser's objects have no prototype and so equal no other.
  return node && JSON.parse(JSON.stringify(getNodeValue(node)));
}

/** Makes the parents that are missing. An index past the end of a list appends. */
export function setJson(text: string, path: Path, value: unknown): string {
  const nodes = walk(text, path);
  const node = nodes.at(-1) ?? nodes[0];
  const [step, ...deeper] = path.slice(nodes.length - 1);
  if (step === undefined) {
    const content = isMultiline(text, node)
      ? indented(text, value, indentAt(text, node.offset))
      : JSON.stringify(value);
    return applyEdits(text, [{ offset: node.offset, length: node.length, content }]);
  }
  const nested = deeper.reduceRight((inner, key) => (typeof key === 'number' ? [inner] : { [key]: inner }), value);
  return append(text, node, typeof step === 'number' ? '' : `${JSON.stringify(step)}: `, nested);
}

/** How many steps of the path exist. */
export function depthIn(text: string, path: Path): number {
  return walk(text, path).length - 1;
}

/** Also removes the parents that this leaves with nothing in them, not even a comment, except the outermost `kept`. */
export function removeJson(text: string, path: Path, kept: number): string {
  const node = walk(text, path)[path.length];
  const member = node?.parent?.type === 'property' ? node.parent : node;
  const parent = member?.parent;
  if (!member || !parent) return text;
  const code = withoutComments(text);
  const before = code.slice(0, member.offset).trimEnd().length - 1;
  const after = code.length - code.slice(endOf(member)).trimStart().length;
  const comma = [after, before].find((offset) => code[offset] === ',');
  // The line break that ends a `//` comment stays, unless another follows.
  const gap = text.slice(0, member.offset).trimEnd().length;
  const endsLine = /^[ \t]*,?[ \t]*\r?\n/.test(text.slice(endOf(member)));
  const followsLineComment = !withoutComments(`${text.slice(0, gap)} 0`).endsWith('0');
  const start = followsLineComment && !endsLine ? member.offset : gap;
  const cuts: Edit[] = [{ offset: start, length: endOf(member) - start, content: '' }];
  if (comma) cuts.push({ offset: comma, length: 1, content: '' });
  const edited = applyEdits(text, cuts);
  const inside = edited.slice(parent.offset + 1, endOf(parent) - 1 - (text.length - edited.length));
  if (inside.trim() !== '') return edited;
  if (path.length - 1 > kept) return removeJson(edited, path.slice(0, -1), kept);
  return applyEdits(edited, [{ offset: parent.offset + 1, length: inside.length, content: '' }]);
}

function append(text: string, parent: Node, key: string, value: unknown): string {
  const last = parent.children?.at(-1);
  const close = endOf(parent) - 1;
  const hasTrailingComma = last && withoutComments(text).slice(endOf(last), close).includes(',');
  const offset = text.slice(0, close).trimEnd().length;
  const head = text.slice(0, offset);
  const withComma = last && !hasTrailingComma ? `${head.slice(0, endOf(last))},${head.slice(endOf(last))}` : head;
  const rest = `${hasTrailingComma ? ',' : ''}${text.slice(offset)}`;
  if (last && !isMultiline(text, parent)) return `${withComma} ${key}${JSON.stringify(value)}${rest}`;

  const outer = indentAt(text, parent.offset);
  const isOnOwnLine = last && text.slice(parent.offset, last.offset).includes('\n');
  const indent = isOnOwnLine ? indentAt(text, last.offset) : outer + indentUnit(text);
  const eol = lineEnding(text);
  const beforeClose = isMultiline(text, parent) ? '' : eol + outer;
  return `${withComma}${eol}${indent}${key}${indented(text, value, indent)}${beforeClose}${rest}`;
}

/** With spaces in their place, so that offsets hold. */
function withoutComments(text: string): string {
  const blanks: Edit[] = [];
  visit(text, { onComment: (offset, length) => void blanks.push({ offset, length, content: ' '.repeat(length) }) });
  return applyEdits(text, blanks);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function isMultiline(text: string, node: Node): boolean {
  return text.slice(node.offset, endOf(node)).includes('\n');
}

function indented(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineEnding(text) + indent);
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
}

function indentUnit(text: string): string {
  return /^([ \t]+)"/m.exec(text)?.[1] ?? '  ';
}
