// The rules of the gate that every attempt passes before it launches.
import { formatUsd, withCommas } from '../format.ts';
import type { Problem } from '../problem.ts';
import type { Wait } from './events.ts';
import { attemptsInFlight, spendOf, tokenMeter } from './select.ts';
import { type Spend, tokensOf } from './spend.ts';
import type { Run } from './state.ts';

/** A leaf's request to launch. */
export interface Ticket {
  leafId: string;
  /** Absent for a command, which costs no tokens. */
  model?: { agent: string; reserveTokens: number; maxParallel?: number; sessionId?: string };
}

export type Admission =
  { kind: 'admit'; tokens: number } | { kind: 'wait'; wait: Wait } | { kind: 'refuse'; problem: Problem };

/** Takes the tickets in order, each against the room that those before it left. */
export function admitTickets(
  run: Run,
  tickets: readonly Ticket[],
  medianSpend: (agent: string) => number,
  now: number,
): Admission[] {
  const flying = attemptsInFlight(run).map(({ leaf, attempt }) => ({ agent: leaf.agent, session: attempt.sessionId }));
  const { max_tokens: maxTokens = Infinity } = run.budget;
  const spend = spendOf(run);
  let { spent, reserved } = tokenMeter(run);

  const admit = ({ model }: Ticket): Admission => {
    const wait = (wait: Wait): Admission => ({ kind: 'wait', wait });
    let tokens = 0;
    if (model) {
      const problem = refusalAt(run, spend, model.reserveTokens);
      if (problem) return { kind: 'refuse', problem };
      const until = run.holds.get(model.agent)?.until ?? 0;
      if (until > now) return wait({ reason: 'rate_limit', until });
      if (model.sessionId && flying.some(({ session }) => session === model.sessionId)) {
        return wait({ reason: 'session' });
      }
      if (flying.filter(({ agent }) => agent === model.agent).length >= (model.maxParallel ?? Infinity)) {
        return wait({ reason: 'max_parallel' });
      }
      // Alone, a call needs only its floor, so a call that can fit never waits for ever.
      const alone = flying.every(({ agent }) => agent === undefined);
      tokens = alone ? model.reserveTokens : Math.max(model.reserveTokens, medianSpend(model.agent));
      if (spent + reserved + tokens > maxTokens) return wait({ reason: 'budget', needs: tokens });
    }
    if (flying.length >= run.info.settings.concurrency) return wait({ reason: 'slot' });
    flying.push({ agent: model?.agent, session: model?.sessionId });
    reserved += tokens;
    return { kind: 'admit', tokens };
  };
  return tickets.map(admit);
}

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
    const message = `The run passed its limit of ${withCommas(run.budget.max_tokens ?? 0)} tokens.`;
    return { code: 'budget', message, next: raise(run, '--max-tokens') };
  }
  if (over.usd > 0) {
    const message = `The run passed its limit of ${formatUsd(run.budget.max_usd ?? 0)}.`;
    return { code: 'budget', message, next: raise(run, '--max-usd') };
  }
  return undefined;
}

/** Why a call with this reservation can never start, if it cannot. */
export function budgetRefusal(run: Run, reserveTokens: number): Problem | undefined {
  return refusalAt(run, spendOf(run), reserveTokens);
}

function refusalAt(run: Run, spend: Spend, reserveTokens: number): Problem | undefined {
  const { max_tokens: maxTokens = Infinity, max_usd: maxUsd = Infinity } = run.budget;
  if (tokensOf(spend) + reserveTokens > maxTokens) return noRoom(run, reserveTokens, tokensOf(spend), maxTokens);
  return spend.usd >= maxUsd ? noMoney(run, spend.usd, maxUsd) : undefined;
}

function noRoom(run: Run, needs: number, spent: number, limit: number): Problem {
  const left = withCommas(Math.max(0, limit - spent));
  return {
    code: 'budget',
    message: `Not started: the call reserves ${withCommas(needs)} tokens, and ${left} of the run's ${withCommas(limit)} are left.`,
    next: raise(run, '--max-tokens'),
  };
}

function noMoney(run: Run, usd: number, limit: number): Problem {
  return {
    code: 'budget',
    message: `Not started: the run has cost ${formatUsd(usd)} of its ${formatUsd(limit)}.`,
    next: raise(run, '--max-usd'),
  };
}

function raise(run: Run, flag: string): string {
  return `Raise the limit to go on: fanfold resume ${run.info.id} ${flag} N`;
}
