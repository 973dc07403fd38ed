import { type ReactNode, useState } from 'react';
import { formatCost, formatSpentTokens } from '../../shared/format.ts';
import { parseCount } from '../../shared/plan/count.ts';
import { type Problem, toProblem } from '../../shared/problem.ts';
import { spendOf } from '../../shared/run/select.ts';
import type { Run } from '../../shared/run/state.ts';
import { request } from '../state/bridge.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Input } from '../ui/inputs.tsx';
import { ProblemNotice } from '../ui/notice.tsx';

export function ResumeDialog({ run, onClose }: { run: Run; onClose: () => void }): ReactNode {
  const [tokensText, setTokensText] = useState('');
  const [usdText, setUsdText] = useState('');
  const [problem, setProblem] = useState<Problem>();
  const [isBusy, setBusy] = useState(false);

  const max_tokens = parseCount(tokensText);
  const max_usd = /^\$?\d*\.?\d+$/.test(usdText.trim()) ? Number(usdText.replace('$', '')) : undefined;
  const tokensError = tokensText.trim() && !max_tokens ? 'Give a count, such as 600k or 20M.' : undefined;
  const usdError = usdText.trim() && !max_usd ? 'Give an amount, such as 15 or 2.50.' : undefined;
  const isInvalid = tokensError !== undefined || usdError !== undefined;

  async function resume(): Promise<void> {
    setBusy(true);
    try {
      await request('run.resume', { runId: run.info.id, budget: { max_tokens, max_usd } });
      onClose();
    } catch (error) {
      setProblem(toProblem(error));
      setBusy(false);
    }
  }

  const spend = spendOf(run);
  return (
    <Dialog
      title={`Resume ${run.info.name}`}
      description="Finished tasks are kept and not paid for again. To raise the budget, enter a new limit."
      onClose={onClose}
      onSubmit={resume}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={isBusy || isInvalid}>
            Resume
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
              value={tokensText}
              onChange={(event) => setTokensText(event.target.value)}
            />
          )}
        </Field>
        <Field label="Cost limit in dollars" hint={`So far: ${formatCost(spend)}`} error={usdError}>
          {(control) => (
            <Input
              {...control}
              placeholder={run.budget.max_usd?.toString() ?? 'No limit'}
              value={usdText}
              onChange={(event) => setUsdText(event.target.value)}
            />
          )}
        </Field>
      </div>
      {problem && <ProblemNotice title="Could not resume" problem={problem} />}
    </Dialog>
  );
}
