import { defaultRangeExtractor, type Range, useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { memo, type ReactNode, useCallback, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { Button, TextButton } from '../../ui/button.tsx';
import { Loading } from '../../ui/empty-state.tsx';
import { ShowsWhole } from '../../ui/folded.tsx';
import { ProblemNotice } from '../../ui/notice.tsx';
import { TranscriptReader, type TranscriptSource } from './reader.ts';
import { RowView } from './row-view.tsx';
import type { Row } from './rows.ts';
import type { Found } from './search-bar.tsx';
import { rangesOf, useHighlight } from './use-highlight.ts';
import { usePolling } from './use-polling.ts';

const NEAR_END_PX = 24;
const EARLIER_BUTTON_PX = 34;
const SETTLED_MS = 1000;
const UPWARD_KEYS = ['ArrowUp', 'PageUp', 'Home'];
const NO_ROWS: readonly Row[] = [];

interface TranscriptProps extends TranscriptSource {
  /** Opens at the start of this attempt instead of at the end. */
  attempt?: number;
  /** The match to show. */
  found?: Found;
  isLive: boolean;
  isCommand: boolean;
}

export const Transcript = memo(function Transcript(props: TranscriptProps): ReactNode {
  const { runId, leafId, raw, attempt, found, isLive, isCommand } = props;
  const [reader] = useState(() => new TranscriptReader({ runId, leafId, raw }));
  const { rows = NO_ROWS, hasEarlier, problem } = useStore(reader.store);
  const isRead = rows !== NO_ROWS;
  // Kept here, because a row that scrolls out of sight is unmounted.
  const [unfolded, setUnfolded] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [isFollowing, setIsFollowing] = useState(true);
  const [match, setMatch] = useState<{ key?: string; text: string }>();
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);

  const setFollowing = useCallback(
    (following: boolean) => {
      reader.isFollowing = following;
      setIsFollowing(following);
    },
    [reader],
  );

  useEffect(() => {
    if (attempt === undefined) return;
    setFollowing(false);
    void reader.readAttempt(attempt);
  }, [reader, attempt, setFollowing]);

  useEffect(() => {
    if (!found) return setMatch(undefined);
    let isWanted = true;
    setFollowing(false);
    void reader.readAround(found).then((key) => isWanted && setMatch({ key, text: found.text }));
    return () => {
      isWanted = false;
    };
  }, [reader, found, setFollowing]);

  usePolling(reader, isLive, scroller);
  useHighlight(match?.text, scroller);

  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => {
      const row = rows[index];
      return row?.kind === 'output' ? 18 * row.lines : 42;
    },
    // A pane that follows is about to scroll to the end, so the rows where it stands now would be drawn in vain.
    rangeExtractor: (range) => defaultRangeExtractor(reader.isFollowing ? movedToEnd(range) : range),
    // Holds the reader's place when earlier pages arrive.
    anchorTo: 'end',
    paddingStart: hasEarlier ? EARLIER_BUTTON_PX : 8,
    paddingEnd: 8,
    overscan: 2,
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

  const reveal = useEffectEvent(async (key: string | undefined, text: string) => {
    const index = rows.findIndex((row) => row.key === key);
    if (index < 0) return;
    list.scrollToOffset(list.getOffsetForIndex(index, 'center')?.[0] ?? 0);
    await afterPaint();
    // A row can be taller than the pane.
    const [element, row] = [scroller.current, scroller.current?.querySelector('[aria-current=true]')];
    if (!element || !row) return;
    const { top } = (rangesOf(text, row)[0] ?? row).getBoundingClientRect();
    list.scrollToOffset(element.scrollTop + top - element.getBoundingClientRect().top - element.clientHeight / 2);
  });
  useEffect(() => {
    if (match) void reveal(match.key, match.text);
  }, [match]);

  function onScroll(element: HTMLElement): void {
    const movedBy = element.scrollTop - lastTop.current;
    lastTop.current = element.scrollTop;
    if (reader.isFollowing) {
      // While rows come and go the list moves by itself, so then only the wheel, a key or the pointer counts.
      const isSettled = !isLive || Date.now() - reader.changedAt > SETTLED_MS;
      if (movedBy < 0 && !isAtEnd(element) && isSettled) setFollowing(false);
    } else if (movedBy > 0 && isAtEnd(element)) {
      if (reader.hasLater) void reader.readLater();
      else if (!found) showLatest();
    }
  }

  function leaveEnd(): void {
    if (scroller.current?.scrollTop) setFollowing(false);
  }

  function showLatest(): void {
    setFollowing(true);
    void reader.readOn();
  }

  const unfold = useCallback(
    (key: string, isOpen: boolean) => {
      // What was just opened must not scroll out of sight, so a pane that it overfills stops following.
      if (isOpen && reader.isFollowing) {
        reader.isFollowing = false;
        void afterPaint().then(() => setFollowing(isAtEnd(scroller.current)));
      }
      setUnfolded((before) => new Map(before).set(key, isOpen));
    },
    [reader, setFollowing],
  );

  return (
    <div className="relative min-h-0 grow">
      <div
        ref={scroller}
        role="log"
        aria-label="Transcript"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
        tabIndex={0}
        className="absolute inset-0 overflow-y-auto px-3 contain-strict -outline-offset-2 [overflow-anchor:none]"
        onScroll={(event) => onScroll(event.currentTarget)}
        onWheel={({ deltaY }) => deltaY < 0 && leaveEnd()}
        onKeyDown={({ key }) => UPWARD_KEYS.includes(key) && leaveEnd()}
        onTouchMove={leaveEnd}
        // On the scroll bar.
        onPointerDown={({ target, nativeEvent }) =>
          target === scroller.current && nativeEvent.offsetX >= scroller.current.clientWidth && leaveEnd()
        }
      >
        {rows.length === 0 && !problem && (isLive || !isRead) && (
          <Loading>{isLive ? 'Waiting for output' : 'Reading'}</Loading>
        )}
        {rows.length === 0 && isRead && !isLive && <p className="py-3 text-muted">It printed nothing.</p>}
        <div className="relative" style={{ height: rows.length > 0 ? list.getTotalSize() : 0 }}>
          {hasEarlier && (
            <TextButton className="absolute inset-x-0 top-2 text-sm" onClick={() => reader.readEarlier()}>
              Show earlier
            </TextButton>
          )}
          {list.getVirtualItems().map(({ index, key, start }) => {
            const row = rows[index];
            if (!row) return null;
            // Nothing is folded in the row that holds the match on show.
            const isFound = row.key === match?.key;
            return (
              <div
                key={key}
                ref={list.measureElement}
                data-index={index}
                aria-current={isFound || undefined}
                className="absolute inset-x-0 aria-current:shadow-[-6px_0_0_-3px_var(--color-warn)]"
                style={{ top: start }}
              >
                <ShowsWhole value={isFound}>
                  <RowView
                    row={row}
                    isLive={isLive}
                    isCommand={isCommand}
                    isOpen={isFound || unfolded.get(row.key)}
                    onOpen={unfold}
                  />
                </ShowsWhole>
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

function movedToEnd(range: Range): Range {
  const endIndex = range.count - 1;
  return { ...range, startIndex: range.startIndex + endIndex - range.endIndex, endIndex };
}

function afterPaint(): Promise<void> {
  return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done())));
}

function isAtEnd(element: HTMLElement | null): boolean {
  return !element || element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END_PX;
}
