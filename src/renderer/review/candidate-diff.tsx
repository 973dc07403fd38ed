import { CodeView, WorkerPoolContext } from '@pierre/diffs/react';
import { type ReactNode, useMemo, useState } from 'react';
import type { FileDiff } from '../../shared/window/review.ts';
import { DiffItems } from './diff-items.ts';
import { FileHeader, whyFolded } from './file-header.tsx';
import { ImagePair, isImage, type ReadSide } from './image-pair.tsx';
import { highlightWorkers, VIEWER_OPTIONS } from './viewer-options.ts';

const OPTIONS = {
  ...VIEWER_OPTIONS,
  diffStyle: 'unified',
  enableLineSelection: false,
  hunkSeparators: 'simple',
} as const;
/** Several are parsed at once. The winner's diff has no such limit. */
const MOST_FILES = 300;

/** A diff that is only read: several stand side by side, so none takes keys, ticks or comments. */
export function CandidateDiff({ files, readSide }: { files: FileDiff[]; readSide: ReadSide }): ReactNode {
  const [made] = useState(() => new DiffItems(false));
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  const byPath = useMemo(() => new Map(files.map((file) => [file.path, file])), [files]);
  const isFolded = (file: FileDiff): boolean => folds.get(file.path) ?? Boolean(whyFolded(file));
  const items = useMemo(
    () => files.slice(0, MOST_FILES).map((file) => made.itemOf(file, isFolded(file))),
    [files, made, folds],
  );
  return (
    <WorkerPoolContext value={highlightWorkers()}>
      <CodeView
        items={items}
        options={OPTIONS}
        className="min-h-0 grow overflow-y-auto px-px outline-none"
        renderCustomHeader={({ id, type }) => {
          const file = byPath.get(id);
          const toggle = (): void => file && setFolds(new Map(folds).set(id, !isFolded(file)));
          return (
            file && (
              <FileHeader
                file={file}
                isFolded={isFolded(file)}
                isCurrent={false}
                canChoose={false}
                onToggle={type === 'diff' || isImage(file) ? toggle : undefined}
              />
            )
          );
        }}
        renderAnnotation={(...[, , { id }]) => {
          const file = byPath.get(id);
          return file && <ImagePair file={file} readSide={readSide} />;
        }}
      />
      {files.length > MOST_FILES && (
        <p className="py-2 text-muted text-sm">
          The first {MOST_FILES} of {files.length} files. “Try it” gives you all of them.
        </p>
      )}
    </WorkerPoolContext>
  );
}
