import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural } from '../../shared/format.ts';
import { workAttemptsOf } from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { reviseRefusal } from '../../shared/run/rules/revisions.ts';
import type { Comment } from '../../shared/window/review.ts';
import { navigate } from '../state/navigation.ts';
import { sendMessage } from '../state/send.ts';
import { explain } from '../ui/advice.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { useAction } from '../ui/use-action.ts';
import { removeComments, useNotes } from './notes.ts';

/** Every comment that waits to be sent, whichever result is on show, with a card for each task. */
export function SendComments({ run }: { run: Run }): ReactNode {
  const written = useNotes((notes) => notes.comments).filter(({ text }) => text.trim());
  if (written.length === 0) return null;
  return (
    <section
      aria-label="Comments to send"
      className="sticky -bottom-4 mt-auto -mb-4 flex flex-col gap-2 bg-panel pt-2 pb-4"
    >
      {[...Map.groupBy(written, ({ taskId }) => taskId)].map(([taskId, comments]) => {
        const task = run.tasks.get(taskId);
        return task && <TaskComments key={taskId} run={run} task={task} comments={comments} />;
      })}
    </section>
  );
}

function TaskComments({ run, task, comments }: { run: Run; task: TaskState; comments: Comment[] }): ReactNode {
  const [isBusy, act] = useAction();
  const refusal = reviseRefusal(run, task);
  const hasSession = workAttemptsOf(run, task).some(({ sessionId }) => sessionId);

  async function send(): Promise<void> {
    await sendMessage(run.info.id, task.id, messageOf(comments));
    removeComments(comments);
    navigate({ taskId: task.id });
  }

  return (
    <div className="flex flex-col gap-1.5 rounded-lg border bg-card px-3 py-2.5">
      <h2 className="truncate font-semibold">
        {plural(comments.length, 'comment')} for {task.id}
      </h2>
      <ul className="max-h-24 overflow-y-auto text-sm">
        {comments.map((comment) => (
          <li
            key={comment.id}
            className="flex items-center gap-1"
            title={`${comment.path}, ${comment.place}\n${comment.text}`}
          >
            <span className="grow truncate">
              <span className="text-muted">
                {comment.path.split('/').at(-1)}:{comment.line}
              </span>{' '}
              {comment.text}
            </span>
            <IconButton
              icon={X}
              label={`Delete the comment on ${comment.path}, ${comment.place}`}
              onClick={() => removeComments([comment])}
            />
          </li>
        ))}
      </ul>
      {refusal ? (
        <p className="text-sm text-warn">{explain(refusal)}</p>
      ) : (
        <p className="text-muted text-sm">
          {hasSession ? 'Continues the same session' : 'Calls the agent again on its result'}, under the run’s budget.
        </p>
      )}
      <Button disabled={isBusy || refusal !== undefined} onClick={() => act('Could not send the comments', send)}>
        Send back to the agent
      </Button>
    </div>
  );
}

/** All of a task's comments as one message. Lines are quoted, since their numbers may be the combined result's. */
function messageOf(comments: Comment[]): string {
  const parts = comments.map(
    ({ path, place, quote, text }) => `${path}, ${place}:\n> ${quote.replaceAll('\n', '\n> ')}\n\n${text.trim()}`,
  );
  return ['I have reviewed your change. Please address each of these comments.', ...parts].join('\n\n');
}
