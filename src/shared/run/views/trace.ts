import { type Spend, sumSpend } from '../../spend.ts';
import { agentOf, type TaskStatus } from '../model/select.ts';
import type { Leaf, Run } from '../model/state.ts';
import { workedTime } from './timeline.ts';

/** One leaf, as `fanfold trace --json` prints it. The field names are public. */
export interface TraceRow {
  leaf_id: string;
  task: string;
  purpose: Leaf['purpose'];
  /** Of a `best_of` task, from 1. */
  candidate: number | null;
  /** A review's verdict. */
  accepted: boolean | null;
  phase: string | null;
  agent: string | null;
  session_id: string | null;
  status: TaskStatus;
  attempts: number;
  duration_ms: number;
  spend: Spend;
  files: string[];
}

export function traceOf(run: Run, now: number): TraceRow[] {
  const until = run.status === 'running' ? now : run.updatedAt;
  return [...run.leaves.values()].map((leaf) => ({
    leaf_id: leaf.id,
    task: leaf.taskId,
    purpose: leaf.purpose,
    candidate: leaf.candidate ?? null,
    accepted: leaf.verdict?.accepted ?? null,
    phase: run.tasks.get(leaf.taskId)?.spec.call?.phase ?? null,
    agent: agentOf(leaf, leaf.attempts.at(-1)) ?? null,
    session_id: leaf.attempts.findLast(({ sessionId }) => sessionId)?.sessionId ?? null,
    status: leafStatus(run, leaf),
    attempts: leaf.attempts.length,
    duration_ms: leaf.attempts.reduce(
      (sum, { reservedAt, endedAt = until }) => sum + workedTime(run, endedAt) - workedTime(run, reservedAt),
      0,
    ),
    spend: sumSpend(leaf.attempts.map(({ spend }) => spend)),
    files: leaf.attempts.findLast(({ change }) => change)?.change?.files ?? [],
  }));
}

function leafStatus(run: Run, leaf: Leaf): TaskStatus {
  const attempt = leaf.attempts.at(-1);
  if (leaf.wait && run.status === 'running') return 'waiting';
  if (!attempt) return run.tasks.get(leaf.taskId)?.stage === 'failed' ? 'failed' : 'pending';
  if (!attempt.endedAt) return run.status === 'running' ? 'running' : 'pending';
  if (!attempt.problem) return 'done';
  return attempt.problem.code === 'cancelled' ? 'cancelled' : 'failed';
}
