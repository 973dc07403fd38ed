import type { ReactNode } from 'react';
import { withoutCodes } from './ansi-text.tsx';
import type { Row } from './rows.ts';

const CHARACTER_PX = 7;
const LINE_PX = 18;

/** The end of a transcript that grows faster than anyone reads: plain text, which costs little to draw. */
export function RushingTail({
  rows,
  pane,
}: {
  rows: readonly Row[];
  pane: { width: number; height: number } | null;
}): ReactNode {
  const columns = Math.max(20, Math.floor((pane?.width ?? 0) / CHARACTER_PX));
  let room = Math.ceil((pane?.height ?? 0) / LINE_PX) + 1;
  const lines: string[] = [];
  for (let index = rows.length - 1; index >= 0 && room > 0; index -= 1) {
    const end = textOf(rows[index] as Row).slice(-room * columns);
    for (const line of withoutCodes(end).trimEnd().split('\n').slice(-room).reverse()) {
      lines.unshift(line);
      room -= Math.max(1, Math.floor(line.length / columns));
    }
  }
  return (
    // On an opaque layer of its own, a change draws only the text again, and not the rounded pane around it.
    <div className="absolute inset-x-3 top-0.5 bottom-2 bg-panel will-change-transform contain-strict">
      <pre className="wrap-anywhere absolute inset-x-0 bottom-0 whitespace-pre-wrap font-mono text-sm">
        {lines.join('\n')}
      </pre>
    </div>
  );
}

function textOf(row: Row): string {
  if (row.kind === 'attempt') return `Attempt ${row.number}`;
  return row.kind === 'tool' ? `${row.action === 'run' ? '$' : row.name} ${row.title}` : row.text;
}
