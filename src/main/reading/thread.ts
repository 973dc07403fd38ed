// Runs that follow one another. They share their agents' sessions.
import { fromProblem, refused } from '../../shared/problem.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { sessionsAtWork, threadOf } from '../../shared/run/rules/follow-ups.ts';
import { spendsInSession } from '../../shared/run/rules/past-attempts.ts';
import { type Spend, sumSpend } from '../../shared/spend.ts';
import { selectThread } from '../journal/runs.ts';
import type { Engine } from '../storage/engine.ts';
import { liveRunIds, readRun } from './read-run.ts';

/** Oldest first. */
export async function readThread(engine: Engine, run: Run, except?: string): Promise<Run[]> {
  const ids = await engine.journal.read((db) => selectThread(db, run.info.project, threadOf(run)));
  return Promise.all(ids.filter((id) => id !== except).map((id) => readRun(engine, id)));
}

/**
 * What the session has spent in the thread's other runs since this one began. An agent that reports a running total
 * includes that, and those runs have counted it.
 */
export async function spentElsewhere(engine: Engine, run: Run, sessionId: string): Promise<Spend> {
  const others = await readThread(engine, run, run.info.id);
  return sumSpend(others.flatMap((other) => spendsInSession(other, sessionId, run.createdAt)));
}

/** The session of a call, with all that it has spent in any run. */
export async function acrossThread(
  engine: Engine,
  run: Run,
  { id, spent }: { id: string; spent: Spend },
): Promise<{ id: string; spent: Spend }> {
  return { id, spent: sumSpend([spent, await spentElsewhere(engine, run, id)]) };
}

/** A session takes one call at a time. Within a run the gate sees to that. */
export async function refuseBusySession(engine: Engine, run: Run, sessionIds: readonly string[]): Promise<void> {
  for (const runId of sessionIds.length > 0 ? await liveRunIds(engine) : []) {
    if (runId === run.info.id) continue;
    const other = await readRun(engine, runId);
    if (threadOf(other) !== threadOf(run) || !sessionsAtWork(other).some((id) => sessionIds.includes(id))) continue;
    throw fromProblem(refused(`Run ${runId} is at work in the same agent's session.`, { kind: 'wait_or_stop', runId }));
  }
}
