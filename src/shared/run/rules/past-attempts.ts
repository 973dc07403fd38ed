// What a leaf's attempts so far mean for its next one.

import type { ErrorCode, Problem } from '../../problem.ts';
import { NO_SPEND, type Spend, sumSpend, tokensOf } from '../../spend.ts';
import type { LeafInfo } from '../model/events.ts';
import { findTask, specsOf } from '../model/graph.ts';
import { isCheck, leavesOf } from '../model/select.ts';
import type { Attempt, Leaf, Run } from '../model/state.ts';
import { hasFailedVerify } from './checks.ts';
import { isLost } from './placement.ts';

/** Endings that were Fanfold's doing or the provider's. The session is sound, so it is continued. */
const CUT_SHORT: readonly ErrorCode[] = [
  'timeout',
  'budget',
  'cancelled',
  'interrupted',
  'rate_limit',
  'outage',
  'auth',
];

/** A `verify` that ran and failed has finished too: that is its result. */
export function finishedAttempt(leaf: Leaf | undefined): Attempt | undefined {
  const attempt = leaf?.attempts.at(-1);
  return attempt?.endedAt && (!attempt.problem || hasFailedVerify(leaf)) ? attempt : undefined;
}

/** The last attempt that could have changed anything. */
export function lastAtWork(leaf: Leaf | undefined): Attempt | undefined {
  return leaf?.attempts.findLast((each) => each.launchedAt && !wasTurnedAway(each) && !isLost(each));
}

/** Whether the model has replied in this session. Until it has, the CLI may not have saved the leaf's prompt there. */
export function hasReplied(leaf: Leaf | undefined, sessionId: string | undefined): boolean {
  const replies = leaf?.attempts.filter(({ answeredAt, spend }) => answeredAt || spend.output_tokens > 0);
  return (
    sessionId !== undefined && (replies ?? []).some((attempt) => attempt.sessionId === sessionId && !isLost(attempt))
  );
}

export function wasCutShort(attempt: Attempt | undefined): boolean {
  return attempt?.problem !== undefined && CUT_SHORT.includes(attempt.problem.code);
}

/** If the last attempt failed after the model had begun, as when its CLI crashes: how often that session has failed so. */
export function failuresInSession(leaf: Leaf | undefined): number {
  const last = lastAtWork(leaf);
  if (last?.problem?.code !== 'agent_error' || !hasReplied(leaf, last.sessionId)) return 0;
  const inSession = leaf?.attempts.filter(({ sessionId }) => sessionId === last.sessionId) ?? [];
  return inSession.filter(({ problem }) => problem?.code === 'agent_error').length;
}

/** It never reached a model, as after a resume in a shell with no API key, so the session is as it was. */
function wasTurnedAway({ problem, spend }: Attempt): boolean {
  return (problem?.code === 'auth' || problem?.code === 'agent_missing') && tokensOf(spend) === 0;
}

export function latestAttempt(run: Run, leafId: string): { leaf: Leaf; attempt: Attempt; number: number } {
  const leaf = run.leaves.get(leafId);
  const attempt = leaf?.attempts.at(-1);
  if (!leaf || !attempt) throw new Error(`Leaf ${leafId} has no attempt.`);
  return { leaf, attempt, number: leaf.attempts.length };
}

/** What the ended attempts of a session are known to have spent, in this run and in one that it reuses or follows. */
export function sessionSpend(run: Run, sessionId: string): Spend {
  const leaves = [...run.leaves.values()];
  const inherited = leaves.find(({ reused, attempts }) => reused && attempts.at(-1)?.sessionId === sessionId);
  const followed = specsOf(run).find(({ followUp }) => followUp?.session?.id === sessionId)?.followUp?.session;
  return sumSpend([inherited?.reused?.sessionSpend ?? followed?.spent ?? NO_SPEND, ...spendsInSession(run, sessionId)]);
}

/** Of each ended attempt of this run that was in the session, and began after `since`. */
export function spendsInSession(run: Run, sessionId: string, since = -1): Spend[] {
  const ended = [...run.leaves.values()]
    .flatMap((leaf) => leaf.attempts.filter((attempt) => !isLost(attempt)))
    .filter(({ sessionId: id, reservedAt, endedAt }) => id === sessionId && endedAt && reservedAt > since);
  // An ACP agent can report its cost and not all of its tokens.
  return ended.map(({ spend }) => (spend.estimated ? { ...NO_SPEND, usd: spend.usd } : spend));
}

/** Why the latest work of this leaf's task, or of its candidate, is still only in a clone, if it is. */
export function unsavedWork(run: Run, { taskId, candidate }: LeafInfo): Problem | undefined {
  const work = leavesOf(run, findTask(run, taskId)).filter((leaf) => leaf.candidate === candidate && !isCheck(leaf));
  return work.flatMap(({ attempts }) => attempts).findLast(({ launchedAt }) => launchedAt)?.unsaved;
}
