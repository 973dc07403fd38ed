// Reads YAML or JSON into plain values that remember their lines.

import {
  CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type ParsedNode,
  parseDocument,
  type YAMLError,
} from 'yaml';
import { withCommas } from '../format.ts';
import type { Json } from '../json.ts';
import { isRecord } from '../json.ts';
import { utf8Length } from '../text.ts';
import type { PlanProblem } from './finding.ts';
import { MAX_NESTING, MAX_PLAN_BYTES, MAX_SYMBOLS, MAX_TASKS } from './limits.ts';

export interface SourceNode {
  /** The line of its key, or its own. */
  line: number;
  value: Json;
  /** `value`, with numbers and booleans as they were typed: the id `007` is not `7`. */
  spelled: Json;
  entries?: ReadonlyMap<string, SourceNode>;
  items?: readonly SourceNode[];
  /** The offsets at which the value is written. For a borrowed one, that is under its anchor. */
  range?: readonly [start: number, end: number, ...rest: number[]];
  /** The anchor that it has, or that it is an alias of. */
  anchor?: string;
  /** It is an alias, or came through a merge key. */
  isBorrowed?: boolean;
  /** It is a map with a merge key. */
  merges?: boolean;
}

export interface Source {
  text: string;
  /** Absent when the text cannot be read at all. An empty text has the value null. */
  root: SourceNode | undefined;
  /** The syntax tree behind `root`, with offsets into the text. */
  tree?: ParsedNode | null;
  hasAliases?: boolean;
  problems: PlanProblem[];
}

interface Measured extends SourceNode {
  /** With aliases written out. */
  size: number;
  height: number;
}

function errorAt(line: number, message: string, fix: string): PlanProblem {
  return { severity: 'error', line, message, fix };
}

class Unreadable extends Error {
  readonly problem: PlanProblem;

  constructor(line: number, message: string, fix: string) {
    super(message);
    this.problem = errorAt(line, message, fix);
  }
}

export const TOO_LARGE = {
  message: 'The file is over the size limit of 5 MB.',
  fix: 'Move long texts into files that the prompts name.',
};

const tooDeep = (line: number): Unreadable =>
  new Unreadable(line, `Values are nested past the limit of ${MAX_NESTING} levels.`, 'Flatten them.');

const tooMany = (line: number): Unreadable =>
  new Unreadable(
    line,
    `The file is past the limit of ${withCommas(MAX_SYMBOLS)} keys, values and symbols, far more than the limit of ${withCommas(MAX_TASKS)} tasks needs.`,
    'Split the plan, or move its data into files that the prompts name.',
  );

// The library's check for repeated keys and its alias lookup are both quadratic, so they are done here.
const YAML_OPTIONS = {
  uniqueKeys: false,
  prettyErrors: false,
  schema: 'core',
  resolveKnownTags: false,
} as const;

export function readSource(marked: string): Source {
  const text = marked.replace(/^\uFEFF/, '');
  if (text.length * 3 > MAX_PLAN_BYTES && utf8Length(text) > MAX_PLAN_BYTES) {
    return { text, root: undefined, problems: [{ severity: 'error', line: 1, ...TOO_LARGE }] };
  }
  const lineCounter = new LineCounter();
  lineCounter.addNewLine(0);
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lineCounter.addNewLine(at + 1);
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(Math.min(offset, text.length - 1)).line);
  try {
    refuseOversized(text);
    const { contents, errors, warnings } = parseDocument(text, YAML_OPTIONS);
    const faults = [...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
    const exhausted = faults.find(({ code }) => code === 'RESOURCE_EXHAUSTION');
    if (exhausted) throw tooDeep(lineAt(exhausted.pos[0]));
    // One slip tends to set off several errors on its line.
    const byLine = Map.groupBy(faults.slice(0, 100), ({ pos }) => lineAt(pos[0]));
    const problems = [...byLine].flatMap(([line, [first]]) => (first ? [syntaxProblem(first, line, text)] : []));
    if (problems.length > 0) return { text, root: undefined, problems };
    return { text, ...convert(contents, lineAt, problems), tree: contents, problems };
  } catch (error) {
    if (error instanceof Unreadable) return { text, root: undefined, problems: [error.problem] };
    if (error instanceof RangeError) return { text, root: undefined, problems: [tooDeep(1).problem] };
    throw error;
  }
}

