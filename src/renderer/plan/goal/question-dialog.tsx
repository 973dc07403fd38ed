import { type ReactNode, useState } from 'react';
import { PLANNER_TASK } from '../../../shared/planner/drafting.ts';
import type { DraftingStatus } from '../../../shared/window/drafting.ts';
import { sendMessage } from '../../state/send.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Field, TextArea } from '../../ui/inputs.tsx';
import { toastError } from '../../ui/toast.tsx';
import { Spent } from './progress-dialog.tsx';
import { closeGoal, follow, showForm } from './store.ts';
import { useAllowed } from './use-allowed.tsx';

export function QuestionDialog({ status, question }: { status: DraftingStatus; question: string }): ReactNode {
  const { runId, agent, goal } = status;
  const [message, setMessage] = useState('');
  async function send(): Promise<void> {
    await sendMessage(runId, PLANNER_TASK, message);
    await follow(runId);
  }
  const allowed = useAllowed(agent, send, (error) => toastError('Could not send the answer', error));
  if (allowed.question) return allowed.question;
  return (
    <Dialog
      title="The planner has a question"
      onClose={closeGoal}
      onSubmit={allowed.start}
      actions={
        <>
          <Button onClick={() => showForm({ goal })}>Change the goal</Button>
          <Button type="submit" variant="primary" disabled={allowed.isBusy || message.trim() === ''}>
            Send the answer
          </Button>
        </>
      }
    >
      <p className="wrap-anywhere">{question}</p>
      <Field label="Your answer">
        {(control) => (
          <TextArea
            {...control}
            autoFocus
            rows={3}
            value={message}
            onChange={({ target }) => setMessage(target.value)}
          />
        )}
      </Field>
      <Spent status={status} />
    </Dialog>
  );
}
