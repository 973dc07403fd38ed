import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { dependencyIdsOf, questionOf } from '../../shared/run/model/task.ts';
import { answerRefusal } from '../../shared/run/rules/approvals.ts';
import { listNames } from '../../shared/text.ts';
import { explain } from '../ui/advice.ts';
import { Button } from '../ui/button.tsx';
import type { TaskProps } from './panes.ts';
import { useApproval } from './use-approval.ts';

/** The body of the pane of an approval that waits. */
export function ApprovalQuestion({ run, task }: TaskProps): ReactNode {
  const question = { taskId: task.id, askedAt: task.endedAt };
  const { isBusy, answer } = useApproval(run.info.id, question);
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
      {hint && (
        <p className="max-w-full shrink-0 truncate text-muted text-sm" title={hint}>
          {hint}
        </p>
      )}
    </div>
  );
}
