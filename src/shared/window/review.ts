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

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

/** The two commits of a diff, and the snapshot of their repository. */
export const ShownRange = z.strictObject({ base: commit, from: commit, to: commit });
export type ShownRange = z.output<typeof ShownRange>;

/** `mixed`: some of its lines are left out, which were unticked in a diff that had other hunks. */
export type Ticked = boolean | 'mixed';

/** By path, one for each hunk or one for the whole file. A file that is not here is ticked. */
export type Ticks = Map<string, Ticked[]>;

export interface ResultDiff extends FileDiffs {
  /** Absent if no task has had a clone. */
  range?: ShownRange;
  /** The files in which the tasks conflict with each other. */
  conflicts: string[];
  protectedFiles: string[];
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

export const ReviewNotes = z.object({
  viewed: z.record(fileId, z.boolean()),
  /** Those not sent yet. */
  comments: z.array(Comment),
});
export type ReviewNotes = z.output<typeof ReviewNotes>;

export const NO_NOTES: ReviewNotes = { viewed: {}, comments: [] };
