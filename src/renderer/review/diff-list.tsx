import type { FileContents, FileDiffLoadedFiles, FileDiffMetadata, SelectedLineRange } from '@pierre/diffs';
import { CodeView, type CodeViewHandle, type CodeViewReactOptions, WorkerPoolContext } from '@pierre/diffs/react';
import {
  type ReactNode,
  type Ref,
  useCallback,
  useEffect,
  useImperativeHandle,
  useMemo,
  useRef,
  useState,
} from 'react';
import { flushSync } from 'react-dom';
import { FanfoldError } from '../../shared/problem.ts';
import type { PullComment } from '../../shared/run/model/pull.ts';
import type { FileDiff } from '../../shared/window/review.ts';
import { Remark } from '../pull/remark.tsx';
import { toastError } from '../ui/toast.tsx';
import { CommentCard, HunkBar } from './annotations.tsx';
import { describeRange } from './comment-text.ts';
import { type Cursor, headOf, nextFile, nextHunk, nextLine } from './cursor.ts';
import { type Between, DiffItems } from './diff-items.ts';
import { FileHeader, whyFolded } from './file-header.tsx';
import { ImagePair, isImage, type ReadSide } from './image-pair.tsx';
import { useKeys } from './keys.tsx';
import { type Row, rowsOf } from './lines.ts';
import { beginComment, setViewed, useNotes } from './notes.ts';
import { includeFiles, inclusionOf, toggleHunk, useTicks } from './ticks.ts';
import { highlightWorkers, VIEWER_OPTIONS } from './viewer-options.ts';

export type DiffStyle = 'unified' | 'split';

export interface DiffListHandle {
  /** Scrolls to a file. */
  show(path: string): void;
}

/** Give it a new `key` for another diff. `files` may change only by being filtered or completed. */
interface DiffListProps {
  files: FileDiff[];
  diffStyle: DiffStyle;
  canChoose: boolean;
  protectedFiles: string[];
  /** The task whose agent would get a comment on a file. */
  authorOf: (path: string) => string | undefined;
  /** The comments of the run's pull request. */
  remarks?: PullComment[];
  readSide: ReadSide;
  ref?: Ref<DiffListHandle>;
}

const ROOM_FOR_A_COMMENT = 160;
/** Enough to fill a tall window even if all are folded. */
const FILES_AT_FIRST = 40;
const FILES_AT_A_TIME = 200;

