import type { ReactNode } from 'react';
import { formatTokens } from '../../../shared/format.ts';
import { InputField } from '../../ui/fields.tsx';
import { readLimits } from '../../ui/limits.ts';
import { editForm, useGoal } from './store.ts';

/** The limits on drafting itself, as two cells of a grid. The props say what applies when a field is left empty. */
export function LimitFields({ tokens, usd }: { tokens: number; usd: string }): ReactNode {
  const { maxTokens, maxUsd } = useGoal((goal) => goal.form);
  const { tokensError, usdError } = readLimits(maxTokens, maxUsd);
  return (
    <>
      <InputField
        label="Token limit for drafting"
        error={tokensError}
        placeholder={formatTokens(tokens)}
        value={maxTokens}
        onChange={(text) => editForm({ maxTokens: text })}
      />
      <InputField
        label="Cost limit in dollars"
        error={usdError}
        placeholder={usd}
        value={maxUsd}
        onChange={(text) => editForm({ maxUsd: text })}
      />
    </>
  );
}
