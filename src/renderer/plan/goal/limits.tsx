import type { ReactNode } from 'react';
import { formatTokens } from '../../../shared/format.ts';
import type { Budget } from '../../../shared/spend.ts';
import { parseCount } from '../../../shared/yaml/count.ts';
import { Field, Input } from '../../ui/inputs.tsx';
import { type GoalForm, useGoal } from './store.ts';

export function typing(
  form: GoalForm,
  key: keyof GoalForm,
): { value: string; onChange: (event: { target: { value: string } }) => void } {
  return { value: form[key], onChange: ({ target }) => useGoal.setState({ form: { ...form, [key]: target.value } }) };
}

export function readLimits({ maxTokens, maxUsd }: GoalForm): {
  budget: Budget;
  tokensError?: string;
  usdError?: string;
} {
  const max_tokens = parseCount(maxTokens) || undefined;
  const max_usd = (/^\$?\d*\.?\d+$/.test(maxUsd.trim()) && Number(maxUsd.replace('$', ''))) || undefined;
  return {
    budget: { max_tokens, max_usd },
    tokensError: maxTokens.trim() && !max_tokens ? 'Give a count, such as 5M.' : undefined,
    usdError: maxUsd.trim() && !max_usd ? 'Give an amount, such as 2.50.' : undefined,
  };
}

/** The limits on drafting itself. Two cells of a grid. */
export function LimitFields({
  form,
  tokens,
  usd = 'No limit',
}: {
  form: GoalForm;
  tokens: number;
  usd?: string;
}): ReactNode {
  const { tokensError, usdError } = readLimits(form);
  return (
    <>
      <Field label="Token limit for drafting" error={tokensError}>
        {(control) => <Input {...control} {...typing(form, 'maxTokens')} placeholder={formatTokens(tokens)} />}
      </Field>
      <Field label="Cost limit in dollars" error={usdError}>
        {(control) => <Input {...control} {...typing(form, 'maxUsd')} placeholder={usd} />}
      </Field>
    </>
  );
}
