// The person's marks and comments on the run on show. Every change goes to disk at once.

import { create } from 'zustand';
import { type Comment, type FileDiff, NO_NOTES, type ReviewNotes } from '../../shared/window/review.ts';
import { request } from '../state/bridge.ts';
import { orToast, toastError } from '../ui/toast.tsx';
import { useTicks } from './ticks.ts';

export const useNotes = create<ReviewNotes>(() => NO_NOTES);
/** The id of the comment that is being written. */
export const useEditing = create<{ id?: string }>(() => ({}));

let notedRunId: string | undefined;

export async function loadNotes(runId: string): Promise<true> {
  notedRunId = runId;
  const { notes, unticked } = await request('review.notes', { runId });
  if (notedRunId === runId) {
    useNotes.setState({ ...notes, comments: notes.comments.filter(({ text }) => text.trim()) }, true);
    useTicks.setState({ unticked, shown: undefined, ticks: new Map() });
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

export function setViewed(file: FileDiff, isViewed: boolean): void {
  note(({ viewed }) => ({ viewed: { ...viewed, [file.id]: isViewed } }));
}

/** `changed` is the line by which the combined result finds the task that is to get it. */
export function beginComment(about: Omit<Comment, 'id' | 'text'>, changed: Pick<Comment, 'side' | 'line'>): void {
  const id = crypto.randomUUID();
  note(({ comments }) => ({ comments: [...comments.filter(({ text }) => text.trim()), { ...about, id, text: '' }] }));
  useEditing.setState({ id });
  const { shown } = useTicks.getState();
  if (!shown || shown.taskId !== undefined) return;
  void orToast('Could not find who wrote that line', async () => {
    const { taskId = about.taskId } = await request('review.author', { ...shown, path: about.path, ...changed });
    note(({ comments }) => ({ comments: comments.map((each) => (each.id === id ? { ...each, taskId } : each)) }));
  });
}

export function writeComment(id: string, text: string): void {
  note(({ comments }) => ({ comments: comments.map((each) => (each.id === id ? { ...each, text } : each)) }));
}

export function removeComments(gone: Comment[]): void {
  note(({ comments }) => ({ comments: comments.filter((each) => !gone.some(({ id }) => id === each.id)) }));
}
