// What all runs have spent lately, by day, repository and agent.

import type { Spend } from '../../spend.ts';
import { NO_SPEND, sumSpend } from '../../spend.ts';
import type { RunSummary } from './summary.ts';

export interface DaySpend {
  /** Its place among the days that were asked for. */
  day: number;
  repo: string;
  agent: string;
  spend: Spend;
}

/** `starts` are the times at which the days begin, in order. */
export function spendByDay(runs: readonly RunSummary[], starts: readonly number[]): DaySpend[] {
  const byKey = new Map<string, DaySpend>();
  for (const { project: repo, spending } of runs) {
    for (const { at, agent, spend } of spending) {
      const day = starts.findLastIndex((start) => start <= at);
      const key = `${day}\0${repo}\0${agent}`;
      if (day >= 0) byKey.set(key, { day, repo, agent, spend: sumSpend([byKey.get(key)?.spend ?? NO_SPEND, spend]) });
    }
  }
  return [...byKey.values()];
}
