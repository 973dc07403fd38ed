import { type ReactNode, useState } from 'react';
import { formatSpentTokens } from '../../shared/format.ts';
import { fromProblem, toProblem } from '../../shared/problem.ts';
import { spendOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { problemOf } from '../../shared/run/model/task.ts';
import { costOf, describeCost } from '../../shared/run/views/cost.ts';
import { send, sendOnceAllowed } from '../state/send.ts';
import { InputField } from '../ui/fields.tsx';
import { FormDialog } from '../ui/form-dialog.tsx';
import { askingForMore, readLimits } from '../ui/limits.ts';

const WORDS = {
  resume: {
    description: 'Finished tasks are kept and not paid for again. To raise the budget, enter a new limit.',
    action: 'Resume',
    failure: 'Could not resume',
  },
  raise: {
    description: 'Tasks that wait for the budget, or failed for want of it, go on as soon as they fit.',
    action: 'Raise',
    failure: 'Could not raise the budget',
  },
};

export type BudgetPurpose = keyof typeof WORDS;

interface BudgetDialogProps {
  run: Run;
  purpose: BudgetPurpose;
  onClose: () => void;
}

/** Takes new limits, for a live run or for one to resume. */
export function BudgetDialog({ run, purpose, onClose }: BudgetDialogProps): ReactNode {
  const isRaise = purpose === 'raise';
  const [tokensText, setTokensText] = useState('');
  const [usdText, setUsdText] = useState('');
  const { budget, tokensError, usdError } = readLimits(tokensText, usdText);
  const isEmpty = !budget.max_tokens && !budget.max_usd;

  async function submit(): Promise<void> {
    try {
      if (isRaise) await send(run.info.id, { type: 'raise', budget });
      const isStarved =
        run.status !== 'running' && [...run.tasks.values()].some((task) => problemOf(task)?.code === 'budget');
      if (!isRaise || isStarved) await sendOnceAllowed(run.info.id, { type: 'resume', budget });
      onClose();
    } catch (error) {
      throw fromProblem(askingForMore(toProblem(error)));
    }
  }

  return (
    <FormDialog
      {...WORDS[purpose]}
      title={isRaise ? 'Raise the budget' : `Resume ${run.info.name}`}
      onClose={onClose}
      canSubmit={!tokensError && !usdError && !(isRaise && isEmpty)}
      onSubmit={submit}
    >
      <div className="grid grid-cols-2 gap-3">
        <InputField
          label="Token limit"
          hint={`So far: ${formatSpentTokens(spendOf(run))}`}
          error={tokensError}
          placeholder={run.budget.max_tokens?.toLocaleString('en-US') ?? 'No limit'}
          disabled={isRaise && run.budget.max_tokens === undefined}
          value={tokensText}
          onChange={setTokensText}
        />
        <InputField
          label="Cost limit in dollars"
          hint={`So far: ${describeCost(costOf(run))}`}
          error={usdError}
          placeholder={run.budget.max_usd?.toString() ?? 'No limit'}
          disabled={isRaise && run.budget.max_usd === undefined}
          value={usdText}
          onChange={setUsdText}
        />
      </div>
    </FormDialog>
  );
}