/** What pasting brings along. Each looks right on screen, so the parser's own words would not help. */
const PASTED: [sign: RegExp, fix: string][] = [
  [/^\s*```/, 'Remove the ``` lines around the text.'],
  [/(^ *|^ *-|:)\u00a0/m, 'The file has no-break spaces, as text from a web page does. Replace them with plain ones.'],
  [/^[^\n]*\r[^\n]/, 'The lines end in a bare CR. Save the file with LF or CRLF.'],
];

/** Up to this length, even the worst text parses in a moment. */
const SMALL_TEXT = 2 ** 18;

/** A syntax tree takes hundreds of bytes for each value, so a large text is measured before it gets one. */
function refuseOversized(text: string): void {
  if (text.length <= SMALL_TEXT) return;
  let [line, symbols, brackets, dashes] = [1, 0, 0, 0];
  let isScalarNext = false;
  for (const lexeme of new Lexer().lex(text)) {
    // A scalar's own text follows its marker, and may look like anything.
    const type: CST.TokenType | null = isScalarNext ? null : CST.tokenType(lexeme);
    isScalarNext = type === 'scalar';
    if (type === 'flow-seq-start' || type === 'flow-map-start') brackets += 1;
    else if (type === 'flow-seq-end' || type === 'flow-map-end') brackets = Math.max(0, brackets - 1);
    else if (type === 'seq-item-ind' || type === 'explicit-key-ind') dashes += 1;
    else if (type === 'newline') dashes = 0;
    if (brackets + dashes > MAX_NESTING + 1) throw tooDeep(line);
    if (type !== null && type !== 'space' && type !== 'newline' && ++symbols > MAX_SYMBOLS) throw tooMany(line);
    for (let at = lexeme.indexOf('\n'); at >= 0; at = lexeme.indexOf('\n', at + 1)) line += 1;
  }
}

function syntaxProblem({ code, message }: YAMLError, line: number, text: string): PlanProblem {
  if (code === 'MULTIPLE_DOCS')
    return errorAt(line, 'The file holds more than one YAML document.', 'Remove the `---` line.');
  const fix =
    code === 'TAB_AS_INDENT'
      ? 'Indent with spaces.'
      : (PASTED.find(([sign]) => sign.test(text))?.[1] ??
        'Check the indentation, brackets and quotes. Quote a text that holds ": " or starts with a symbol.');
  return errorAt(line, `Not valid YAML or JSON: ${message.slice(0, 200)}.`, fix);
}

/** A key as it was typed. */
export function keyText(key: unknown): string {
  return isScalar(key) ? (key.source ?? String(key.value)) : '{…}';
}

function convert(
  contents: ParsedNode | null,
  lineAt: (offset: number) => number,
  problems: PlanProblem[],
): Pick<Source, 'root' | 'hasAliases'> {
  const anchors = new Map<string, Measured>();
  let hasAliases = false;

  function read(node: ParsedNode | null, depth: number, keyLine?: number): Measured {
    const line = keyLine ?? lineAt(node?.range[0] ?? 0);
    if (depth > MAX_NESTING) throw tooDeep(line);
    const result = Object.assign(readBare(node, depth, line), { line });
    if (depth + result.height > MAX_NESTING) throw tooDeep(line);
    if (result.size > MAX_PLAN_BYTES) {
      throw new Unreadable(line, 'YAML aliases expand past the size limit of 5 MB.', 'Use fewer or smaller aliases.');
    }
    result.range ??= node?.range;
    if (node?.anchor) anchors.set(node.anchor, Object.assign(result, { anchor: node.anchor }));
    return result;
  }

  function readBare(node: ParsedNode | null, depth: number, line: number): Omit<Measured, 'line'> {
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      hasAliases = true;
      if (target) return { ...target, isBorrowed: true };
      const fix = `Define &${node.source} before this line, or quote the text.`;
      throw new Unreadable(line, `The alias *${node.source} names no finished anchor.`, fix);
    }
    if (isSeq(node)) {
      const items = node.items.map((item) => read(item, depth + 1));
      return { ...listNode(line, items), ...measure(items, 0) };
    }
    if (!isMap(node)) {
      const value = (node?.value ?? null) as Json;
      const typed = node?.source ?? '';
      const finite = typeof value !== 'number' || Number.isFinite(value);
      const spelled = value === null ? null : typed;
      return { value: finite ? value : typed, spelled, size: typed.length + 1, height: 0 };
    }
    const entries = new Map<string, SourceNode>();
    const own = new Set<string>();
    const children: Measured[] = [];
    let merges = false;
    let keysSize = 0;
    let childrenSize = 0;
    for (const pair of node.items) {
      const key = read(pair.key, depth + 1);
      const name = typeof key.spelled === 'string' ? key.spelled : keyText(pair.key);
      const child = read(pair.value, depth + 1, key.line);
      children.push(child);
      keysSize += name.length;
      childrenSize += child.size;
      if (childrenSize > MAX_PLAN_BYTES) break;
      const merged = name === '<<' ? (child.items ?? [child]) : [];
      if (merged.length > 0 && merged.every((source) => source.entries)) {
        merges = true;
        for (const [inherited, value] of merged.flatMap((source) => [...(source.entries ?? [])])) {
          if (!entries.has(inherited)) entries.set(inherited, { ...value, isBorrowed: true });
        }
      } else if (own.has(name)) {
        problems.push(errorAt(key.line, `The key "${name}" is given twice.`, 'Remove one.'));
      } else {
        own.add(name);
        entries.set(name, child);
      }
    }
    return { ...mapNode(line, entries), ...measure(children, keysSize), merges };
  }

  const root = read(contents, 0);
  return { root, hasAliases };
}

function measure(children: readonly Measured[], extra: number): { size: number; height: number } {
  return {
    size: children.reduce((sum, child) => sum + child.size, extra + 1),
    height: children.reduce((most, child) => Math.max(most, child.height + 1), 0),
  };
}

export function listNode(line: number, items: readonly SourceNode[]): SourceNode {
  return { line, items, value: items.map(({ value }) => value), spelled: items.map(({ spelled }) => spelled) };
}

export function mapNode(line: number, entries: ReadonlyMap<string, SourceNode>): SourceNode {
  // fromEntries defines its keys, so `__proto__` is a key like any other.
  const view = (side: 'value' | 'spelled'): Json =>
    Object.fromEntries([...entries].map(([key, node]) => [key, node[side]]));
  return { line, entries, value: view('value'), spelled: view('spelled') };
}

/** A value that is in no text. */
export function nodeOf(value: Json): SourceNode {
  if (Array.isArray(value)) return listNode(1, value.map(nodeOf));
  if (!isRecord(value)) return { line: 1, value, spelled: value };
  return mapNode(1, new Map(Object.entries(value).map(([key, child]) => [key, nodeOf(child)])));
}
