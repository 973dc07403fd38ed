// What a plan's run does next, as a function of its state.
import { descendantsOf } from '../graph/relations.ts';
import { pickRunnable } from '../graph/schedule.ts';
import type { Task } from '../plan/plan.ts';
import type { RunFact, RunOutcome } from './events.ts';
import { waitOf } from './select.ts';
import type { Run, TaskState } from './state.ts';

export function fellShort(task: TaskState): boolean {
  return task.stage === 'failed' || task.stage === 'cancelled';
}

/** Skips what a failure has cut off, and starts what is ready, the longest remaining path first. */
export function decideTasks(run: Run, tasks: readonly Task[], pathLengths: ReadonlyMap<string, number>): RunFact[] {
  if (run.stopping) return [];
  const states = [...run.tasks.values()];
  const idsWhere = (test: (task: TaskState) => boolean): string[] => states.filter(test).map((task) => task.id);

  // A task that the budget or a rate limit holds back leaves its place to others.
  const busy = idsWhere((task) => task.stage === 'started' && (waitOf(run, task)?.reason ?? 'slot') === 'slot');
  const complete = idsWhere((task) => (task.stage === 'done' && !task.stale) || (fellShort(task) && !task.required));
  const begun = idsWhere((task) => task.stage !== 'pending');
  const starts = pickRunnable(tasks, complete, begun)
    .toSorted((a, b) => (pathLengths.get(b.id) ?? 0) - (pathLengths.get(a.id) ?? 0))
    .slice(0, Math.max(0, run.info.settings.concurrency - busy.length))
    .map((task): RunFact => ({ type: 'task.started', taskId: task.id }));
  return [...skips(run, tasks), ...starts];
}

function skips(run: Run, tasks: readonly Task[]): RunFact[] {
  const isPending = (id: string): boolean => run.tasks.get(id)?.stage === 'pending';
  const causes = new Set(
    tasks.flatMap((task) => (isPending(task.id) ? task.depends_on : [])).flatMap((id) => run.tasks.get(id) ?? []),
  );
  const facts = new Map<string, RunFact>();
  for (const cause of causes) {
    if (!fellShort(cause) || !cause.required) continue;
    const message = `It needs ${cause.id}, which ${cause.stage === 'failed' ? 'failed' : 'was stopped'}.`;
    for (const taskId of descendantsOf(tasks, [cause.id])) {
      if (!isPending(taskId)) continue;
      facts.set(taskId, { type: 'task.ended', taskId, status: 'skipped', problem: { code: 'dependency', message } });
    }
  }
  return [...facts.values()];
}

/** How a plan's run ends once nothing more can start. */
export function planOutcome(run: Run): RunOutcome {
  const tasks = [...run.tasks.values()];
  const required = new Set(tasks.flatMap((task) => (task.required ? task.stage : [])));
  if (required.has('failed')) return 'failed';
  if (required.has('cancelled') || required.has('skipped')) return 'cancelled';
  // For an answer, or for the resume that runs a stale dependency again.
  return tasks.some(({ stage }) => stage === 'blocked' || stage === 'pending') ? 'waiting' : 'completed';
}

/** The tasks that a resume runs again. */
export function tasksToReopen(run: Run): string[] {
  const states = [...run.tasks.values()];
  // A dependent that went on without an optional task has been paid for. A new result would undo that.
  const goneWithout = new Set(
    states
      .filter((task) => !task.stale)
      .filter((task) => task.stage === 'done' || task.leafIds.some((id) => run.leaves.get(id)?.attempts.length))
      .flatMap((task) => task.dependsOn),
  );
  return states
    .filter((task) => {
      if (task.stage === 'done' || task.stage === 'blocked') return task.stale;
      return !(fellShort(task) && !task.required && goneWithout.has(task.id));
    })
    .map((task) => task.id);
}
