// What the Review view shows, and what a person notes there.
import { z } from 'zod';
import type { FileChange } from '../changes.ts';

export interface FileDiff extends FileChange {
  /** A hash of the file's patch, so that a note lasts for exactly as long as the change that it is about. */
  id: string;
  /** How many hunks can be chosen one by one. A file that can only be taken whole has 1. */
  hunks: number;
  /** Absent for a file that is binary or too large to show. */
  patch?: string;
  oldBlob?: string;
  newBlob?: string;
}

export interface FileDiffs {
  files: FileDiff[];
  /** False if these are only the first files, which were asked for to have something to show at once. */
  isWhole: boolean;
}

export interface ResultDiff extends FileDiffs {
  /** The files in which the tasks conflict with each other. */
  conflicts: string[];
}

const fileId = z.string().regex(/^[0-9a-f]{16}$/);

const Comment = z.strictObject({
  id: z.uuid(),
  /** Whose agent it goes to. */
  taskId: z.string(),
  fileId,
  path: z.string(),
  /** The last line that it is about, under which it is shown. */
  side: z.enum(['additions', 'deletions']),
  line: z.int().nonnegative(),
  /** Such as "lines 3–5". */
  place: z.string(),
  quote: z.string(),
  text: z.string(),
});
export type Comment = z.output<typeof Comment>;

export const ReviewNotes = z.strictObject({
  /** Finished tasks that are kept out of the combined result. */
  leftOut: z.array(z.string()),
  /** By file, the positions of the hunks that are not to be applied. */
  dropped: z.record(fileId, z.array(z.int().nonnegative())),
  viewed: z.record(fileId, z.boolean()),
  /** Those not sent yet. */
  comments: z.array(Comment),
});
export type ReviewNotes = z.output<typeof ReviewNotes>;

export const NO_NOTES: ReviewNotes = { leftOut: [], dropped: {}, viewed: {}, comments: [] };
