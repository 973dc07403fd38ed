import { stripVTControlCharacters } from 'node:util';
import { abbreviate } from '../../shared/text.ts';

const LONGEST_LINE = 400;
const LONGEST_LOG = 12_000;
const [LINES_BEFORE, LINES_AFTER, LAST_LINES] = [3, 12, 30];
const TROUBLE =
  /\b(\w*errors?|fail(ed|ure|s|ing)?|\w*exception|traceback|panic(ked)?|fatal|assert\w*|not ok)\b|[✗✘×✖]/i;

/** A log that fits a prompt: the first lines that tell of trouble, with what is around them, and its end. */
export function cutLog(log: string): string {
  const all = log
    .replace(/^\uFEFF/, '')
    .split(/\r?\n/)
    // A progress bar leaves only what follows its last return.
    .map((line) => line.slice(line.lastIndexOf('\r') + 1).slice(0, 10 * LONGEST_LINE))
    .map((line) =>
      abbreviate(
        stripVTControlCharacters(line)
          .replace(/[^\P{Cc}\t]/gu, '')
          .replace(/^\d{4}-[\d-]+T[\d:.]+Z ?/, ''),
        LONGEST_LINE,
      ),
    )
    .filter((line) => line.trim() !== '');
  // After the last error, Actions log only their own clearing up.
  const end = all.findLastIndex((line) => line.startsWith('##[error]'));
  const lines = end === -1 ? all : all.slice(0, end + 1);
  const kept = new Set<number>();
  let size = 0;
  function keep(at: number, limit: number): void {
    const line = lines[at];
    if (line === undefined || kept.has(at) || size + line.length > limit) return;
    kept.add(at);
    size += line.length + 1;
  }
  if (lines.reduce((sum, { length }) => sum + length + 1, 0) <= LONGEST_LOG) return lines.join('\n');
  for (let back = 1; back <= LAST_LINES; back += 1) keep(lines.length - back, LONGEST_LOG / 3);
  for (const [at, line] of lines.entries()) {
    // A test that passed may have one of the words in its name.
    if (size > LONGEST_LOG - LONGEST_LINE || !TROUBLE.test(line) || /^\s*([✓✔]|ok\b|PASS\b)|\bPASSED\b/.test(line))
      continue;
    for (let near = at - LINES_BEFORE; near <= at + LINES_AFTER; near += 1) keep(near, LONGEST_LOG);
  }
  return [...kept]
    .sort((a, b) => a - b)
    .flatMap((at) => (at > 0 && !kept.has(at - 1) ? ['[…]', lines[at]] : lines[at]))
    .join('\n');
}
