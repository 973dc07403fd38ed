// The person's choices, marks and comments on the run on show. Every change goes to disk at once.
import { create } from 'zustand';
import { type Comment, type FileDiff, NO_NOTES, type ReviewNotes } from '../../shared/window/review.ts';
import { request } from '../state/bridge.ts';
import { toastError } from '../ui/toast.tsx';

export const useNotes = create<ReviewNotes>(() => NO_NOTES);
/** The id of the comment that is being written. */
export const useEditing = create<{ id?: string }>(() => ({}));

let notedRunId: string | undefined;

export async function loadNotes(runId: string): Promise<true> {
  notedRunId = runId;
  const notes = await request('review.notes', { runId });
  if (notedRunId === runId) {
    useNotes.setState({ ...notes, comments: notes.comments.filter(({ text }) => text.trim()) }, true);
  }
  return true;
}

function note(change: (notes: ReviewNotes) => Partial<ReviewNotes>): void {
  useNotes.setState(change);
  if (notedRunId === undefined) return;
  request('review.keep', { runId: notedRunId, notes: useNotes.getState() }).catch((error: unknown) =>
    toastError('Could not save your review', error),
  );
}

export function setLeftOut(leftOut: string[]): void {
  note(() => ({ leftOut }));
}

export function setViewed(file: FileDiff, isViewed: boolean): void {
  note(({ viewed }) => ({ viewed: { ...viewed, [file.id]: isViewed } }));
}

export function includeFiles(files: FileDiff[], isIncluded: boolean): void {
  const changed = files.map(({ id, hunks }) => [id, isIncluded ? [] : [...Array(hunks).keys()]]);
  note(({ dropped }) => ({ dropped: { ...dropped, ...Object.fromEntries(changed) } }));
}

export function toggleHunk({ id }: FileDiff, hunk: number): void {
  note(({ dropped }) => {
    const before = dropped[id] ?? [];
    const after = before.includes(hunk) ? before.filter((each) => each !== hunk) : [...before, hunk];
    return { dropped: { ...dropped, [id]: after } };
  });
}

export function beginComment(about: Omit<Comment, 'id' | 'text'>): void {
  const id = crypto.randomUUID();
  note(({ comments }) => ({ comments: [...comments.filter(({ text }) => text.trim()), { ...about, id, text: '' }] }));
  useEditing.setState({ id });
}

export function writeComment(id: string, text: string): void {
  note(({ comments }) => ({ comments: comments.map((each) => (each.id === id ? { ...each, text } : each)) }));
}

export function removeComments(gone: Comment[]): void {
  note(({ comments }) => ({ comments: comments.filter((each) => !gone.some(({ id }) => id === each.id)) }));
}
