import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeProblem } from '../../shared/problem.ts';
import { answerRefusal } from '../../shared/run/approvals.ts';
import type { Run, TaskState } from '../../shared/run/state.ts';
import { listNames } from '../../shared/text.ts';
import { Button } from '../ui/button.tsx';
import { useApproval } from './use-approval.ts';

/** The body of the pane of an approval that waits. */
export function ApprovalQuestion({ run, task }: { run: Run; task: TaskState }): ReactNode {
  const question = { taskId: task.id, askedAt: task.endedAt };
  const { isBusy, answer } = useApproval(run.info.id, question);
  const refusal = answerRefusal(run, { ...question, approved: true });
  const held = [...run.tasks.values()].flatMap(({ id, dependsOn }) => (dependsOn.includes(task.id) ? id : []));
  const hint = refusal ? describeProblem(refusal) : held.length > 0 ? `Holds up ${listNames(held, 3)}` : '';
  const disabled = isBusy || refusal !== undefined;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <p tabIndex={0} className="wrap-anywhere min-h-0 grow overflow-y-auto whitespace-pre-wrap p-3 -outline-offset-2">
        {task.question}
      </p>
      <div className="flex shrink-0 items-center gap-2 border-t py-2 pr-2 pl-3">
        <p className="min-w-0 grow truncate text-muted text-sm" title={hint}>
          {hint}
        </p>
        <Button
          variant="danger"
          icon={X}
          aria-label={`Reject ${task.id}`}
          disabled={disabled}
          onClick={() => answer(false)}
        >
          Reject
        </Button>
        <Button
          variant="primary"
          icon={Check}
          aria-label={`Approve ${task.id}`}
          disabled={disabled}
          onClick={() => answer(true)}
        >
          Approve
        </Button>
      </div>
    </>
  );
}
