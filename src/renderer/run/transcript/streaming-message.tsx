import type { ReactNode } from 'react';
import { Markdown } from '../../ui/markdown.tsx';

const BLOCKS_SHOWN = 60;
const LONGEST_PARSED = 2000;

/** A message that is still arriving. Each block is parsed by itself, so that only the last is parsed again. */
export function StreamingMessage({ text }: { text: string }): ReactNode {
  const blocks = blocksOf(text);
  const first = Math.max(0, blocks.length - BLOCKS_SHOWN);
  return (
    <div className="flex flex-col gap-2">
      {first > 0 && <p className="text-muted">…</p>}
      {blocks.slice(first).map((block, index) =>
        block.length > LONGEST_PARSED && first + index === blocks.length - 1 ? (
          <p key={first + index} className="wrap-anywhere whitespace-pre-wrap">
            {block}
          </p>
        ) : (
          <Markdown key={first + index} text={block} />
        ),
      )}
    </div>
  );
}

/** Splits at blank lines, except in a code fence and before an indented line. */
function blocksOf(text: string): string[] {
  const blocks: string[] = [];
  let isFenced = false;
  for (const part of text.split(/\n\n(?=\S)/)) {
    blocks.push(isFenced ? `${blocks.pop()}\n\n${part}` : part);
    if ((part.match(/^ *(```|~~~)/gm)?.length ?? 0) % 2 === 1) isFenced = !isFenced;
  }
  return blocks;
}
