import type { CodeViewItem, DiffLineAnnotation, FileDiffMetadata } from '@pierre/diffs';
import type { Comment, FileDiff } from '../../shared/window/review.ts';
import { isImage } from './image-pair.tsx';
import { hunkOpenings, parseDiff } from './lines.ts';

export type Between = { kind: 'hunk'; hunk: number } | { kind: 'comment'; id: string } | { kind: 'images' };

interface Made {
  parsed: FileDiffMetadata | undefined;
  /** What the item was made from. The viewer draws an item again only when its version changes. */
  signature: string;
  item: CodeViewItem<Between>;
}

/** Makes the viewer's items, parsing each file once and keeping an item until something about it changes. */
export class DiffItems {
  readonly #made = new Map<string, Made>();
  readonly #canChoose: boolean;

  constructor(canChoose: boolean) {
    this.#canChoose = canChoose;
  }

  parsed(file: FileDiff): FileDiffMetadata | undefined {
    return this.#made.get(file.path)?.parsed;
  }

  itemOf(file: FileDiff, collapsed: boolean, comments: Comment[] = []): CodeViewItem<Between> {
    const before = this.#made.get(file.path);
    const signature = `${collapsed} ${comments.map(({ id }) => id)}`;
    if (before?.signature === signature) return before.item;
    const parsed = before ? before.parsed : parseDiff(file);
    const common = { id: file.path, version: (before?.item.version ?? 0) + 1 };
    const item: CodeViewItem<Between> = parsed
      ? { ...common, type: 'diff', fileDiff: parsed, collapsed, annotations: this.#between(file, parsed, comments) }
      : {
          ...common,
          type: 'file',
          file: { name: file.path, contents: '', lang: 'text' },
          // A file with nothing to show is its header alone.
          collapsed: collapsed || !isImage(file),
          annotations: isImage(file) ? [{ lineNumber: 0, metadata: { kind: 'images' } }] : undefined,
        };
    this.#made.set(file.path, { parsed, signature, item });
    return item;
  }

  #between(file: FileDiff, parsed: FileDiffMetadata, comments: Comment[]): DiffLineAnnotation<Between>[] {
    const between: DiffLineAnnotation<Between>[] = [];
    for (const { id, side, line } of comments)
      between.push({ side, lineNumber: line, metadata: { kind: 'comment', id } });
    if (!this.#canChoose || file.hunks === 1) return between;
    for (const [hunk, lineNumber] of hunkOpenings(parsed).entries()) {
      between.push({ side: 'additions', lineNumber, metadata: { kind: 'hunk', hunk } });
    }
    return between;
  }
}
