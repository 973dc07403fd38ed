// What a run's limits allow, and what to say when they do not.
import { formatUsd, withCommas } from '../../format.ts';
import type { Problem } from '../../problem.ts';
import { type Spend, tokensOf } from '../../spend.ts';
import { plannedTask } from '../model/groups.ts';
import { spendOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';

/** By how much the run has passed its limits. */
export function overshootOf(run: Run): { tokens: number; usd: number } {
  const spend = spendOf(run);
  const { max_tokens: maxTokens = Infinity, max_usd: maxUsd = Infinity } = run.budget;
  return {
    tokens: Math.max(0, tokensOf(spend) - maxTokens),
    usd: Math.max(0, Number((spend.usd - maxUsd).toFixed(9))),
  };
}

/** The reason to stop every agent, once a limit is crossed. */
export function crossedLimit(run: Run): Problem | undefined {
  const over = overshootOf(run);
  if (over.tokens > 0) {
    return outOfBudget(run, `The run passed its limit of ${withCommas(run.budget.max_tokens ?? 0)} tokens.`, 'tokens');
  }
  return over.usd > 0
    ? outOfBudget(run, `The run passed its limit of ${formatUsd(run.budget.max_usd ?? 0)}.`, 'usd')
    : undefined;
}

/** Why a call with this reservation can never start, if it cannot. */
export function budgetRefusal(run: Run, reserveTokens: number, spend: Spend = spendOf(run)): Problem | undefined {
  const { max_tokens: maxTokens = Infinity, max_usd: maxUsd = Infinity } = run.budget;
  const needed = tokensOf(spend) + reserveTokens;
  const leastUsd = formatUsd(Math.floor(spend.usd * 100 + 1) / 100);
  if (needed > maxTokens) {
    const left = withCommas(Math.max(0, maxTokens - tokensOf(spend)));
    const least = `${withCommas(needed)} tokens${spend.usd >= maxUsd ? ` and ${leastUsd}` : ''}`;
    const message = `Not started: the call reserves ${withCommas(reserveTokens)} tokens, and ${left} of the run's ${withCommas(maxTokens)} are left. It needs a limit of at least ${least}.`;
    return outOfBudget(run, message, 'tokens');
  }
  if (spend.usd < maxUsd) return undefined;
  const message = `Not started: the run has cost ${formatUsd(spend.usd)} of its ${formatUsd(maxUsd)}. It needs a limit of at least ${leastUsd}.`;
  return outOfBudget(run, message, 'usd');
}

/** What a call of the task's own agent reserves at least. Nothing for a command or an approval. */
export function leastTokensOf(run: Run, task: TaskState): number | undefined {
  const planned = plannedTask(run, task);
  const own = planned?.kind === 'agent' ? planned.reserve_tokens : undefined;
  return own ?? run.info.agents.find(({ name }) => name === task.agent)?.reserve_tokens;
}

function outOfBudget(run: Run, message: string, limit: 'tokens' | 'usd'): Problem {
  return { code: 'budget', message, next: `Raise the limit to go on: fanfold resume ${run.info.id} --max-${limit} N` };
}
