import { SendHorizontal } from 'lucide-react';
import type { FormEvent, KeyboardEvent, ReactNode } from 'react';
import type { TaskState } from '../../shared/run/model/state.ts';
import { questionOf } from '../../shared/run/model/task.ts';
import { sendMessage } from '../state/send.ts';
import { useTyped } from '../state/typed.ts';
import { IconButton } from '../ui/button.tsx';
import { useAction } from '../ui/use-action.ts';
import { keepOpen, type TaskProps } from './panes.ts';

/** Sends the task's agent an answer, feedback or a change of course. */
export function MessageBox({ run, task }: TaskProps): ReactNode {
  const [text, setText] = useTyped(`message ${run.info.id} ${task.id}`);
  const [isSending, act] = useAction();
  const canSend = text.trim() !== '' && !isSending;

  async function send(event: FormEvent | KeyboardEvent): Promise<void> {
    event.preventDefault();
    if (!canSend) return;
    await act(`Could not send the message to ${task.id}`, () =>
      sendMessage(run.info.id, task.id, text).then(() => setText('')),
    );
  }

  return (
    <form className="flex shrink-0 items-end gap-1 border-t py-1 pr-1.5 pl-1" onSubmit={send}>
      <textarea
        aria-label={`Message to ${task.id}`}
        placeholder={placeholderFor(task)}
        rows={1}
        value={text}
        readOnly={isSending}
        className="field-sizing-content max-h-28 min-w-0 flex-1 resize-none rounded-md px-2 py-1 -outline-offset-1 placeholder:truncate placeholder:text-muted"
        onChange={(event) => {
          keepOpen(task.id);
          setText(event.target.value);
        }}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing) void send(event);
        }}
      />
      <IconButton type="submit" icon={SendHorizontal} label="Send" disabled={!canSend} />
    </form>
  );
}

function placeholderFor(task: TaskState): string {
  const { stage, candidates, choice } = task;
  const question = questionOf(task);
  if (candidates && !choice && !question) return 'Message all the candidates…';
  if (stage === 'waiting') return 'Answer the question…';
  if (stage === 'started') return 'Interrupt with a message…';
  return stage === 'done' ? 'Ask for a revision…' : 'Tell it how to go on…';
}
