// Which machine runs what, and how much an attempt on another one may spend while nobody watches it.

import { LOCAL } from '../../agents/pools.ts';
import type { RunSettings } from '../../plan/plan.ts';
import { type Budget, roundUsd, tokensOf } from '../../spend.ts';
import { latestAttemptId } from '../model/attempt-id.ts';
import { attemptsInFlight, spendOf } from '../model/select.ts';
import type { TaskSpec } from '../model/spec.ts';
import type { Attempt, Leaf, Run } from '../model/state.ts';

/** Undefined for this machine, where a task in place always runs. With no task, it is for the whole result's `verify`. */
export function poolOf(settings: Pick<RunSettings, 'runs_on'>, spec?: TaskSpec): string | undefined {
  const pool = spec?.runs_on ?? settings.runs_on;
  return pool === LOCAL || spec?.isolation === 'none' || spec?.kind === 'approval' ? undefined : pool;
}

export function poolsOf(settings: Pick<RunSettings, 'runs_on'>, specs: readonly TaskSpec[]): string[] {
  return [...new Set([undefined, ...specs].flatMap((spec) => poolOf(settings, spec) ?? []))];
}

/** The attempts that workers have. Unlike any other, they outlast the run's owner. */
export function attemptsAway(run: Run): { leaf: Leaf; attempt: Attempt; pool: string }[] {
  return attemptsInFlight(run).flatMap((each) => (each.attempt.pool ? { ...each, pool: each.attempt.pool } : []));
}

/** Its worker went silent, and none of its work came back. Or no worker ever had it. */
export function isLost({ problem }: Attempt): boolean {
  return problem?.code === 'worker';
}

/** The worker that last worked in this session, if one did. */
export function workerOfSession(run: Run, sessionId: string): string | undefined {
  const attempts = [...run.leaves.values()]
    .flatMap((leaf) => leaf.attempts)
    .filter((attempt) => attempt.sessionId === sessionId && attempt.endedAt && !isLost(attempt));
  if (attempts.length > 0) return attempts.toSorted((a, b) => a.reservedAt - b.reservedAt).at(-1)?.worker;
  const followed = [...run.tasks.values()].find(({ spec }) => spec.followUp?.session?.id === sessionId);
  return followed?.spec.followUp?.session?.worker;
}

/** By attempt, the most that each agent in flight may spend: what it has, and an equal part of what is left. */
export function sharesOf(run: Run): Map<string, Budget> {
  const agents = attemptsInFlight(run).filter(({ leaf }) => leaf.agent);
  const [{ max_tokens, max_usd }, spent] = [run.budget, spendOf(run)];
  const part = (left: number): number => Math.max(0, left) / agents.length;
  return new Map(
    agents.map(({ leaf, attempt: { spend } }) => [
      latestAttemptId(run, leaf),
      {
        max_tokens: max_tokens && tokensOf(spend) + Math.floor(part(max_tokens - tokensOf(spent))),
        max_usd: max_usd && roundUsd(spend.usd + part(max_usd - spent.usd)),
      },
    ]),
  );
}
