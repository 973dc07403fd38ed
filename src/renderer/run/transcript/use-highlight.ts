import { type RefObject, useEffect } from 'react';
import { escapeRegExp } from '../../../shared/plan/repository-path.ts';

const MOST_MARKED = 500;

// One for the page, which every pane adds its ranges to. `theme.css` colours it.
const found = new Highlight();
CSS.highlights.set('found', found);

/** Where `text` stands within an element, in any case. */
export function rangesOf(text: string, element: Element): Range[] {
  const pattern = new RegExp(escapeRegExp(text), 'giu');
  const ranges: Range[] = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const match of node.textContent?.matchAll(pattern) ?? []) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      if (ranges.push(range) === MOST_MARKED) return ranges;
    }
  }
  return ranges;
}

/** Marks `text` in whatever the element shows after each render, without touching its markup. */
export function useHighlight(text: string | undefined, element: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const ranges = text && element.current ? rangesOf(text, element.current) : [];
    for (const range of ranges) found.add(range);
    return () => {
      for (const range of ranges) found.delete(range);
    };
  });
}