export function DiffList({
  files,
  diffStyle,
  canChoose,
  protectedFiles,
  authorOf,
  remarks,
  readSide,
  ref,
}: DiffListProps): ReactNode {
  const view = useRef<CodeViewHandle<Between, undefined>>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const [made] = useState(() => new DiffItems(canChoose));
  const [cursor, setCursor] = useState<Cursor>();
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  const viewed = useNotes((notes) => notes.viewed);
  const comments = useNotes((notes) => notes.comments);
  const byPath = useMemo(() => new Map(files.map((file) => [file.path, file])), [files]);

  const isFolded = useCallback(
    (file: FileDiff) => folds.get(file.path) ?? Boolean(viewed[file.id] || whyFolded(file)),
    [folds, viewed],
  );
  // A large diff is parsed a part at a time, so that its first files show at once and the window stays alive.
  const [limit, setLimit] = useState(FILES_AT_FIRST);
  useEffect(() => {
    if (limit >= files.length) return;
    const idle = requestIdleCallback(() => setLimit(Math.min(files.length, limit + FILES_AT_A_TIME)), { timeout: 100 });
    return () => cancelIdleCallback(idle);
  }, [limit, files]);
  const items = useMemo(() => {
    const byFile = Map.groupBy(comments, ({ fileId }) => fileId);
    const byPlace = Map.groupBy(remarks ?? [], ({ place, state }) => (state === 'resolved' ? undefined : place?.path));
    return files
      .slice(0, limit)
      .map((file) => made.itemOf(file, isFolded(file), byFile.get(file.id), byPlace.get(file.path)));
  }, [files, limit, made, isFolded, comments, remarks]);

  const fold = (file: FileDiff, isNow: boolean): void => setFolds(new Map(folds).set(file.path, isNow));
  const focus = (): void => scroller.current?.focus({ preventScroll: true });

  function markViewed(file: FileDiff, isViewed: boolean): void {
    setViewed(file, isViewed);
    fold(file, isViewed);
  }

  function move(to: Cursor | undefined, align: 'center' | 'nearest' = 'center'): void {
    if (!to) return;
    if (limit < files.length) flushSync(() => setLimit(files.length));
    setCursor(to);
    const { path: id, range } = to;
    if (range) view.current?.scrollTo({ type: 'line', id, lineNumber: range.end, side: range.endSide, align });
    else view.current?.scrollTo({ type: 'item', id, align: 'start' });
  }

  function comment(path: string, range: SelectedLineRange): void {
    const [file, taskId] = [byPath.get(path), authorOf(path)];
    const parsed = file && made.parsed(file);
    const about = parsed && describeRange(parsed, range);
    if (!about) return;
    if (taskId === undefined) {
      const message = `${path} was not changed by an agent, so there is nobody to send a comment to.`;
      toastError('Cannot comment here', new FanfoldError('refused', { message }));
      return;
    }
    const { changed, ...place } = about;
    beginComment({ ...place, taskId, path, fileId: file.id }, changed);
    const { line: lineNumber, side } = about;
    view.current?.scrollTo({ type: 'line', id: path, lineNumber, side, align: 'nearest', offset: ROOM_FOR_A_COMMENT });
  }

  // For as long as lines are marked, the viewer keeps its comment button on them instead of under the pointer.
  function leaveComment(): void {
    setCursor((now) => now && { ...now, isHidden: true });
    focus();
  }

  async function loadDiffFiles({ name }: FileDiffMetadata): Promise<FileDiffLoadedFiles> {
    const { oldBlob = '', newBlob = '' } = byPath.get(name) ?? {};
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    const read = async (blob: string): Promise<FileContents> => ({
      name,
      contents: decoder.decode(await readSide(blob)),
    });
    const [oldFile, newFile] = await Promise.all([read(oldBlob), read(newBlob)]).catch((error: unknown) => {
      toastError('Could not show more lines', error);
      throw error;
    });
    return { oldFile, newFile };
  }

  // New options make the viewer draw every file again, so they reach the latest functions through a ref.
  const latest = useRef({ comment, loadDiffFiles });
  useEffect(() => {
    latest.current = { comment, loadDiffFiles };
  });
  const canComment = useMemo(() => files.some(({ path }) => authorOf(path) !== undefined), [files, authorOf]);
  const options = useMemo(
    (): CodeViewReactOptions<Between, undefined> => ({
      ...VIEWER_OPTIONS,
      diffStyle,
      enableGutterUtility: canComment,
      onGutterUtilityClick: (range, { item }) => latest.current.comment(item.id, range),
      loadDiffFiles: (parsed) => latest.current.loadDiffFiles(parsed),
    }),
    [diffStyle, canComment],
  );
  useImperativeHandle(ref, () => ({ show: (path) => move({ path }) }));

  const current = cursor && byPath.get(cursor.path);
  const shownRows = (file: FileDiff): Row[] => (isFolded(file) ? [] : rowsOf(made.parsed(file)));
  const hunkAt = (file: FileDiff): number | undefined => {
    const rows = shownRows(file);
    return rows[headOf(rows, cursor)]?.hunk;
  };
  const go = (to: Cursor | undefined, align?: 'nearest'): void => {
    move(to, align);
    focus();
  };
  const byLine = (step: 1 | -1) =>
    current &&
    cursor.range &&
    (({ shiftKey }: KeyboardEvent) => go(nextLine(shownRows(current), cursor, step, shiftKey), 'nearest'));
  const toggleFile = (file: FileDiff): void =>
    includeFiles([file], inclusionOf([file], useTicks.getState().ticks) !== true);
  useKeys({
    n: () => go(nextFile(files, cursor, 1)),
    p: () => go(nextFile(files, cursor, -1)),
    j: () => go(nextHunk(files, shownRows, cursor, 1)),
    k: () => go(nextHunk(files, shownRows, cursor, -1)),
    ArrowDown: byLine(1),
    ArrowUp: byLine(-1),
    Escape: cursor?.range && (() => setCursor({ path: cursor.path })),
    ...(current && {
      c: () => cursor.range && comment(current.path, cursor.range),
      o: () => fold(current, !isFolded(current)),
      v() {
        markViewed(current, !viewed[current.id]);
        // After the fold, which moves every file below.
        if (!viewed[current.id]) go(nextFile(files, cursor, 1) ?? { path: current.path });
      },
      e() {
        const drawn = view.current
          ?.getInstance()
          ?.getRenderedItems()
          .find(({ id }) => id === current.path);
        if (drawn?.type === 'diff') drawn.instance.expandHunk(hunkAt(current) ?? 0, 'down');
      },
    }),
    ...(current &&
      canChoose && {
        X: () => toggleFile(current),
        x() {
          const hunk = hunkAt(current);
          if (hunk !== undefined) toggleHunk(current, hunk);
          else if (!cursor.range) toggleFile(current);
        },
      }),
  });

  const selection = useMemo(
    () => (cursor?.range && !cursor.isHidden ? { id: cursor.path, range: cursor.range } : null),
    [cursor],
  );
  return (
    <WorkerPoolContext value={highlightWorkers()}>
      <CodeView
        ref={view}
        containerRef={scroller}
        items={items}
        options={options}
        selectedLines={current ? selection : null}
        onSelectedLinesChange={(chosen) => setCursor(chosen ? { path: chosen.id, range: chosen.range } : undefined)}
        className="min-h-0 grow overflow-y-auto px-3 outline-none"
        renderCustomHeader={({ id, type }) => {
          const file = byPath.get(id);
          return (
            file && (
              <FileHeader
                file={file}
                isFolded={isFolded(file)}
                isCurrent={file === current}
                canChoose={canChoose}
                isProtected={protectedFiles.includes(id)}
                onViewed={(isViewed) => markViewed(file, isViewed)}
                onToggle={type === 'diff' || isImage(file) ? () => fold(file, !isFolded(file)) : undefined}
              />
            )
          );
        }}
        renderAnnotation={(...[{ metadata }, , { id }]) => {
          const file = byPath.get(id);
          if (metadata.kind === 'comment')
            return <CommentCard key={metadata.id} id={metadata.id} onDone={leaveComment} />;
          if (metadata.kind === 'remark') return <Remark comment={metadata.comment} className="m-2 text-base" />;
          if (metadata.kind === 'hunk') return file && <HunkBar file={file} hunk={metadata.hunk} />;
          return file && <ImagePair file={file} readSide={readSide} />;
        }}
      />
      <p aria-live="polite" className="sr-only">
        {current && `${current.path}${cursor.range ? `, line ${cursor.range.end}` : ''}`}
      </p>
    </WorkerPoolContext>
  );
}
