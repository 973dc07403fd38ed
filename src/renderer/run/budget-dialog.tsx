import { type ReactNode, useState } from 'react';
import { formatSpentTokens } from '../../shared/format.ts';
import { type Problem, toProblem } from '../../shared/problem.ts';
import { spendOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { problemOf } from '../../shared/run/model/task.ts';
import { costOf, describeCost } from '../../shared/run/views/cost.ts';
import { parseCount } from '../../shared/yaml/count.ts';
import { send, sendOnceAllowed } from '../state/send.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Input } from '../ui/inputs.tsx';
import { ProblemNotice } from '../ui/notice.tsx';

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
  const { description, action, failure } = WORDS[purpose];
  const isRaise = purpose === 'raise';
  const [tokensText, setTokensText] = useState('');
  const [usdText, setUsdText] = useState('');
  const [problem, setProblem] = useState<Problem>();
  const [isBusy, setBusy] = useState(false);

  const max_tokens = parseCount(tokensText);
  const max_usd = /^\$?\d*\.?\d+$/.test(usdText.trim()) ? Number(usdText.replace('$', '')) : undefined;
  const tokensError = tokensText.trim() && !max_tokens ? 'Give a count, such as 600k or 20M.' : undefined;
  const usdError = usdText.trim() && !max_usd ? 'Give an amount, such as 15 or 2.50.' : undefined;
  const isInvalid = tokensError !== undefined || usdError !== undefined || (isRaise && !max_tokens && !max_usd);

  async function submit(): Promise<void> {
    setBusy(true);
    try {
      const budget = { max_tokens, max_usd };
      if (isRaise) await send(run.info.id, { type: 'raise', budget });
      const isStarved =
        run.status !== 'running' && [...run.tasks.values()].some((task) => problemOf(task)?.code === 'budget');
      if (!isRaise || isStarved) await sendOnceAllowed(run.info.id, { type: 'resume', budget });
      onClose();
    } catch (error) {
      setProblem(toProblem(error));
      setBusy(false);
    }
  }

  const spend = spendOf(run);
  return (
    <Dialog
      title={isRaise ? 'Raise the budget' : `Resume ${run.info.name}`}
      description={description}
      onClose={onClose}
      onSubmit={submit}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={isBusy || isInvalid}>
            {action}
          </Button>
        </>
      }
    >
      <div className="grid grid-cols-2 gap-3">
        <Field label="Token limit" hint={`So far: ${formatSpentTokens(spend)}`} error={tokensError}>
          {(control) => (
            <Input
              {...control}
              placeholder={run.budget.max_tokens?.toLocaleString('en-US') ?? 'No limit'}
              disabled={isRaise && run.budget.max_tokens === undefined}
              value={tokensText}
              onChange={(event) => setTokensText(event.target.value)}
            />
          )}
        </Field>
        <Field label="Cost limit in dollars" hint={`So far: ${describeCost(costOf(run))}`} error={usdError}>
          {(control) => (
            <Input
              {...control}
              placeholder={run.budget.max_usd?.toString() ?? 'No limit'}
              disabled={isRaise && run.budget.max_usd === undefined}
              value={usdText}
              onChange={(event) => setUsdText(event.target.value)}
            />
          )}
        </Field>
      </div>
      {problem && (
        <ProblemNotice
          title={failure}
          problem={problem.code === 'budget' ? { ...problem, next: 'Enter a higher limit.' } : problem}
        />
      )}
    </Dialog>
  );
}
