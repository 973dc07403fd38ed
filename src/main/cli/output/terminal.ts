// Results go to stdout and progress to stderr. Text from agents, plans and file names goes through `style`.
import { stripVTControlCharacters, styleText } from 'node:util';
import type { Problem } from '../../../shared/problem.ts';
import { harmless } from '../../reading/harmless-text.ts';

export type Tone = 'plain' | 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'blue' | 'cyan';
export type Paint = (tone: Tone, text: string) => string;

export { harmless };

/** Makes text harmless and, on a terminal, colours it. */
export function style(stream: NodeJS.WriteStream): Paint {
  const coloured = stream.isTTY && stream.hasColors();
  return (tone, text) =>
    coloured && tone !== 'plain' ? styleText(tone, harmless(text), { validateStream: false }) : harmless(text);
}

export function print(...lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function note(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function printJson(value: unknown, indent = 2): void {
  // JSON escapes the 7-bit control codes but not the 8-bit ones, which terminals also obey.
  const toEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print(JSON.stringify(value, null, indent).replace(/[\u007f-\u009f]/g, toEscape));
}

/** Latin letters, and the punctuation and marks that Fanfold prints itself. */
const NARROW = /^[ -~À-ſ·…–→●○■✓✗]*$/;

function stringWidth(cell: string): number {
  const text = stripVTControlCharacters(cell);
  if (NARROW.test(text)) return text.length;
  // The bundler turns this into a first use of its own copy, which takes longer to set up than most commands run.
  return (require('string-width') as typeof import('string-width')).default(cell);
}

/** Rows in aligned columns. Cells may be coloured. */
export function table(rows: string[][], indent = ''): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  }
  const pad = (cell: string, column: number): string =>
    widths[column] ? `${cell}${' '.repeat((widths[column] ?? 0) - stringWidth(cell))}  ` : '';
  return rows.map((row) => `${indent}${row.map(pad).join('')}`.trimEnd());
}

export function warn(message: string): void {
  const paint = style(process.stderr);
  note(`${paint('yellow', 'warning:')} ${paint('plain', message)}`);
}

/** One line each, even for a file with a newline in its name. */
export function indented(items: string[]): string[] {
  return items.map((item) => `  ${item.replaceAll('\n', '\\n')}`);
}

export function noteProblem({ message, next }: Problem): void {
  const paint = style(process.stderr);
  note(`${paint('red', 'fanfold:')} ${paint('plain', message)}`);
  if (next) note(paint('plain', next));
}
