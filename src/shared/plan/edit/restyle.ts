// Changes a text in the style that it was written in: its quotes, its `|` or `>`, and its line breaks.
import type { Scalar } from 'yaml';
import { readSource } from '../../yaml/source.ts';
import { fitsBlock, needsQuotes, type Style } from './render.ts';
import { lineEnd, type Splice, trimBack } from './spans.ts';

interface Surroundings {
  text: string;
  eol: string;
  style: Style;
  /** The indentation of its key, or undefined between brackets. */
  margin: string | undefined;
}

/** `gaps[n]` is the white space before `words[n]`, and the last is what follows them all. */
interface Words {
  words: string[];
  gaps: string[];
}

interface Spelling {
  word(word: string): string;
  /** `was` is the gap that stood there, as it was written. */
  gap(gap: string, was?: string): string;
}

const WORD = /([^ \t\r\n]+)/g;
const WORD_WITH_ESCAPES = /\\[ntr \t\r\n]|((?:\\[^ntr \t\r\n]|[^ \t\r\n\\])+)/g;
const BLANK_LINES = /(?:\r?\n[ \t]*(?=\r?\n))*/y;

/** Undefined if that style cannot hold `wanted`. */
export function restyle(node: Scalar.Parsed, wanted: string, around: Surroundings): Splice | undefined {
  if (typeof node.value !== 'string') return undefined;
  if (node.type?.startsWith('BLOCK')) return inBlock(node, node.value, wanted, around);
  const { text, style, margin } = around;
  const [start, end] = node.range;
  const written = text.slice(start, end);
  const isOneLine = !written.includes('\n');
  if (isOneLine && !style.json) {
    if (margin !== undefined && style.blocks && fitsBlock(wanted) && !fitsBlock(node.value)) return undefined;
    // Half-typed text often needs quotes for a moment. Those were not the author's choice, so they go again.
    const inFlow = margin === undefined;
    if (node.type === 'QUOTE_DOUBLE' && needsQuotes(node.value, inFlow) && !needsQuotes(wanted, inFlow))
      return undefined;
  }
  const quote = node.type === 'PLAIN' ? '' : written.charAt(0);
  const body = split(written.slice(quote.length, written.length - quote.length), quote === '"');
  const value = split(node.value);
  const newLine = /\r?\n[ \t]*(?=\S)/.exec(written)?.[0];
  for (const mark of new Set([quote, isOneLine ? quote : '"'])) {
    const words = mark === quote ? body.words : value.words.map(escaped);
    const changed = respell({ ...body, words }, value, split(wanted), flowSpelling(mark, around.eol, newLine));
    if (changed && reads(mark + changed + mark, wanted, around)) return { start, end, text: mark + changed + mark };
  }
  return undefined;
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

function flowSpelling(quote: string, eol: string, newLine: string | undefined): Spelling {
  if (quote === '"') return { word: escaped, gap: escaped };
  return {
    word: (word) => (quote === "'" ? word.replaceAll("'", "''") : word),
    gap: (gap) => gap.replace(/\n+/g, (breaks) => (newLine ? eol.repeat(breaks.length) + newLine : ' ')),
  };
}

function inBlock(node: Scalar.Parsed, old: string, wanted: string, around: Surroundings): Splice | undefined {
  const { text, eol } = around;
  const [start] = node.range;
  const [bodyStart, bodyEnd] = [lineEnd(text, start), lineEnd(text, trimBack(text, node.range[1]))];
  const [body, value, next] = [split(text.slice(bodyStart, bodyEnd)), split(old), split(wanted)];
  if (value.words.length === 0 || next.words.length === 0) return undefined;
  const indentOf = (gaps: string[]): number => (gaps[0] ?? '').replace(/^[\s\S]*\n/, '').length;
  const newLine = eol + ' '.repeat(Math.max(0, indentOf(body.gaps) - indentOf(value.gaps)));
  const isFolded = node.type === 'BLOCK_FOLDED';
  const spelling: Spelling = {
    word: (word) => word,
    gap(gap, was) {
      if (isFolded && was?.includes('\n') && /^ +$/.test(gap)) return gap.slice(1) + newLine;
      // Folding takes away one line break, except before a line that is indented further.
      const lost = isFolded && gap.endsWith('\n') ? 0 : 1;
      return gap.replace(/\n+/g, (breaks) => eol.repeat(breaks.length - lost) + newLine);
    },
  };
  // The header says how the text ends, and the first line break is not part of the text.
  const [before, after] = [value.gaps.splice(-1, 1, '').join(''), next.gaps.splice(-1, 1, '').join('')];
  const [lead, newLead] = [value.gaps.splice(0, 1, '').join(''), next.gaps.splice(0, 1, '').join('')];
  const [writtenLead, writtenTail] = [body.gaps.splice(0, 1, '').join(''), body.gaps.splice(-1, 1, '').join('')];
  const lines = respell(body, value, next, spelling);
  if (lines === undefined) return undefined;

  BLANK_LINES.lastIndex = bodyEnd;
  const blanks = BLANK_LINES.exec(text)?.[0] ?? '';
  let header = text.slice(start, bodyStart);
  let tail = writtenTail + blanks;
  if (after !== before) {
    const spaces = after.replace(/\n+$/, '');
    const breaks = after.length - spaces.length;
    const wereText = /^\S*\+/.test(header);
    tail = spaces + (breaks > 1 ? eol.repeat(breaks - 1) : wereText ? '' : blanks);
    header = header.replace(/^\S+/, (marks) => marks.replace(/[+-]/, '') + (['-', ''][breaks] ?? '+'));
  }
  const first = newLead === lead ? writtenLead : newLead.replace(/^\n*/, (all) => eol.repeat(all.length) + newLine);
  const changed = header + first + lines + tail;
  return reads(changed, wanted, around) ? { start, end: bodyEnd + blanks.length, text: changed } : undefined;
}

function split(text: string, hasEscapes = false): Words {
  const [words, gaps]: [string[], string[]] = [[], []];
  let done = 0;
  for (const { 1: word, index } of text.matchAll(hasEscapes ? WORD_WITH_ESCAPES : WORD)) {
    if (word === undefined) continue;
    gaps.push(text.slice(done, index));
    words.push(word);
    done = index + word.length;
  }
  return { words, gaps: [...gaps, text.slice(done)] };
}

/** `wanted`, with each word and gap that it shares with `value` spelled as in `written`. */
function respell(written: Words, value: Words, wanted: Words, spelling: Spelling): string | undefined {
  const [had, has] = [value.words.length, wanted.words.length];
  if (written.words.length !== had) return undefined;
  const most = Math.min(had, has);
  let head = 0;
  while (head < most && (had === has || value.words[head] === wanted.words[head])) head++;
  let tail = 0;
  while (head + tail < most && value.words.at(-1 - tail) === wanted.words.at(-1 - tail)) tail++;
  const fromEnd = (index: number): number => (index >= has - tail ? index - has + had : -1);

  const parts = wanted.gaps.map((gap, index) => {
    const gapAt = index <= head && index < had - tail && index < has - tail ? index : fromEnd(index);
    const wordAt = index < head ? index : fromEnd(index);
    const word = wanted.words[index] ?? '';
    return [
      value.gaps[gapAt] === gap ? written.gaps[gapAt] : spelling.gap(gap, written.gaps[gapAt]),
      value.words[wordAt] === word ? written.words[wordAt] : spelling.word(word),
    ].join('');
  });
  return parts.join('');
}

function reads(written: string, wanted: string, { margin, eol }: Surroundings): boolean {
  // The parser lets these through, but no editor shows them.
  if (/[^\P{Cc}\r\n\t]|\p{Cs}|\uFEFF|\r(?!\n)/u.test(written)) return false;
  const { root } = readSource(margin === undefined ? `[ ${written} ]` : `${margin}k: ${written}${eol}`);
  const read = margin === undefined ? root?.items : [...(root?.entries?.values() ?? [])];
  return read?.length === 1 && read[0]?.value === wanted;
}
