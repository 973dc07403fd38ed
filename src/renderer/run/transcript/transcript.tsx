import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { memo, type ReactNode, useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { Button, TextButton } from '../../ui/button.tsx';
import { Loading } from '../../ui/empty-state.tsx';
import { ProblemNotice } from '../../ui/notice.tsx';
import { TranscriptReader } from './reader.ts';
import { RowView } from './row-view.tsx';
import { toRows } from './rows.ts';

const POLL_MS = 60;
const NEAR_END_PX = 24;
const EARLIER_BUTTON_PX = 34;

interface TranscriptProps {
  runId: string;
  leafId: string;
  isLive: boolean;
  isCommand: boolean;
}

export const Transcript = memo(function Transcript({ runId, leafId, isLive, isCommand }: TranscriptProps): ReactNode {
  const [reader] = useState(() => new TranscriptReader({ runId, leafId }));
  const pages = useStore(reader.store, (stretch) => stretch.pages);
  const problem = useStore(reader.store, (stretch) => stretch.problem);
  const rows = useMemo(() => toRows(pages ?? []), [pages]);
  const hasEarlier = Boolean(pages?.[0]?.start);
  // Kept here, because a row that scrolls out of sight is unmounted.
  const [unfolded, setUnfolded] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [isFollowing, setIsFollowing] = useState(true);
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);

  useEffect(() => {
    let timer: number | undefined;
    let isWanted = true;
    const poll = async (): Promise<void> => {
      await reader.readOn();
      if (isWanted && isLive) timer = window.setTimeout(poll, POLL_MS);
    };
    void poll();
    return () => {
      isWanted = false;
      window.clearTimeout(timer);
    };
  }, [reader, isLive]);

  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => {
      const row = rows[index];
      return row?.kind === 'output' ? 18 * Math.max(1, row.lines) : 42;
    },
    // Holds the reader's place when earlier pages arrive.
    anchorTo: 'end',
    paddingStart: hasEarlier ? EARLIER_BUTTON_PX : 8,
    paddingEnd: 8,
    overscan: 4,
    useFlushSync: false,
  });

  const keepAtEnd = useCallback(() => {
    const element = scroller.current;
    if (!element || !reader.isFollowing) return;
    element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
  }, [reader]);
  useLayoutEffect(keepAtEnd);
  useEffect(() => {
    const observer = new ResizeObserver(keepAtEnd);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [keepAtEnd]);

  function setFollowing(following: boolean): void {
    reader.isFollowing = following;
    setIsFollowing(following);
  }

  function onScroll(element: HTMLElement): void {
    if (isAtEnd(element) && !reader.isFollowing) {
      setFollowing(true);
      void reader.readOn();
    }
    // New rows also move the end away, so only a move upwards counts as the person leaving it.
    if (!isAtEnd(element) && element.scrollTop < lastTop.current) setFollowing(false);
    lastTop.current = element.scrollTop;
  }

  async function showLatest(): Promise<void> {
    setFollowing(true);
    await reader.readLatest();
    await reader.readOn();
  }

  function unfold(key: string, isOpen: boolean): void {
    // What was just opened must not scroll out of sight, so a pane that it overfills stops following.
    if (isOpen && reader.isFollowing) {
      reader.isFollowing = false;
      requestAnimationFrame(() => requestAnimationFrame(() => setFollowing(isAtEnd(scroller.current))));
    }
    setUnfolded(new Map(unfolded).set(key, isOpen));
  }

  return (
    <div className="relative min-h-0 grow">
      <div
        ref={scroller}
        role="log"
        aria-label="Transcript"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
        tabIndex={0}
        className="absolute inset-0 overflow-y-auto px-3 -outline-offset-2 [overflow-anchor:none]"
        onScroll={(event) => onScroll(event.currentTarget)}
      >
        {rows.length === 0 && !problem && (isLive || !pages) && (
          <Loading>{isLive ? 'Waiting for output' : 'Reading'}</Loading>
        )}
        {rows.length === 0 && pages && !isLive && <p className="py-3 text-muted">It printed nothing.</p>}
        <div className="relative" style={{ height: rows.length > 0 ? list.getTotalSize() : 0 }}>
          {hasEarlier && (
            <TextButton className="absolute inset-x-0 top-2 text-sm" onClick={() => reader.readEarlier()}>
              Show earlier
            </TextButton>
          )}
          {list.getVirtualItems().map(({ index, key, start }) => {
            const row = rows[index];
            if (!row) return null;
            return (
              <div
                key={key}
                ref={list.measureElement}
                data-index={index}
                className="absolute inset-x-0"
                style={{ top: start }}
              >
                <RowView
                  row={row}
                  isLive={isLive}
                  isCommand={isCommand}
                  isOpen={unfolded.get(row.key)}
                  onOpen={(isOpen) => unfold(row.key, isOpen)}
                />
              </div>
            );
          })}
        </div>
        {problem && <ProblemNotice title="Could not read the transcript" problem={problem} />}
      </div>
      {!isFollowing && (
        <Button size="small" icon={ArrowDown} className="absolute right-4 bottom-3 shadow-popup" onClick={showLatest}>
          Latest
        </Button>
      )}
    </div>
  );
});

function isAtEnd(element: HTMLElement | null): boolean {
  return !element || element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END_PX;
}
