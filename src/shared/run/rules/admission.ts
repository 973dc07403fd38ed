// The rules of the gate that every attempt passes before it launches.

import type { Problem } from '../../problem.ts';
import { NO_SPEND, type Spend, sumSpend, tokensOf } from '../../spend.ts';
import { MAX_CONCURRENCY } from '../../yaml/limits.ts';
import type { Wait } from '../model/events.ts';
import { agentOf, attemptsInFlight, reservedOf, spendOf } from '../model/select.ts';
import type { Run } from '../model/state.ts';
import { budgetRefusal } from './limits.ts';

/** So much of each limit. */
export interface Amount {
  tokens: number;
  usd: number;
}

interface ModelTicket {
  agent: string;
  /** The least that it reserves. The dollars are a guess, for an agent with no history. */
  least: Amount;
  maxParallel?: number;
  sessionId?: string;
  /** It leaves the queue rather than wait long for its agent's provider. */
  hasFallback?: boolean;
}

/** A leaf's request to launch. */
export interface Ticket {
  leafId: string;
  /** Absent for a command, which costs no tokens. */
  model?: ModelTicket;
  /** Absent for this machine. */
  pool?: string;
}

export type Admission =
  { kind: 'admit'; reserves: Amount } | { kind: 'wait'; wait: Wait } | { kind: 'refuse'; problem: Problem };

const NOTHING: Amount = { tokens: 0, usd: 0 };

/** What a call will probably take to finish, given a `typical` task of its agent and what its leaf has `spent`. */
function needOf({ least }: ModelTicket, typical: Amount, spent: Spend): Amount {
  const tokens = Math.max(least.tokens, typical.tokens - tokensOf(spent));
  return { tokens, usd: typical.usd > 0 && typical.tokens > 0 ? (tokens * typical.usd) / typical.tokens : least.usd };
}

/** Takes the tickets in order, each against the room that those before it left. */
export function admitTickets(
  run: Run,
  tickets: readonly Ticket[],
  typical: (agent: string) => Amount,
  now: number,
): Admission[] {
  const inFlight = attemptsInFlight(run);
  const flying = inFlight.map(({ leaf, attempt }) => ({ agent: agentOf(leaf, attempt), session: attempt.sessionId }));
  let here = inFlight.filter(({ attempt }) => !attempt.pool).length;
  const { max_tokens: maxTokens = Infinity, max_usd: maxUsd = Infinity } = run.budget;
  const [spend, reserved] = [spendOf(run), reservedOf(run)];
  const free = { tokens: maxTokens - tokensOf(spend) - reserved.tokens, usd: maxUsd - spend.usd - reserved.usd };
  // Estimated dollars in flight may turn out lower, so they make a call wait but are no reason to refuse it.
  const mayFall = inFlight.some(({ attempt }) => attempt.spend.usd_estimated);
  const wait = (wait: Wait): Admission => ({ kind: 'wait', wait });

  function obstacleFor(model: ModelTicket): Admission | undefined {
    const problem =
      run.stoppedAgents.get(model.agent) ??
      budgetRefusal(run, model.least.tokens, mayFall ? { ...spend, usd: 0 } : spend);
    if (problem) return { kind: 'refuse', problem };
    const hold = run.holds.get(model.agent);
    if (hold && hold.until > now) {
      const { code = 'rate_limit', until, reason: message, isLong } = hold;
      return isLong && model.hasFallback
        ? { kind: 'refuse', problem: { code, message } }
        : wait({ reason: code, until });
    }
    if (model.sessionId && flying.some(({ session }) => session === model.sessionId))
      return wait({ reason: 'session' });
    const parallel = flying.filter(({ agent }) => agent === model.agent).length;
    return parallel >= (model.maxParallel ?? Infinity) ? wait({ reason: 'max_parallel' }) : undefined;
  }

  function admit({ leafId, model, pool }: Ticket, takesWhatIsLeft: boolean): Admission {
    const obstacle = model && obstacleFor(model);
    if (obstacle) return obstacle;
    const spent = model ? sumSpend(run.leaves.get(leafId)?.attempts.map(({ spend }) => spend) ?? []) : NO_SPEND;
    const need = model ? needOf(model, typical(model.agent), spent) : NOTHING;
    if (model && !takesWhatIsLeft) {
      if (need.tokens > free.tokens) return wait({ reason: 'budget', needs: need.tokens });
      if (need.usd > free.usd) return wait({ reason: 'budget', needs: need.tokens, needs_usd: need.usd });
    }
    if (flying.length >= run.info.settings.concurrency || (!pool && here >= MAX_CONCURRENCY))
      return wait({ reason: 'slot' });
    if (!pool) here += 1;
    flying.push({ agent: model?.agent, session: model?.sessionId });
    const reserves = model
      ? { tokens: Math.min(need.tokens, free.tokens), usd: Math.min(need.usd, free.usd) }
      : NOTHING;
    free.tokens -= reserves.tokens;
    free.usd -= reserves.usd;
    return { kind: 'admit', reserves };
  }

  // Admit the calls that the budget can cover. If that leaves no agent at work, the first one that waits may try with
  // what is left.
  const admissions = tickets.map((ticket) => admit(ticket, false));
  const first = admissions.findIndex((each) => each.kind === 'wait' && each.wait.reason === 'budget');
  const ticket = flying.every(({ agent }) => agent === undefined) ? tickets[first] : undefined;
  return ticket ? admissions.with(first, admit(ticket, true)) : admissions;
}
