// Agents are told to end with one line, `BLOCKED: <question>`. Models dress it up, and add options or a closing line.
const MARK =
  /^[\s>#*_`-]*(?:\p{Extended_Pictographic}\uFE0F?\s*)?[*_`]*BLOCKED[*_`]*(?:\s*:|\s+[—–-]\s|\s*$)(?:[*_`]+(?=\s|$))?\s*(.*)/u;
/** As in a status report. */
const NOT_BLOCKED = /^\W*(?:no|none|nothing|n\/a|0)\W*$/i;
const OPTION = /^(?:\s{2,}\S|\s*(?:[-*+•|]\s|[*_]*\(?(?:\d{1,2}|[a-z])[.):]|[*_]*option\b))|:[*_]*$/i;
const REQUEST =
  /\?|\b(?:let me know|tell me|please|reply|confirm|once|as soon as|until|wait(?:ing)? for|I(?:['’]ll| will| can| need))\b/i;
const MOVED_ON =
  /^\W*(?:update|edit|done|never ?mind)\b|\b(?:went ahead|figured (?:it|that|this) out|no longer blocked|unblocked now|I (?:have )?(?:assumed|resolved|solved|decided|went with|chose))\b/i;
const MOST_LINES = 40;
const MOST_PROSE_LINES = 4;

/** The question that an answer ends with, and the options that go with it. */
export function questionIn(answer: string): string | undefined {
  const lines = answer.trimEnd().split(/\r?\n/);
  const at = lines.findLastIndex((line) => line.includes('BLOCKED') && MARK.test(line));
  const after = lines.slice(at + 1).filter((line) => line.trim() !== '' && !/^\s*(```|---)/.test(line));
  if (at === -1 || after.length > MOST_LINES) return undefined;
  const isInCode = lines.slice(0, at).filter((line) => /^\s*```/.test(line)).length % 2 === 1;
  if (isInCode && after.length > 0) return undefined;

  const first = MARK.exec(lines[at] ?? '')?.[1]?.trim() ?? '';
  // The emphasis may close only at the end of the line.
  const isWrapped = /^[\s>#-]*[*_`]+BLOCKED:\s/.test(lines[at] ?? '');
  const [question, ...rest] = [isWrapped ? first.replace(/[*_`]+$/, '') : first, ...after].filter(Boolean);
  if (!question || NOT_BLOCKED.test(question)) return undefined;
  const prose = rest.filter((line) => !OPTION.test(line));
  const stillAsks = prose.length === 0 || prose.length < rest.length || REQUEST.test([question, ...prose].join('\n'));
  if (!stillAsks || prose.length > MOST_PROSE_LINES || prose.some((line) => MOVED_ON.test(line))) return undefined;
  return [question, ...rest].join('\n');
}
