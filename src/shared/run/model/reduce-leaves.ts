// The reducer's part for the events of leaves and their attempts.

import { NO_SPEND, sumSpend } from '../../spend.ts';
import type { LeafInfo, RunEvent } from './events.ts';
import type { MutableRun } from './mutable-run.ts';
import { changeTask, clearWait, setLeaf } from './mutable-run.ts';
import { isCheck, queuedSince } from './select.ts';
import type { Attempt, Run } from './state.ts';

type LeafEvent = Extract<RunEvent, { type: `${'leaf' | 'attempt' | 'session'}.${string}` }>;

export function isOfLeaves(event: RunEvent): event is LeafEvent {
  return /^(leaf|attempt|session)\./.test(event.type);
}

export function applyToLeaves(run: MutableRun, event: LeafEvent): Partial<Run> {
  const { at } = event;
  const touched = { updatedAt: at };
  switch (event.type) {
    case 'leaf.reviewed':
      setLeaf(run, event.leafId, () => ({ verdict: event.verdict }));
      return touched;
    case 'leaf.requested': {
      const { id, taskId, candidate } = event.leaf;
      clearWait(run, run.tasks.get(taskId), candidate);
      changeTask(run, taskId, ({ leafIds }) => ({ leafIds: withLatest(run, leafIds, event.leaf) }));
      run.leaves.set(id, { attempts: [], ...event.leaf, ...run.leaves.get(id), taskId, requestedAt: at });
      const { key = '', insteadOf } = event.leaf.carries ?? {};
      const work = run.carried.get(key);
      return work && !work.insteadOf
        ? { ...touched, carried: new Map(run.carried).set(key, { ...work, insteadOf }) }
        : touched;
    }
    case 'leaf.rebased': {
      const change = run.leaves.get(event.leafId)?.attempts.at(-1)?.change;
      setLeaf(run, event.leafId, ({ start }) => ({ start: start && { ...start, commit: event.start } }));
      setAttempt(run, event.leafId, { change: change && { ...change, commit: event.commit } });
      return touched;
    }
    case 'leaf.reused': {
      const { change, sessionSpend, verdict, taskFailedChecks } = event;
      const times = { queuedAt: at, reservedAt: at, launchedAt: at, endedAt: at };
      const attempts = event.attempts.map((attempt, index, all): Attempt => {
        const result = index === all.length - 1 && { answeredAt: at, change };
        return { ...attempt, ...times, ...result, reservedTokens: 0, spend: NO_SPEND };
      });
      setLeaf(run, event.leafId, () => ({ attempts, reused: { sessionSpend }, verdict, taskFailedChecks }));
      return touched;
    }
    case 'leaf.waiting':
      setLeaf(run, event.leafId, () => ({ wait: event.wait }));
      return touched;
    case 'attempt.reserved': {
      const { tokens: reservedTokens, usd: reservedUsd, sessionId, agent, pool } = event;
      const attempt = { reservedAt: at, reservedTokens, reservedUsd, sessionId, agent, pool, spend: NO_SPEND };
      setLeaf(run, event.leafId, (leaf) => ({
        wait: undefined,
        attempts: [...leaf.attempts, { ...attempt, queuedAt: queuedSince(leaf) }],
      }));
      run.inFlight.add(event.leafId);
      return touched;
    }
    case 'attempt.launched':
      setAttempt(run, event.leafId, {
        launchedAt: at,
        workspace: event.workspace,
        from: event.from,
        worker: event.worker,
      });
      setLeaf(run, event.leafId, () => ({ wait: undefined }));
      return touched;
    case 'attempt.exited':
      setAttempt(run, event.leafId, { exitedAt: at });
      return touched;
    case 'attempt.session':
      setAttempt(run, event.leafId, { sessionId: event.sessionId });
      return touched;
    case 'session.abandoned':
      setAttempt(run, event.leafId, { isSessionOver: true });
      return touched;
    case 'attempt.spent':
      setAttempt(run, event.leafId, { spend: event.spend });
      return touched;
    case 'attempt.answered':
      setAttempt(run, event.leafId, { answeredAt: at, text: event.text });
      return touched;
    case 'attempt.ended': {
      const { spend, problem, change, partialText, unsaved } = event;
      setAttempt(run, event.leafId, {
        endedAt: at,
        spend,
        problem,
        change,
        unsaved,
        ...(partialText && { text: partialText }),
      });
      setLeaf(run, event.leafId, () => ({ wait: undefined }));
      run.inFlight.delete(event.leafId);
      return { ...touched, settledSpend: sumSpend([run.settledSpend, spend]) };
    }
    case 'attempt.charged':
      setLeaf(run, event.leafId, ({ attempts }) => ({
        attempts: attempts.map((each, index) =>
          index + 1 === event.number ? { ...each, spend: sumSpend([each.spend, event.more]) } : each,
        ),
      }));
      return { settledSpend: sumSpend([run.settledSpend, event.more]) };
    case 'attempt.saved':
      setAttempt(run, event.leafId, { problem: event.problem, change: event.change, unsaved: undefined });
      return {};
  }
}

/**
 * Moves a leaf to the end of its task's list. A resume asks again for each leaf from the first on, so a known leaf takes
 * along all that followed from the same first leaf. Otherwise the task's oldest work would for a while look like its latest.
 */
function withLatest(run: MutableRun, leafIds: readonly string[], leaf: LeafInfo): string[] {
  const originOf = (id: string): string => run.leaves.get(id)?.origin ?? id;
  const origin = leaf.origin ?? leaf.id;
  const isReplay = leafIds.includes(leaf.id) && originOf(leaf.id) === origin;
  const latest = isReplay
    ? leafIds.filter((id) => originOf(id) === origin)
    : [...checkedEarlierWork(run, leafIds, leaf), leaf.id];
  return [...leafIds.filter((id) => !latest.includes(id)), ...latest];
}

/**
 * The leaves that a new check looks at, if they are not the task's latest work. That happens when a reused task has
 * another `verify` or `review` now. They move to the end too, so that the result is the work that was checked.
 */
function checkedEarlierWork(run: MutableRun, leafIds: readonly string[], { checks, candidate }: LeafInfo): string[] {
  if (checks === undefined) return [];
  const work = leafIds
    .flatMap((id) => run.leaves.get(id) ?? [])
    .filter((each) => each.candidate === candidate && !isCheck(each));
  const own = work.filter(({ id, repairs }) => id === checks || repairs === checks);
  return own.at(-1) === work.at(-1) ? [] : own.map(({ id }) => id);
}

function setAttempt(run: MutableRun, leafId: string, changes: Partial<Attempt>): void {
  setLeaf(run, leafId, ({ attempts }) => ({
    attempts: attempts.map((attempt, index) => (index === attempts.length - 1 ? { ...attempt, ...changes } : attempt)),
  }));
}
