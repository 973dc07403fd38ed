import { type ReactNode, useState } from 'react';
import { PLANNER_TASK } from '../../../shared/planner/drafting.ts';
import type { DraftingStatus } from '../../../shared/window/drafting.ts';
import { sendMessage } from '../../state/send.ts';
import { Button } from '../../ui/button.tsx';
import { TextAreaField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { Spent } from './progress-dialog.tsx';
import { closeGoal, follow, isAgentAllowed, showForm } from './store.ts';

export function QuestionDialog({ status, question }: { status: DraftingStatus; question: string }): ReactNode {
  const { runId, agent, goal } = status;
  const [message, setMessage] = useState('');
  async function send(): Promise<void> {
    if (!(await isAgentAllowed(agent))) return;
    await sendMessage(runId, PLANNER_TASK, message);
    await follow(runId);
  }
  return (
    <FormDialog
      title="The planner has a question"
      onClose={closeGoal}
      action="Send the answer"
      failure="Could not send the answer"
      canSubmit={message.trim() !== ''}
      onSubmit={send}
      otherActions={<Button onClick={() => showForm({ goal })}>Change the goal</Button>}
    >
      <p className="wrap-anywhere">{question}</p>
      <TextAreaField label="Your answer" autoFocus rows={3} value={message} onChange={setMessage} />
      <Spent status={status} />
    </FormDialog>
  );
}
