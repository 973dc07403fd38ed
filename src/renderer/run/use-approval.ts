import { useState } from 'react';
import type { ApprovalAnswer } from '../../shared/run/rules/approvals.ts';
import { send, sendOnceAllowed } from '../state/send.ts';
import { toastError } from '../ui/toast.tsx';

/** Answers an approval or, with no `taskId`, the run as a whole. */
export function useApproval(
  runId: string,
  question: Omit<ApprovalAnswer, 'approved'> = {},
): { isBusy: boolean; answer: (approved: boolean) => Promise<void> } {
  const [isBusy, setBusy] = useState(false);
  async function answer(approved: boolean): Promise<void> {
    setBusy(true);

    await (approved ? sendOnceAllowed : send)(runId, { type: 'approve', ...question, approved }).catch(
      (error: unknown) =>
        toastError(`Could not ${approved ? 'approve' : 'reject'} ${question.taskId ?? 'the run'}`, error),
    );
    setBusy(false);
  }
  return { isBusy, answer };
}
