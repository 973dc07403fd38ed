import { type CodeViewItem, processFile } from '@pierre/diffs';
import {
  CodeView,
  type CodeViewHandle,
  type CodeViewReactOptions,
  WorkerPoolContextProvider,
} from '@pierre/diffs/react';
import HighlightWorker from '@pierre/diffs/worker/worker-portable.js?worker';
import { type ReactNode, type Ref, useImperativeHandle, useMemo, useRef, useState } from 'react';
import type { FileDiff } from '../../shared/ipc.ts';
import { FILE_HEADER_HEIGHT, FileHeader } from './file-header.tsx';

export type DiffStyle = 'unified' | 'split';

export interface DiffListHandle {
  /** Scrolls to a file. */
  show(path: string): void;
}

// The library's own themes have too little contrast.
const theme = { light: 'github-light-high-contrast', dark: 'github-dark-high-contrast' } as const;
// Shiki's other engine is WebAssembly, which the content security policy forbids.
const HIGHLIGHTER = { theme, preferredHighlighter: 'shiki-js' } as const;
const POOL = { workerFactory: () => new HighlightWorker(), poolSize: 2 };

const OPTIONS: CodeViewReactOptions<undefined, undefined> = {
  ...HIGHLIGHTER,
  overflow: 'wrap',
  diffIndicators: 'classic',
  hunkSeparators: 'line-info-basic',
  stickyHeaders: true,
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
    --diffs-fg-number-override: var(--color-muted);
    --diffs-bg-separator-override: var(--color-hover);
    background: var(--color-panel);
    border-radius: 10px;
    overflow: clip;
    box-shadow: 0 0 0 1px var(--color-line);
  }
  [data-code] { overflow: clip; scrollbar-gutter: auto; padding-bottom: 8px; }
  /* The light theme's comments are too pale on a changed line. */
  [style*='--diffs-token-light:#66707B'] { --diffs-token-light: #4b535d !important; }`,
};

/** Keeps the workers that colour the code alive while the person moves between results. */
export function HighlightWorkers({ children }: { children: ReactNode }): ReactNode {
  return (
    <WorkerPoolContextProvider poolOptions={POOL} highlighterOptions={HIGHLIGHTER}>
      {children}
    </WorkerPoolContextProvider>
  );
}

interface DiffListProps {
  files: FileDiff[];
  diffStyle: DiffStyle;
  ref: Ref<DiffListHandle>;
}

export function DiffList({ files, diffStyle, ref }: DiffListProps): ReactNode {
  const view = useRef<CodeViewHandle<undefined, undefined>>(null);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const byPath = useMemo(() => new Map(files.map((file) => [file.path, file])), [files]);
  const parsed = useMemo(() => files.map(toItem), [files]);
  const items = useMemo(
    () => parsed.map((item) => (folded.has(item.id) ? { ...item, collapsed: true, version: 1 } : item)),
    [parsed, folded],
  );
  const options = useMemo(() => ({ ...OPTIONS, diffStyle }), [diffStyle]);
  useImperativeHandle(ref, () => ({ show: (id) => view.current?.scrollTo({ type: 'item', id, align: 'start' }) }), []);

  function toggle(path: string): void {
    const next = new Set(folded);
    if (!next.delete(path)) next.add(path);
    setFolded(next);
  }

  return (
    <CodeView
      ref={view}
      items={items}
      options={options}
      className="min-h-0 grow overflow-y-auto px-3 -outline-offset-2"
      renderCustomHeader={({ id, type }) => {
        const file = byPath.get(id);
        const onToggle = type === 'diff' ? () => toggle(id) : undefined;
        return file && <FileHeader file={file} isFolded={folded.has(id)} onToggle={onToggle} />;
      }}
    />
  );
}

/** A file with no lines to show is its header alone. */
function toItem({ path, patch }: FileDiff): CodeViewItem<undefined> {
  // Of a file that became a link, the second section is what it is now.
  const fileDiff = patch
    ? processFile(patch.slice(patch.lastIndexOf('\ndiff --git ') + 1), { isGitDiff: true })
    : undefined;
  if (fileDiff?.hunks.length) return { id: path, type: 'diff', fileDiff: { ...fileDiff, name: path }, version: 0 };
  return { id: path, type: 'file', file: { name: path, contents: '', lang: 'text' }, collapsed: true };
}
