// Puts values into a POSIX shell command. A value never enters the command's own text: it is assigned to a
// variable beforehand, and the shell does not read an expanded variable as code. So the scanner below only
// decides how a reference is quoted, and a construct that it misreads can garble a value but not run it.
import { FanfoldError } from '../problem.ts';
import { singleQuoted } from '../shell-words.ts';

interface Hole {
  start: number;
  end: number;
  value: string;
}

interface Frame {
  kind: 'code' | 'single' | 'double' | 'parameter' | 'arithmetic' | 'document';
  closer: string;
  /** Open `case` statements, in which `)` ends a pattern. */
  cases?: number;
}

interface HereDocument {
  delimiter: string;
  quoted: boolean;
  stripsTabs: boolean;
  /** Where its delimiter stands in the output. */
  slot: number;
}

const HERE_DOCUMENT = /<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"\\`])+)/y;
const CASE_WORD = /(?:case(?=\s+\S[^\n]{0,200}?\sin\b)|esac(?![^\s;&|)`]))/y;

export function fillShell(command: string, holes: readonly Hole[]): string {
  if (holes.length === 0) return command;
  const names = new Map<string, string>();
  for (const { value } of holes) if (!names.has(value)) names.set(value, `__fanfold_${names.size + 1}`);
  const holeAt = new Map(holes.map((hole) => [hole.start, { ...hole, variable: `\${${names.get(hole.value)}}` }]));
  const assignments = [...names].map(([value, name]) => `${name}=${singleQuoted(value)}`);
  // An inherited variable of the same name would stay exported.
  const prelude = `unset ${[...names.values()].join(' ')}; ${assignments.join(' ')}; `;
  return prelude + rewrite(command, holeAt, 0, command.length, 'code');
}

const PLAIN_PRELUDE = /^unset(?: __fanfold_\d+)+;((?: __fanfold_\d+='[\p{L}\p{N}_@%+:,./-]+')+); /u;

/** For showing: a filled command with its values in place, where they are words that need no quotes. */
export function readableShell(filled: string): string {
  const [prelude, assignments = ''] = PLAIN_PRELUDE.exec(filled) ?? [];
  // In a here-document, quotes are part of the text.
  if (!prelude || filled.includes('<<')) return filled;
  const values = new Map(Array.from(assignments.matchAll(/(\w+)='([^']+)'/g), ([, name, value]) => [name, value]));
  return filled
    .slice(prelude.length)
    .replace(/(?<!\\)"\$\{(\w+)\}"|\$\{(\w+)\}/g, (whole, quoted, bare) => values.get(quoted ?? bare) ?? whole);
}

type Holes = ReadonlyMap<number, Hole & { variable: string }>;

function rewrite(text: string, holes: Holes, from: number, to: number, outermost: Frame['kind']): string {
  const out: string[] = [];
  const base: Frame = { kind: outermost, closer: '' };
  const frames: Frame[] = [];
  const documents: HereDocument[] = [];
  let at = from;
  const copy = (length: number): void => {
    out.push(text.slice(at, Math.min(to, at + length)));
    at += length;
  };
  const open = (opener: string, kind: Frame['kind'], closer: string): void => {
    frames.push({ kind, closer });
    copy(opener.length);
  };
  const match = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    return pattern.exec(text);
  };

  while (at < to) {
    const frame = frames.at(-1) ?? base;
    const { kind, closer } = frame;
    const char = text[at];
    const hole = holes.get(at);
    const inQuotes = kind === 'double' || kind === 'document';
    if (hole) {
      out.push(referenceTo(hole, kind));
      at = hole.end;
    } else if (closer !== '' && text.startsWith(closer, at) && !(closer === ')' && frame.cases)) {
      frames.pop();
      copy(closer.length);
    } else if (kind === 'single') copy(1);
    else if ((char === '\\' || char === '$') && holes.has(at + 1)) {
      // Left alone, it would combine with the reference that follows.
      if (char === '$' || inQuotes) out.push(`\\${char}`);
      at++;
    } else if (char === '\\') copy(2);
    else if (text.startsWith('$((', at)) open('$((', 'arithmetic', '))');
    else if (text.startsWith('$(', at)) open('$(', 'code', ')');
    else if (text.startsWith('${', at)) open('${', 'parameter', '}');
    else if (char === '`') open('`', 'code', '`');
    else if (inQuotes) copy(1);
    else if (char === '(') open('(', kind === 'arithmetic' ? kind : 'code', ')');
    else if (char === '"') open('"', 'double', '"');
    else if (char === "'" && !(kind === 'parameter' && frames.at(-2)?.kind === 'double')) open("'", 'single', "'");
    else if (kind !== 'code') copy(1);
    else if (char === '\n') {
      copy(1);
      for (const document of documents.splice(0)) at = rewriteDocument(text, holes, at, to, document, out);
    } else if (text.startsWith('<<<', at)) copy(3);
    else {
      const startsWord = at === from || /[\s;&|(`]/.test(text.charAt(at - 1));
      const [operator, dash, word] = match(HERE_DOCUMENT) ?? [];
      const keyword = startsWord && match(CASE_WORD)?.[0];
      if (keyword) frame.cases = Math.max(0, (frame.cases ?? 0) + (keyword === 'case' ? 1 : -1));
      if (operator && word) {
        const delimiter = word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3');
        copy(operator.length - word.length);
        documents.push({ delimiter, quoted: delimiter !== word, stripsTabs: dash === '-', slot: out.length });
        copy(word.length);
      } else copy(startsWord && char === '#' ? endOfLine(text, at, to) - at : 1);
    }
  }
  return out.join('');
}

function referenceTo({ value, variable }: Hole & { variable: string }, kind: Frame['kind']): string {
  if (kind === 'single') return `'"${variable}"'`;
  if (kind === 'code' || kind === 'parameter') return `"${variable}"`;
  // Arithmetic is the one place where a POSIX shell may evaluate what a variable holds.
  if (kind === 'arithmetic' && !/^\s*-?\d+\s*$/.test(value)) {
    throw new FanfoldError('dependency', {
      message: 'A template inside $(( )) has a value that is not a whole number.',
      next: 'Move the template out of the arithmetic, or make its value a whole number.',
    });
  }
  return variable;
}

function endOfLine(text: string, at: number, to: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? to : Math.min(end, to);
}

/** Writes a here-document's body and closing line to `out`, and returns where the command goes on. */
function rewriteDocument(
  text: string,
  holes: Holes,
  from: number,
  to: number,
  document: HereDocument,
  out: string[],
): number {
  let end = from;
  while (end < to) {
    const line = text.slice(end, endOfLine(text, end, to));
    if ((document.stripsTabs ? line.replace(/^\t+/, '') : line) === document.delimiter) break;
    end = Math.min(to, end + line.length + 1);
  }
  const after = Math.min(to, endOfLine(text, end, to) + 1);
  if (!document.quoted) {
    out.push(rewrite(text, holes, from, end, 'document'), text.slice(end, after));
    return after;
  }
  // A quoted document expands nothing, so it becomes an unquoted one with its own text escaped.
  let delimiter = 'FANFOLD_END';
  while (text.includes(delimiter)) delimiter += '_';
  out[document.slot] = delimiter;
  for (let at = from; at < end; ) {
    const hole = holes.get(at);
    out.push(hole ? hole.variable : text.charAt(at).replace(/[\\$`]/, '\\$&'));
    at = hole ? hole.end : at + 1;
  }
  if (end < to) out.push(`${delimiter}\n`);
  return after;
}
