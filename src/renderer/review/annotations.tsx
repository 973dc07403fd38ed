// What stands between the lines of a diff.

import type { ReactNode } from 'react';
import type { FileDiff } from '../../shared/window/review.ts';
import { Button, TextButton } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { TextArea } from '../ui/inputs.tsx';
import { removeComments, useEditing, useNotes, writeComment } from './notes.ts';
import { Tick } from './tick.tsx';
import { hunkTicks, toggleHunk, useTicks } from './ticks.ts';

export function HunkBar({ file, hunk }: { file: FileDiff; hunk: number }): ReactNode {
  const ticked = useTicks(({ ticks }) => hunkTicks(file, ticks)[hunk] ?? true);
  return (
    <div className="flex h-6 items-center justify-between gap-2 whitespace-nowrap pr-3 pl-2 font-sans text-sm">
      <span className={classes('truncate', ticked === true ? 'text-muted' : 'font-medium text-warn')}>
        Hunk {hunk + 1} of {file.hunks}
        {ticked !== true && (ticked ? ' is partly left out' : ' is left out')}
      </span>
      <Tick label={`Include hunk ${hunk + 1} of ${file.path}`} value={ticked} onChange={() => toggleHunk(file, hunk)}>
        <span className="text-link">Include hunk</span>
      </Tick>
    </div>
  );
}

// The viewer attaches an annotation to the page only after React has made it.
function focusSoon(field: HTMLTextAreaElement | null): void {
  field?.focus({ preventScroll: true });
  if (field && document.activeElement !== field) requestAnimationFrame(() => field.focus({ preventScroll: true }));
}

export function CommentCard({ id, onDone }: { id: string; onDone: () => void }): ReactNode {
  const comment = useNotes(({ comments }) => comments.find((each) => each.id === id));
  const isEditing = useEditing((editing) => editing.id === id);
  if (!comment) return null;

  const close = (isKept: boolean): void => {
    useEditing.setState({ id: undefined });
    if (!isKept || !comment.text.trim()) removeComments([comment]);
    onDone();
  };
  return (
    <article
      aria-label={`Comment on ${comment.place}`}
      className="m-2 flex flex-col gap-1.5 rounded-lg border border-accent bg-card px-3 py-2 font-sans text-base text-ink"
    >
      <header className="flex flex-wrap items-baseline gap-x-2 text-muted text-sm">
        <span className="font-semibold text-ink">You</span>
        <span className="grow">
          {comment.place} · for {comment.taskId} · not sent yet
        </span>
        {!isEditing && <TextButton onClick={() => useEditing.setState({ id })}>Edit</TextButton>}
        <TextButton onClick={() => close(false)}>Delete</TextButton>
      </header>
      {isEditing ? (
        <>
          <TextArea
            ref={focusSoon}
            aria-label="Comment"
            placeholder="What should the agent change?"
            className="field-sizing-content min-h-14"
            value={comment.text}
            onChange={(event) => writeComment(id, event.target.value)}
            onKeyDown={({ key, ctrlKey, metaKey, nativeEvent }) => {
              if (nativeEvent.isComposing) return;
              if (key === 'Escape' || (key === 'Enter' && (ctrlKey || metaKey))) close(true);
            }}
          />
          <Button size="small" variant="primary" className="self-end" onClick={() => close(true)}>
            Done
          </Button>
        </>
      ) : (
        <p className="wrap-anywhere whitespace-pre-wrap">{comment.text}</p>
      )}
    </article>
  );
}
