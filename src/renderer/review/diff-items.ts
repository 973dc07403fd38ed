import type { CodeViewItem, DiffLineAnnotation, FileDiffMetadata } from '@pierre/diffs';
import { QUOTED_LENGTH } from '../../shared/pull.ts';
import type { PullComment } from '../../shared/run/model/pull.ts';
import { abbreviate } from '../../shared/text.ts';
import type { Comment, FileDiff } from '../../shared/window/review.ts';
import { isImage } from './image-pair.tsx';
import type { Row } from './lines.ts';
import { hunkOpenings, parseDiff, rowsOf } from './lines.ts';

export type Between =
  | { kind: 'hunk'; hunk: number }
  | { kind: 'comment'; id: string }
  | { kind: 'remark'; comment: PullComment }
  | { kind: 'images' };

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

  itemOf(
    file: FileDiff,
    collapsed: boolean,
    comments: Comment[] = [],
    remarks: PullComment[] = [],
  ): CodeViewItem<Between> {
    const before = this.#made.get(file.path);
    const signature = `${collapsed} ${comments.map(({ id }) => id)} ${JSON.stringify(remarks)}`;
    if (before?.signature === signature) return before.item;
    const parsed = before ? before.parsed : parseDiff(file);
    const common = { id: file.path, version: (before?.item.version ?? 0) + 1 };
    const item: CodeViewItem<Between> = parsed
      ? {
          ...common,
          type: 'diff',
          fileDiff: parsed,
          collapsed,
          annotations: [...onTheirLines(parsed, remarks), ...this.#between(file, parsed, comments)],
        }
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

/**
 * A comment was made on a commit of the branch, where its line may have had another number. It goes to the nearest line
 * with the same text or, if this diff has none, to the top of the file.
 */
function onTheirLines(parsed: FileDiffMetadata, remarks: PullComment[]): DiffLineAnnotation<Between>[] {
  const rows = remarks.length > 0 ? rowsOf(parsed) : [];
  return remarks.map((comment) => {
    const { line = 0, isOld, text } = comment.place ?? {};
    const side = isOld ? 'deletions' : 'additions';
    const fits = (row: Row): boolean =>
      text === undefined ? row[side] === line : abbreviate(row.text.slice(1), QUOTED_LENGTH) === text;
    const [lineNumber = 0] = rows
      .flatMap((row) => (fits(row) ? (row[side] ?? []) : []))
      .sort((a, b) => Math.abs(a - line) - Math.abs(b - line));
    return { side, lineNumber, metadata: { kind: 'remark', comment } };
  });
}
