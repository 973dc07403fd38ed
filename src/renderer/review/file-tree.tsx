import { useVirtualizer } from '@tanstack/react-virtual';
import { Check, ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useMemo, useRef, useState } from 'react';
import type { FileDiff } from '../../shared/window/review.ts';
import { classes } from '../ui/classes.ts';
import { Input } from '../ui/inputs.tsx';
import { LineCounts } from '../ui/line-counts.tsx';
import { TONE_TEXT, type Tone } from '../ui/tone.ts';
import { useKeys } from './keys.tsx';
import { useNotes } from './notes.ts';
import { Tick } from './tick.tsx';
import { includeFiles, inclusionOf, useTicks } from './ticks.ts';
import { type TreeRow, treeRows } from './tree-rows.ts';

const ROW_HEIGHT = 26;
const TONES: Partial<Record<FileDiff['status'], Tone>> = { added: 'good', deleted: 'bad', renamed: 'active' };

interface FileTreeProps {
  /** Those that pass the filter. */
  files: FileDiff[];
  filter: string;
  canChoose: boolean;
  onFilter: (filter: string) => void;
  onShow: (path: string) => void;
}

export function FileTree({ files, filter, canChoose, onFilter, onShow }: FileTreeProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => treeRows(files, closed), [files, closed]);
  const viewedCount = useNotes(({ viewed }) => files.filter(({ id }) => viewed[id]).length);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  useKeys({ '/': () => field.current?.select() });

  function open({ path }: TreeRow): void {
    const next = new Set(closed);
    if (!next.delete(path)) next.add(path);
    if (path.endsWith('/')) setClosed(next);
    else onShow(path);
  }

  return (
    <section aria-label="Files" className="flex min-h-48 grow basis-0 flex-col gap-2">
      <div className="flex justify-between px-0.5 text-muted text-xs">
        <h2 className="font-semibold uppercase tracking-wider">Files</h2>
        <span className="tabular-nums">
          {viewedCount} of {files.length.toLocaleString('en-US')} viewed
        </span>
      </div>
      <Input
        ref={field}
        type="search"
        aria-label="Filter the files"
        placeholder="Filter"
        className="shrink-0"
        value={filter}
        onChange={(event) => onFilter(event.target.value)}
        onKeyDown={({ key, currentTarget }) => key === 'Enter' && currentTarget.blur()}
      />
      <div ref={scroller} className="-mx-1 min-h-0 grow basis-0 overflow-y-auto">
        <ul className="relative text-sm" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rows[index];
            return (
              row && (
                <li
                  key={row.path}
                  className="absolute inset-x-0 flex items-center gap-1.5 rounded-md pr-1.5 hover:bg-hover"
                  style={{ top: start, height: ROW_HEIGHT, paddingLeft: 6 + Math.min(row.depth, 4) * 12 }}
                >
                  <Entry row={row} isClosed={closed.has(row.path)} canChoose={canChoose} onOpen={() => open(row)} />
                </li>
              )
            );
          })}
        </ul>
      </div>
    </section>
  );
}

function Entry(props: { row: TreeRow; isClosed: boolean; canChoose: boolean; onOpen: () => void }): ReactNode {
  const { row, isClosed, canChoose, onOpen } = props;
  const file = row.path.endsWith('/') ? undefined : row.files[0];
  const inclusion = useTicks(({ ticks }) => inclusionOf(row.files, ticks));
  const isViewed = useNotes(({ viewed }) => file && viewed[file.id]);
  const label = file ? `${file.path}, ${file.status}` : row.path;
  const Chevron = isClosed ? ChevronRight : ChevronDown;
  return (
    <>
      {canChoose && (
        <Tick label={`Include ${row.path}`} value={inclusion} onChange={(on) => includeFiles(row.files, on)} />
      )}
      <button
        type="button"
        title={label}
        aria-label={label}
        aria-expanded={file ? undefined : !isClosed}
        className="flex h-full min-w-0 grow items-center gap-1.5 rounded-md -outline-offset-2"
        onClick={onOpen}
      >
        {!file && <Chevron className="-mr-1 text-muted" />}
        <span className={classes('mr-auto truncate', (!file || isViewed) && 'text-muted')}>{row.name}</span>
        {!file && <span className="text-muted tabular-nums">{row.files.length}</span>}
        {file &&
          (isViewed ? (
            <Check className="text-muted" />
          ) : (
            <LineCounts added={file.additions} removed={file.deletions} />
          ))}
        {file && (
          <span className={classes('w-2.5 shrink-0 uppercase', TONE_TEXT[TONES[file.status] ?? 'warn'])}>
            {file.status[0]}
          </span>
        )}
      </button>
    </>
  );
}
