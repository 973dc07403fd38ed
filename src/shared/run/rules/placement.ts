// Which machine runs what, and how much an attempt on another one may spend while nobody watches it.

import { LOCAL } from '../../agents/pools.ts';
import type { RunSettings } from '../../plan/plan.ts';
import { type Budget, roundUsd, tokensOf } from '../../spend.ts';
import { latestAttemptId } from '../model/attempt-id.ts';
import type { RunFact } from '../model/events.ts';
import { attemptsInFlight, spendOf } from '../model/select.ts';
import type { TaskSpec } from '../model/spec.ts';
import type { Attempt, Leaf, Run } from '../model/state.ts';

/** Undefined for this machine, where a task in place always runs. With no task, it is for the whole result's `verify`. */
export function poolOf(settings: Pick<RunSettings, 'runs_on'>, spec?: TaskSpec): string | undefined {
  // Only `--on local` leaves that in the settings, and it wins over the tasks' own keys.
  const pool = settings.runs_on === LOCAL ? LOCAL : (spec?.runs_on ?? settings.runs_on);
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

/**
 * By attempt, the most that each agent at a worker may spend: what it has spent and reserved, and an equal part of what
 * is free. An agent on the owner's machine needs none, since it ends with the owner.
 */
export function sharesOf(run: Run): Map<string, Budget> {
  const agents = attemptsAway(run).filter(({ leaf }) => leaf.agent);
  const [{ max_tokens, max_usd }, spent] = [run.budget, spendOf(run)];
  /** Each attempt's share of `left`, given what it has `reserved` and not spent yet. */
  function divide(left: number, reserved: (attempt: Attempt) => number): (attempt: Attempt) => number {
    const held = agents.reduce((sum, { attempt }) => sum + Math.max(0, reserved(attempt)), 0);
    const covered = Math.min(held, Math.max(0, left));
    return (attempt) =>
      (held && (covered * Math.max(0, reserved(attempt))) / held) + Math.max(0, left - held) / agents.length;
  }
  const tokens = divide((max_tokens ?? 0) - tokensOf(spent), (each) => each.reservedTokens - tokensOf(each.spend));
  const usd = divide((max_usd ?? 0) - spent.usd, (each) => (each.reservedUsd ?? 0) - each.spend.usd);
  return new Map(
    agents.map(({ leaf, attempt }) => [
      latestAttemptId(run, leaf),
      {
        max_tokens: max_tokens && tokensOf(attempt.spend) + Math.floor(tokens(attempt)),
        max_usd: max_usd && roundUsd(attempt.spend.usd + usd(attempt)),
      },
    ]),
  );
}

/** Those whose work these facts make worthless, or send in another direction. */
export function attemptsOvertaken(run: Run, facts: readonly RunFact[]): ReturnType<typeof attemptsAway> {
  const ids = facts.flatMap((fact) => {
    if (fact.type === 'graph.edited')
      return [...fact.effects.again, ...fact.effects.restarted, ...fact.effects.removed];
    if (fact.type === 'graph.skipped') return fact.isSkipped ? fact.taskIds : [];
    return fact.type === 'task.revised' || fact.type === 'task.ended' ? fact.taskId : [];
  });
  const isNamed = ({ taskId }: Leaf): boolean =>
    [taskId, run.tasks.get(taskId)?.item?.group].some((id) => id && ids.includes(id));
  return ids.length > 0 ? attemptsAway(run).filter(({ leaf }) => isNamed(leaf)) : [];
}
