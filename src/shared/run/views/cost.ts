import { formatCost } from '../../format.ts';
import { type Payer, type Spend, sumSpend } from '../../spend.ts';
import { agentOf } from '../model/select.ts';
import type { Leaf, Run } from '../model/state.ts';

/** The dollars of some leaves, and whose they are. */
export interface Cost {
  spend: Spend;
  /** The agents whose tokens are not in them. */
  unpriced: string[];
  payers: { agent: string; payer: Payer }[];
}

export function costOf(run: Run, leaves: readonly Leaf[] = [...run.leaves.values()]): Cost {
  const [agents, unpriced] = [new Set<string>(), new Set<string>()];
  for (const leaf of leaves) {
    for (const attempt of leaf.attempts) {
      const agent = agentOf(leaf, attempt) ?? '';
      agents.add(agent);
      if (attempt.spend.unpriced) unpriced.add(agent);
    }
  }
  return {
    spend: sumSpend(leaves.flatMap(({ attempts }) => attempts.map(({ spend }) => spend))),
    unpriced: [...unpriced],
    payers: [...run.payers].flatMap(([agent, payer]) => (agents.has(agent) ? { agent, payer } : [])),
  };
}

/** What follows an amount that a subscription covers, wholly or in part. */
export function priceBasis({ payers }: Cost): string {
  return payers.some(({ payer }) => payer.isSubscription) ? ' at API prices' : '';
}

export function describeCost(cost: Cost): string {
  return formatCost(cost.spend) + priceBasis(cost);
}

/** "your Claude subscription (coder, reviewer)", one for each payer. */
export function describePayers({ payers }: Cost): string[] {
  const byName = Map.groupBy(payers, ({ payer }) => payer.name);
  return [...byName].map(([name, same]) => `${name} (${same.map(({ agent }) => agent).join(', ')})`);
}
