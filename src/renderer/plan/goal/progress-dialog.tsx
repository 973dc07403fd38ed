// The planner at work, with a question, and ended with no plan.

import { LoaderCircle } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCost, formatSpentTokens, formatTokens } from '../../../shared/format.ts';
import { PLANNER_MAX_TOKENS, PLANNER_TASK } from '../../../shared/planner/drafting.ts';
import type { Problem } from '../../../shared/problem.ts';
import { tokensOf } from '../../../shared/spend.ts';
import type { DraftingStatus } from '../../../shared/window/drafting.ts';
import { navigate } from '../../state/navigation.ts';
import { send, sendMessage, sendOnceAllowed } from '../../state/send.ts';
import { Button, TextButton } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { TextAreaField } from '../../ui/fields.tsx';
import { FormDialog } from '../../ui/form-dialog.tsx';
import { askingForMore, readLimits } from '../../ui/limits.ts';
import { Meter } from '../../ui/meter.tsx';
import { Notice, ProblemNotice } from '../../ui/notice.tsx';
import { toastError } from '../../ui/toast.tsx';
import { LimitFields } from './goal-dialog.tsx';
import { closeGoal, follow, isAgentAllowed, showForm, useGoal } from './store.ts';

export function Spent({ status: { runId, spend, status, maxTokens } }: { status: DraftingStatus }): ReactNode {
  const showTranscript = (): void => {
    closeGoal();
    navigate({ view: 'run', runId });
  };
  return (
    <p className="flex justify-between gap-3 text-muted text-sm">
      Drafting: {formatSpentTokens(spend)}
      {status === 'running' && maxTokens !== undefined && ` of ${formatTokens(maxTokens)}`} · {formatCost(spend)}
      <TextButton onClick={showTranscript}>Read the transcript</TextButton>
    </p>
  );
}

function Goal({ children }: { children: string }): ReactNode {
  return <p className="wrap-anywhere line-clamp-3 shrink-0 border-l-2 border-line-strong pl-2.5">{children}</p>;
}

export function ProgressDialog({ status }: { status: DraftingStatus }): ReactNode {
  const { runId, goal, spend, maxTokens = PLANNER_MAX_TOKENS, activity, waiting } = status;
  const [isStopping, setStopping] = useState(false);
  async function stop(): Promise<void> {
    setStopping(true);
    await send(runId, { type: 'stop' }).catch((error) => {
      toastError('Could not stop the planner', error);
      setStopping(false);
    });
  }
  return (
    <Dialog
      title="Drafting a plan"
      description="This can take some minutes. If you hide it, the planner works on."
      onClose={closeGoal}
      actions={
        <>
          <Button variant="danger" disabled={isStopping} onClick={stop}>
            {isStopping ? 'Stopping…' : 'Stop'}
          </Button>
          <Button autoFocus onClick={closeGoal}>
            Hide
          </Button>
        </>
      }
    >
      <Goal>{goal}</Goal>
      <div className="h-36 shrink-0 rounded-lg border bg-canvas px-3 py-2">
        <p role="status" className="mb-1.5 flex items-center gap-1.5 text-link">
          <LoaderCircle className="animate-spin" />
          <span className="truncate">{waiting ?? 'Reading the repository'}</span>
        </p>
        <ul aria-label="Latest steps" className="font-mono text-muted text-sm">
          {activity.map((step, index) => (
            <li key={index} className="truncate last:text-ink">
              {step}
            </li>
          ))}
        </ul>
      </div>
      <div className="flex flex-col gap-1.5">
        <Meter
          label="Tokens spent on drafting"
          text={`${formatSpentTokens(spend)} of ${formatTokens(maxTokens)}`}
          spent={tokensOf(spend)}
          limit={maxTokens}
        />
        <Spent status={status} />
      </div>
    </Dialog>
  );
}

export function QuestionDialog({ status, question }: { status: DraftingStatus; question: string }): ReactNode {
  const { runId, agent, goal } = status;
  const [message, setMessage] = useState('');
  async function answer(): Promise<void> {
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
      onSubmit={answer}
      otherActions={<Button onClick={() => showForm({ goal })}>Change the goal</Button>}
    >
      <p className="wrap-anywhere">{question}</p>
      <TextAreaField label="Your answer" autoFocus rows={3} value={message} onChange={setMessage} />
      <Spent status={status} />
    </FormDialog>
  );
}

export function FailureDialog({ status, problem }: { status: DraftingStatus; problem: Problem }): ReactNode {
  const { runId, goal, maxTokens = PLANNER_MAX_TOKENS } = status;
  const form = useGoal((state) => state.form);
  const { budget, tokensError, usdError } = readLimits(form.maxTokens, form.maxUsd);
  const isBudget = problem.code === 'budget';
  const wasStopped = problem.code === 'cancelled' || problem.code === 'interrupted';
  async function goOn(): Promise<void> {
    if (!(await isAgentAllowed(status.agent))) return;
    await sendOnceAllowed(runId, { type: 'resume', budget: isBudget ? budget : {} });
    await follow(runId);
  }

  const dismiss = (): void => {
    showForm({ goal });
    closeGoal();
  };
  return (
    <FormDialog
      title="No plan was drafted"
      onClose={dismiss}
      action={wasStopped || isBudget ? 'Go on' : 'Try again'}
      failure="Could not go on"
      canSubmit={!isBudget || (!tokensError && !usdError)}
      onSubmit={goOn}
      otherActions={
        <>
          <Button onClick={dismiss}>Close</Button>
          <Button onClick={() => showForm({ goal })}>Change the goal</Button>
        </>
      }
    >
      <Goal>{goal}</Goal>
      {wasStopped ? (
        <Notice tone="neutral" title={problem.message}>
          It can go on from where it was.
        </Notice>
      ) : (
        <ProblemNotice title={isBudget ? 'Not enough budget' : 'The planner failed'} problem={askingForMore(problem)} />
      )}
      {isBudget && (
        <div className="grid grid-cols-2 gap-3">
          <LimitFields tokens={maxTokens} usd="As before" />
        </div>
      )}
      <Spent status={status} />
    </FormDialog>
  );
}
