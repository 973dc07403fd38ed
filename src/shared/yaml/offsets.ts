export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1;
}

/** The one stretch of `before` that, replaced with `insert`, gives `after`. */
export function difference(before: string, after: string): { start: number; end: number; insert: string } {
  const most = Math.min(before.length, after.length);
  let start = 0;
  while (start < most && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  let kept = 0;
  while (
    kept < most - start &&
    before.charCodeAt(before.length - kept - 1) === after.charCodeAt(after.length - kept - 1)
  )
    kept++;
  return { start, end: before.length - kept, insert: after.slice(start, after.length - kept) };
}

/** As a text editor holds it. */
export function withPlainBreaks(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** Carries what was typed in a text editor back to `text`, whose other lines keep their endings. */
export function retype(text: string, typed: string): string {
  if (!text.includes('\r')) return typed;
  const { start, end, insert } = difference(withPlainBreaks(text), typed);
  const offsetOf = (plain: number): number => {
    let at = 0;
    for (let left = plain; left > 0; left--) at += text.startsWith('\r\n', at) ? 2 : 1;
    return at;
  };
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  return text.slice(0, offsetOf(start)) + insert.replaceAll('\n', eol) + text.slice(offsetOf(end));
}
