import { i18n, preloadHighlighter } from '@pierre/diffs';
import type { CodeViewReactOptions } from '@pierre/diffs/react';
import { getOrCreateWorkerPoolSingleton, type WorkerPoolManager } from '@pierre/diffs/worker';
import HighlightWorker from '@pierre/diffs/worker/worker-portable.js?worker';
import type { Between } from './diff-items.ts';
import { FILE_HEADER_HEIGHT } from './file-header.tsx';

i18n.set({ messages: { unknownUnmodifiedLines: 'Rest of the file' } });

// The library's own themes have too little contrast.
const theme = { light: 'github-light-high-contrast', dark: 'github-dark-high-contrast' } as const;
// Shiki's other engine is WebAssembly, which the content security policy forbids.
const HIGHLIGHTER = { theme, preferredHighlighter: 'shiki-js' } as const;
// On two cores a second worker would only slow git and the page while it starts.
const POOL = { workerFactory: () => new HighlightWorker(), poolSize: navigator.hardwareConcurrency > 2 ? 2 : 1 };

const BUTTON_NAMES = { 'data-expand-button': 'Show more lines', 'data-utility-button': 'Comment on this line' };
const watched = new WeakSet<ShadowRoot>();

/** The viewer's own buttons are icons with no name, and it adds some of them between two renders. */
function nameButtons({ shadowRoot: root }: HTMLElement): void {
  if (!root || watched.has(root)) return;
  const name = (): void => {
    for (const [attribute, label] of Object.entries(BUTTON_NAMES)) {
      for (const button of root.querySelectorAll(`[${attribute}]:has(svg)`)) button.ariaLabel = label;
    }
  };
  watched.add(root);
  new MutationObserver(name).observe(root, { childList: true, subtree: true });
  name();
}

export const VIEWER_OPTIONS: CodeViewReactOptions<Between, undefined> = {
  ...HIGHLIGHTER,
  overflow: 'wrap',
  diffIndicators: 'classic',
  hunkSeparators: 'line-info-basic',
  stickyHeaders: true,
  onPostRender: nameButtons,
  enableLineSelection: true,
  // Colouring a longer file would keep a worker from every other file for too long.
  tokenizeMaxLength: 5000,
  expansionLineCount: 20,
  layout: { paddingTop: 1, paddingBottom: 12, gap: 12 },
  itemMetrics: { diffHeaderHeight: FILE_HEADER_HEIGHT },
  // The rows are in a shadow root, which the page's style sheet does not reach.
  unsafeCSS: `:host {
    --diffs-bg: var(--color-panel);
    --diffs-font-family: var(--font-mono);
    --diffs-header-font-family: var(--font-sans);
    --diffs-font-size: 12px;
    --diffs-addition-color-override: var(--color-good);
    --diffs-deletion-color-override: var(--color-bad);
    --diffs-modified-color-override: var(--color-link);
    --diffs-bg-selection-override: color-mix(in srgb, var(--color-accent) 45%, var(--color-panel));
    --diffs-bg-selection-number-override: color-mix(in srgb, var(--color-accent) 30%, var(--color-panel));
    --diffs-bg-context-override: var(--color-card);
    --diffs-fg-number-override: var(--color-muted);
    --diffs-bg-separator-override: var(--color-hover);
    background: var(--color-panel);
    border-radius: 10px;
    overflow: clip;
    box-shadow: 0 0 0 1px var(--color-line);
  }
  [data-code] { overflow: clip; scrollbar-gutter: auto; padding-bottom: 8px; }
  /* Images hang on an empty file, whose one line is not to be seen. */
  [data-file] :is([data-line], [data-column-number]) { height: 0; min-height: 0; visibility: hidden; }
  [data-file] [data-code] { grid-template-columns: 0 1fr; }
  [data-file] [data-gutter] { visibility: hidden; }
  /* The light theme's comments are too pale on a changed line. */
  [style*='--diffs-token-light:#66707B'] { --diffs-token-light: #4b535d !important; }
  /* The dark theme's keywords are too dim on a changed word. */
  [style*='--diffs-token-dark:#FF9492'] { --diffs-token-dark: #ffb1af !important; }`,
};

/** The workers that colour the code. They start with the first diff, and stay for the next. */
export function highlightWorkers(): WorkerPoolManager {
  return getOrCreateWorkerPoolSingleton({ poolOptions: POOL, highlighterOptions: HIGHLIGHTER });
}

// The viewer draws nothing until it has its themes. If this fails, it tries again and reports it.
preloadHighlighter({ ...HIGHLIGHTER, themes: Object.values(theme), langs: ['text'] }).catch(() => {});
