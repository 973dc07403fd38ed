// Where a run's time went. Times are milliseconds of work: the gap before a resume does not count.

import { membersOf } from '../model/graph.ts';
import { attemptsOf, leavesOf, machinesOf, queuedSince } from '../model/select.ts';
import type { Leaf, Run, TaskState } from '../model/state.ts';
import { dependencyIdsOf } from '../model/task.ts';

export type Activity = 'waiting' | 'workspace' | 'agent' | 'capture';

export interface Stretch {
  activity: Activity;
  from: number;
  to: number;
}

/** How long the run had been worked on at the moment `at`. */
export function workedTime(run: Run, at: number): number {
  return run.periods.reduce((sum, { from, to = at }) => sum + Math.max(0, Math.min(to, at) - from), 0);
}

/** How long a task has taken, over the same attempts as its tokens. It leaves out a pause before a resume or an answer. */
export function taskTime(run: Run, task: TaskState, now: number): number | undefined {
  const { startedAt, endedAt = now } = task;
  const spans = membersOf(run, task)
    .flatMap((each) => attemptsOf(run, each))
    .map((attempt) => ({ from: attempt.reservedAt, to: attempt.endedAt ?? now }))
    .concat(startedAt === undefined ? [] : { from: startedAt, to: endedAt })
    .sort((a, b) => a.from - b.from);
  // Candidates and items work at the same time, and that counts once.
  let [total, reached] = [0, 0];
  for (const { from, to } of spans) {
    total += Math.max(0, workedTime(run, to) - workedTime(run, Math.max(from, reached)));
    reached = Math.max(reached, to);
  }
  return spans.length > 0 ? total : undefined;
}

/** A row of the timeline. */
export interface Lane {
  task: TaskState;
  candidate?: number;
  stretches: Stretch[];
  /** The workers that it ran at. */
  machines: string[];
}

/** The task's own row, and then one for each of its candidates, since those work at the same time. */
export function lanesOf(run: Run, task: TaskState, now: number): Lane[] {
  const leaves = leavesOf(run, task);
  const candidates = task.candidates?.map((_, index) => index + 1) ?? [];
  const ready = task.stage !== 'omitted' ? readyAt(run, task) : undefined;
  return [undefined, ...candidates].map((candidate) => {
    const own = leaves.filter((leaf) => leaf.candidate === candidate);
    // A judge cannot start before the candidates have ended, so the time until then is no wait of its own.
    const isJudges = candidate === undefined && candidates.length > 0;
    return {
      task,
      candidate,
      machines: machinesOf(own),
      stretches: stretchesOf(run, task, own, isJudges ? undefined : ready, now),
    };
  });
}

/** The time of these leaves so far, in order, over all of their attempts. */
function stretchesOf(run: Run, task: TaskState, leaves: Leaf[], ready: number | undefined, now: number): Stretch[] {
  const stretches: Stretch[] = [];
  const add = (activity: Activity, since: number, until: number): void => {
    const [from, to] = [workedTime(run, since), workedTime(run, until)];
    if (to > from) stretches.push({ activity, from, to });
  };
  const attempts = leaves.flatMap((leaf) => leaf.attempts).toSorted((a, b) => a.reservedAt - b.reservedAt);
  for (const [index, attempt] of attempts.entries()) {
    const { queuedAt, reservedAt, endedAt = now, launchedAt = endedAt, exitedAt = endedAt } = attempt;
    add('waiting', index === 0 ? Math.min(ready ?? queuedAt, queuedAt) : queuedAt, reservedAt);
    add('workspace', reservedAt, launchedAt);
    add('agent', launchedAt, exitedAt);
    add('capture', exitedAt, endedAt);
  }
  const leaf = leaves.at(-1);
  const isOpen = task.stage === 'pending' || task.stage === 'started';
  if (attempts.length === 0 && ready !== undefined && (isOpen || leaf)) add('waiting', ready, task.endedAt ?? now);
  else if (leaf?.wait && !run.inFlight.has(leaf.id) && task.stage === 'started') add('waiting', queuedSince(leaf), now);
  return stretches;
}

/** When its last dependency ended. Undefined until then. */
function readyAt(run: Run, task: TaskState): number | undefined {
  if (run.info.source.kind === 'script') return task.startedAt;
  const ends = dependencyIdsOf(task).map((id) => run.tasks.get(id)?.endedAt ?? Infinity);
  const ready = Math.max(run.createdAt, ...ends);
  return ready === Infinity ? undefined : ready;
}

/** The chain that decides the run's length: the task that ends last, what it last waited for, and so on. */
export function criticalPath(run: Run): string[] {
  const worked = [...run.tasks.values()].filter((task) => attemptsOf(run, task).length > 0);
  const endOf = (task: TaskState): number =>
    task.stage === 'started' ? Infinity : Math.max(...attemptsOf(run, task).map(({ endedAt = Infinity }) => endedAt));
  const ends = new Map(worked.map((task) => [task, endOf(task)]));
  const latestFirst = worked.toSorted((a, b) => Math.sign((ends.get(b) ?? 0) - (ends.get(a) ?? 0)) || 0);

  const path: TaskState[] = [];
  for (const task of latestFirst) {
    const next = path.at(-1);
    // A script's calls also wait for one another through `await`, which leaves no edge.
    const heldUp =
      run.info.source.kind === 'script'
        ? (ends.get(task) ?? 0) <= (next?.startedAt ?? 0)
        : next && dependencyIdsOf(next).includes(task.item?.group ?? task.id);
    if (!next || heldUp) path.push(task);
  }
  return path.map(({ id }) => id).reverse();
}
