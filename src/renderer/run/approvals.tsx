import { Check, ShieldQuestionMark, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Run } from '../../shared/run/model/state.ts';
import { dependencyIdsOf, questionOf } from '../../shared/run/model/task.ts';
import { type ApprovalAnswer, answerRefusal } from '../../shared/run/rules/approvals.ts';
import { describeHeld } from '../../shared/run/views/edit-text.ts';
import { listNames } from '../../shared/text.ts';
import { send, sendOnceAllowed } from '../state/send.ts';
import { explain } from '../ui/advice.ts';
import { Button } from '../ui/button.tsx';
import { CommandList } from '../ui/command-list.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { useAction } from '../ui/use-action.ts';
import type { TaskProps } from './panes.ts';

type Approval = { isBusy: boolean; approve(): Promise<void>; reject(): Promise<void> };

/** Answers an approval or, with no `taskId`, the run as a whole. */
function useApproval(runId: string, question: Omit<ApprovalAnswer, 'approved'> = {}): Approval {
  const [isBusy, act] = useAction();
  const answer = (approved: boolean): Promise<void> =>
    act(`Could not ${approved ? 'approve' : 'reject'} ${question.taskId ?? 'the run'}`, () =>
      (approved ? sendOnceAllowed : send)(runId, { type: 'approve', ...question, approved }),
    );
  return { isBusy, approve: () => answer(true), reject: () => answer(false) };
}

/** The body of the pane of an approval that waits. */
export function ApprovalQuestion({ run, task }: TaskProps): ReactNode {
  const question = { taskId: task.id, askedAt: task.endedAt };
  const { isBusy, approve, reject } = useApproval(run.info.id, question);
  const refusal = answerRefusal(run, { ...question, approved: true });
  const held = [...run.tasks.values()].flatMap((each) => (dependencyIdsOf(each).includes(task.id) ? each.id : []));
  const hint = refusal ? explain(refusal) : held.length > 0 ? `Holds up ${listNames(held, 3)}` : '';
  const disabled = isBusy || refusal !== undefined;
  return (
    <div className="m-auto flex min-h-0 max-w-[min(100%,48rem)] flex-col items-center gap-2.5 p-3">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <p tabIndex={0} className="wrap-anywhere min-h-0 overflow-y-auto whitespace-pre-wrap rounded-sm font-medium">
        {questionOf(task)}
      </p>
      <div className="flex shrink-0 gap-2">
        <Button variant="danger" icon={X} aria-label={`Reject ${task.id}`} disabled={disabled} onClick={reject}>
          Reject
        </Button>
        <Button variant="primary" icon={Check} aria-label={`Approve ${task.id}`} disabled={disabled} onClick={approve}>
          Approve
        </Button>
      </div>
      {hint && (
        <p className="max-w-full shrink-0 truncate text-muted text-sm" title={hint}>
          {hint}
        </p>
      )}
    </div>
  );
}

/** For a coordinator's run or edit that waits for a person. They can say yes only with its commands in sight. */
export function ProposalBanner({ run }: { run: Run }): ReactNode {
  const { info, proposal, held } = run;
  const [isOpen, setOpen] = useState(false);
  const { isBusy, approve, reject } = useApproval(info.id, { askedAt: held?.at });
  const rejectButton = (
    <Button variant="danger" disabled={isBusy} onClick={reject}>
      Reject
    </Button>
  );
  const actions = (
    <>
      <Button onClick={() => setOpen(false)}>Not now</Button>
      {rejectButton}
      <Button variant="primary" disabled={isBusy} onClick={approve}>
        Approve and run
      </Button>
    </>
  );
  return (
    <section
      aria-label="Approval of the run"
      className="flex shrink-0 items-center gap-2.5 border-b bg-warn/8 px-4 py-2"
    >
      <ShieldQuestionMark className="size-5 text-warn" />
      <div className="min-w-0 grow">
        <p className="font-medium">
          {held
            ? 'An agent wants to change this run. It goes on as it is until you approve that.'
            : 'An agent has proposed this run. Nothing starts until you approve it.'}
        </p>
        <p className="truncate text-muted text-sm" title={info.coordinator?.goal}>
          {held ? held.reasons.join(' ') : `Goal: ${info.coordinator?.goal}`}
        </p>
      </div>
      {rejectButton}
      <Button variant="primary" onClick={() => setOpen(true)}>
        {held ? 'See what it changes…' : 'See what it executes…'}
      </Button>
      {isOpen && (
        <Dialog
          title={held ? 'A chat wants to change this run' : 'This run will execute these commands'}
          description={
            held
              ? describeHeld(run, held).join('\n')
              : 'An agent in a chat has proposed them. They run on your machine, with your permissions.'
          }
          onClose={() => setOpen(false)}
          actions={actions}
        >
          <CommandList commands={(held ?? proposal)?.commands ?? []} />
        </Dialog>
      )}
    </section>
  );
}
