import { formatPartlyPriced, formatUsd } from '../format.ts';
import { sumSpend } from './spend.ts';
import type { Leaf, Run } from './state.ts';

/** The dollars known so far, and the agents whose tokens are not in them. */
export interface Cost {
  usd: number;
  unpriced: string[];
  /** These tell their cost when their call ends. */
  due: string[];
}

export function costOf(run: Run, leaves: readonly Leaf[] = [...run.leaves.values()]): Cost {
  const [unpriced, due] = [new Set<string>(), new Set<string>()];
  for (const { agent = '', attempts } of leaves) {
    for (const { spend, endedAt } of attempts) {
      if (!spend.unpriced) continue;
      const isLive = endedAt === undefined && run.status === 'running';
      const tellsLater = run.info.agents.some(({ name, harness }) => name === agent && harness === 'claude');
      (isLive && tellsLater ? due : unpriced).add(agent);
    }
  }
  const { usd } = sumSpend(leaves.flatMap(({ attempts }) => attempts.map(({ spend }) => spend)));
  return { usd, unpriced: [...unpriced], due: [...due] };
}

/** $1.21, or what is missing from it. */
export function describeCost({ usd, unpriced, due }: Cost): string {
  if (unpriced.length > 0) return formatPartlyPriced(usd);
  if (due.length > 0) return usd > 0 ? `${formatUsd(usd)} so far` : 'cost to come';
  return formatUsd(usd);
}
