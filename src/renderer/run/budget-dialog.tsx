import { type ReactNode, useState } from 'react';
import { formatSpentTokens } from '../../shared/format.ts';
import { fromProblem, toProblem } from '../../shared/problem.ts';
import { spendOf } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { problemOf } from '../../shared/run/model/task.ts';
import { staleTasksToCarry } from '../../shared/run/rules/carry.ts';
import { costOf, describeCost } from '../../shared/run/views/cost.ts';
import { listNames } from '../../shared/text.ts';
import { send, sendEdit, sendOnceAllowed } from '../state/send.ts';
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
  /** What following the plan's file would do, if that has changed. */
  planChanges?: string[];
  onClose: () => void;
}

/** Takes new limits, for a live run or for one to resume. */
export function BudgetDialog({ run, purpose, planChanges, onClose }: BudgetDialogProps): ReactNode {
  const isRaise = purpose === 'raise';
  const [tokensText, setTokensText] = useState('');
  const [usdText, setUsdText] = useState('');
  const { budget, tokensError, usdError } = readLimits(tokensText, usdText);
  const [carry, setCarry] = useState(false);
  const [follows, setFollows] = useState(false);
  const stale = isRaise ? [] : staleTasksToCarry(run).map(({ id }) => id);
  const isEmpty = !budget.max_tokens && !budget.max_usd;

  async function submit(): Promise<void> {
    try {
      if (isRaise) await send(run.info.id, { type: 'raise', budget });
      const isStarved =
        run.status !== 'running' && [...run.tasks.values()].some((task) => problemOf(task)?.code === 'budget');
      if (follows && !(await sendEdit(run.info.id, { kind: 'update', budget }))) return;
      if (!follows && (!isRaise || isStarved)) await sendOnceAllowed(run.info.id, { type: 'resume', budget, carry });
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
      {stale.length > 0 && !follows && (
        <Choice label={`Carry over the work of ${listNames(stale, 3)}`} isChecked={carry} onChange={setCarry}>
          Merges it onto the new results and verifies it. An agent is called only for a conflict or a failure. Otherwise
          it is done again.
        </Choice>
      )}
      {planChanges && !isRaise && (
        <Choice label="The plan’s file has changed. Follow it instead" isChecked={follows} onChange={setFollows}>
          {planChanges.join('\n')}
        </Choice>
      )}
    </FormDialog>
  );
}

function Choice(props: {
  label: string;
  isChecked: boolean;
  onChange: (isChecked: boolean) => void;
  children: string;
}): ReactNode {
  return (
    <label className="flex items-start gap-2">
      <input
        type="checkbox"
        className="mt-1 accent-action"
        checked={props.isChecked}
        onChange={({ target }) => props.onChange(target.checked)}
      />
      <span>
        {props.label}
        <span className="wrap-anywhere block whitespace-pre-line text-muted text-sm">{props.children}</span>
      </span>
    </label>
  );
}
