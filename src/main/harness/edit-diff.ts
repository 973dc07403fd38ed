function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

/** One edit as diff lines. The lines that both texts start and end with are context, up to `context` on each side. */
export function editDiff(oldText: string, newText: string, context = Number.POSITIVE_INFINITY): string {
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  const most = Math.min(before.length, after.length);
  let head = 0;
  while (head < most && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const end = after.length - tail;
  return [
    ...before.slice(Math.max(0, head - context), head).map((line) => ` ${line}`),
    ...before.slice(head, before.length - tail).map((line) => `-${line}`),
    ...after.slice(head, end).map((line) => `+${line}`),
    ...after.slice(end, end + context).map((line) => ` ${line}`),
  ].join('\n');
}
