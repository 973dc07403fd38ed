// Synchronous, so that the last keystroke before a quit is on disk, and in order.

import { readFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { hasCode } from '../../../shared/problem.ts';
import { NO_NOTES, ReviewNotes } from '../../../shared/window/review.ts';
import { notesFile } from '../../storage/data-folder.ts';

/** A damaged file counts as none: it must not keep a person from the run's work. */
export function readNotes(home: string, runId: string): ReviewNotes {
  try {
    return ReviewNotes.safeParse(JSON.parse(readFileSync(notesFile(home, runId), 'utf8'))).data ?? NO_NOTES;
  } catch (error) {
    if (error instanceof SyntaxError || hasCode(error, 'ENOENT')) return NO_NOTES;
    throw error;
  }
}

export function keepNotes(home: string, runId: string, notes: ReviewNotes): void {
  writeFileAtomic.sync(notesFile(home, runId), JSON.stringify(notes), { fsync: false, mode: 0o600 });
}
