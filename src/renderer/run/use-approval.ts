import type { ApprovalAnswer } from '../../shared/run/rules/approvals.ts';
import { send, sendOnceAllowed } from '../state/send.ts';
import { useAction } from '../ui/use-action.ts';

/** Answers an approval or, with no `taskId`, the run as a whole. */
export function useApproval(
  runId: string,
  question: Omit<ApprovalAnswer, 'approved'> = {},
): { isBusy: boolean; answer: (approved: boolean) => Promise<void> } {
  const [isBusy, act] = useAction();
  const answer = (approved: boolean): Promise<void> =>
    act(`Could not ${approved ? 'approve' : 'reject'} ${question.taskId ?? 'the run'}`, () =>
      (approved ? sendOnceAllowed : send)(runId, { type: 'approve', ...question, approved }),
    );
  return { isBusy, answer };
}
