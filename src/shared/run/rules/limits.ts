// What a run's limits allow, and what to say when they do not.

import type { PublicAgent } from '../../agents/agent.ts';
import { isPriced } from '../../agents/describe.ts';
import { formatUsd, withCommas } from '../../format.ts';
import type { Problem } from '../../problem.ts';
import { FanfoldError } from '../../problem.ts';
import { remedy } from '../../remedy.ts';
import type { Budget } from '../../spend.ts';
import { type Spend, tokensOf } from '../../spend.ts';
import { listNames } from '../../text.ts';
import { spendOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';
import { agentNameOf } from '../model/task.ts';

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
  if (task.spec.kind !== 'agent') return undefined;
  return task.spec.reserve_tokens ?? run.info.agents.find(({ name }) => name === agentNameOf(task))?.reserve_tokens;
}

function outOfBudget(run: Run, message: string, limit: 'tokens' | 'usd'): Problem {
  return { code: 'budget', message, ...remedy({ kind: 'raise_budget', runId: run.info.id, limit }) };
}

/** A limit in dollars alone would not stop an agent that reports no cost. */
export function requireBudget(budget: Budget, used: readonly Pick<PublicAgent, 'name' | 'harness' | 'price'>[]): void {
  const unpriced = used.filter((agent) => !isPriced(agent)).map(({ name }) => name);
  if (budget.max_tokens !== undefined || (budget.max_usd !== undefined && unpriced.length === 0)) return;
  throw new FanfoldError('refused', {
    message:
      budget.max_usd === undefined
        ? 'A run over MCP needs a budget, and this one has none.'
        : `A run over MCP needs a budget, and \`max_usd\` does not limit agents with no price: ${listNames(unpriced)}.`,
    next: 'Call again with `max_tokens`. Allow about 3,000,000 for each task that changes code.',
  });
}
