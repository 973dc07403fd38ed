// Agents are told to end with one line, `BLOCKED: <question>`. Models dress it up, and add options or a closing line.
const DRESS = '[\\s>#*_`-]*(?:\\p{Extended_Pictographic}\\uFE0F?\\s*)?[*_`]*';
const THEN_QUESTION = '[*_`]*(?:\\s*:|\\s+[—–-]\\s|\\s*$)(?:[*_`]+(?=\\s|$))?\\s*(.*)';
const MARK = new RegExp(`^${DRESS}BLOCKED${THEN_QUESTION}`, 'u');
/** In another case, or after a sentence. That counts only with a question mark. */
const LOOSE_MARK = new RegExp(`(?:^${DRESS}|[.!] [*_]*)blocked(?=.*\\?)${THEN_QUESTION}`, 'iu');
/** As in a status report. */
const NOT_BLOCKED =
  /^\W*(?:(?:no|none|nothing|n\/a|0)\s*(?:$|[^\w\s])|no (?:blockers?|issues|items)\b|not blocked)[^?]*$/i;
const STATE_IN_LIST = /^\s*[-*] [*_`]*[A-Z_ ]{3,}[*_`]*:/;
const OPTION = /^(?:\s{2,}\S|\s*(?:[-*+•|]\s|\*\*|\(?(?:\d{1,2}|[a-z])[.):]|option\b))|:[*_]*$/i;
const REQUEST = /\?|\b(?:let me know|tell me|please|once you|when you)\b/i;
const MOVED_ON =
  /^\W*(?:(?:update|edit)\W*:|done\W*$|never ?mind)|\b(?:went ahead|figured (?:it|that|this) out|no longer blocked|I (?:have )?(?:assumed|resolved|solved|decided|went with|chose))\b/i;
const MOST_LINES = 40;
const MOST_PROSE_LINES = 4;

function markIn(line: string): RegExpExecArray | null {
  // A long line is no question, and would be slow to search.
  return line.length > 20_000 || !/blocked/i.test(line) ? null : (MARK.exec(line) ?? LOOSE_MARK.exec(line));
}

/** The question that an answer ends with, and the options that go with it. */
export function questionIn(answer: string): string | undefined {
  const lines = answer.trimEnd().split(/\r?\n/);
  const at = lines.findLastIndex(markIn);
  const marked = lines[at] ?? '';
  const after = lines.slice(at + 1).filter((line) => line.trim() !== '' && !/^\s*(```|---)/.test(line));
  if (at === -1 || after.length > MOST_LINES) return undefined;
  const isInCode = lines.slice(0, at).filter((line) => /^\s*```/.test(line)).length % 2 === 1;
  const isOneOfStates =
    !marked.includes('?') && [lines[at - 1], after[0]].some((line = '') => STATE_IN_LIST.test(line));
  if ((isInCode && after.length > 0) || isOneOfStates) return undefined;

  const first = markIn(marked)?.[1]?.trim() ?? '';
  // The emphasis may close only at the end of the line.
  const isWrapped = /[*_`]blocked:\s/i.test(marked);
  const [question, ...rest] = [isWrapped ? first.replace(/[*_`]+$/, '') : first, ...after].filter(Boolean);
  if (!question || NOT_BLOCKED.test(question)) return undefined;
  const prose = rest.filter((line) => !OPTION.test(line));
  const hasMovedOn = prose.some((line) => MOVED_ON.test(line) && !REQUEST.test(line));
  return hasMovedOn || prose.length > MOST_PROSE_LINES ? undefined : [question, ...rest].join('\n');
}
