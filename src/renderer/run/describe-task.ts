import { formatDuration, formatSpentTokens, formatTokens, formatUsd, plural } from '../../shared/format.ts';
import type { Wait } from '../../shared/run/model/events.ts';
import { inputsOf } from '../../shared/run/model/graph.ts';
import {
  changedNothing,
  changeOf,
  isReused,
  taskSpend,
  tokenMeter,
  waitingLeafOf,
  waitOf,
} from '../../shared/run/model/select.ts';
import { isStale } from '../../shared/run/model/stale.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { hasEnded, isApproval, isGroup, questionOf, waitsFor } from '../../shared/run/model/task.ts';
import { awaitsApproval } from '../../shared/run/rules/approvals.ts';
import { isCarried } from '../../shared/run/rules/carry.ts';
import { taskActivity } from '../../shared/run/rules/checks.ts';
import { latestWaitOf } from '../../shared/run/views/report.ts';
import { taskTime } from '../../shared/run/views/timeline.ts';
import { tokensOf } from '../../shared/spend.ts';

/** One line on a task: why it waits or failed, or else what it has taken. */
export function describeTask(run: Run, task: TaskState, now: number, filesSoFar?: number): string {
  const wait = waitOf(run, task);
  const earlierWait = wait ? undefined : latestWaitOf(run, task);
  if (earlierWait) return earlierWait.message;
  if ('problem' in task) return task.problem.message;
  if (questionOf(task)) return `Asks: ${questionOf(task)}`;
  if (isStale(run, task) && task.stage === 'done') return 'Stale until you resume';
  if (task.stage === 'omitted') return task.reason;
  if (isGroup(task) && task.stage === 'done') return 'No items';
  if (isApproval(task) && task.stage === 'done') return 'Approved';
  if (waitsFor(task, 'choice')) return 'Needs your choice';
  if (wait) return describeWait(run, task, wait, now);
  if (task.stage === 'pending') return describePending(run, task);
  const spend = taskSpend(run, task);
  const files = filesSoFar ?? changeOf(run, task)?.files.length ?? 0;
  const activity = taskActivity(run, task);
  const facts = [
    isCarried(run, task) && 'Carried over',
    activity && activity.charAt(0).toUpperCase() + activity.slice(1),
    task.stage === 'done' && isReused(run, task) ? 'No cost' : timeTaken(run, task, now),
    tokensOf(spend) > 0 && formatSpentTokens(spend),
    changedNothing(run, task) ? 'no changes' : files > 0 && plural(files, 'file'),
  ];
  return facts.filter(Boolean).join(' · ');
}

export function timeTaken(run: Run, task: TaskState, now: number): string | undefined {
  const time = taskTime(run, task, now);
  if (time === undefined || isApproval(task)) return undefined;
  // Tenths would only jitter on a clock that ticks once a second.
  return formatDuration(task.endedAt === undefined ? Math.floor(time / 1000) * 1000 : time);
}

function describePending(run: Run, task: TaskState): string {
  if (task.isSkipped) return 'Given up';
  const unfinished = inputsOf(run, task).flatMap((input) => (hasEnded(input) ? [] : input.id));
  if (unfinished.length > 0) return `After ${unfinished.join(', ')}`;
  if (awaitsApproval(run)) return 'Starts when you approve';
  return run.status === 'running' ? 'Next, when a slot is free' : 'Starts when you resume';
}

function describeWait(run: Run, task: TaskState, wait: Wait, now: number): string {
  switch (wait.reason) {
    case 'pool':
      return wait.message;
    case 'slot':
      return 'Needs a free slot';
    case 'max_parallel':
      return `${waitingLeafOf(run, task)?.agent} is at max_parallel`;
    case 'session':
      return 'Its session is in use';
    case 'budget':
      if (wait.needs_usd) return `Needs ${formatUsd(wait.needs_usd)} of the budget`;
      return `Needs ${formatTokens(wait.needs)}, ${formatTokens(tokenMeter(run).free ?? 0)} free`;
    case 'rate_limit':
      return `Rate limit, ${formatDuration(wait.until - now)} left`;
    case 'outage':
      return `Outage, next try in ${formatDuration(wait.until - now)}`;
  }
}
