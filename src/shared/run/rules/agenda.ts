// Which tasks are worth asking `nextFacts` about. It follows the events, so that a decision costs what has
// changed and not a pass over every task.
import { dependentsById, remainingPathLengths } from '../../graph/schedule.ts';
import type { Plan } from '../../plan/plan.ts';
import { MAX_ITEMS } from '../../yaml/limits.ts';
import type { RunFact } from '../model/events.ts';
import { inputIdsOf } from '../model/groups.ts';
import { waitOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';
import { cutsOff, hasEnded, nextFacts } from './schedule.ts';

export interface Agenda {
  /** Takes in facts that `run` already holds. Says whether they could change a decision. */
  note(run: Run, facts: readonly RunFact[]): boolean;
  /** Settles what needs no process, and starts what is ready, the longest remaining path first. */
  decide(run: Run): RunFact[];
}

export function openAgenda(plan: Plan, initial: Run): Agenda {
  const dependents = dependentsById(plan.tasks);
  const lengths = remainingPathLengths(plan.tasks);
  const byUrgency = plan.tasks.toSorted((a, b) => (lengths.get(b.id) ?? 0) - (lengths.get(a.id) ?? 0));
  const ranks = new Map(byUrgency.map(({ id }, index) => [id, index * MAX_ITEMS]));
  const rankOf = (id: string): number => ranks.get(id) ?? 0;

  const started = new Set<string>();
  const due = new Set<string>();
  /** In order of rank. */
  const ready: string[] = [];
  /** For each pending task, the dependencies that have yet to end. */
  const awaited = new Map<string, Set<string>>();

  function dependentIds(run: Run, task: TaskState): string[] {
    if (task.group !== undefined) return [task.group];
    return (dependents.get(task.id) ?? []).flatMap((id) => [id, ...(run.tasks.get(id)?.itemIds ?? [])]);
  }

  function placeOf(id: string): number {
    let [low, high] = [0, ready.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (rankOf(ready[middle] ?? id) < rankOf(id)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  function examine(run: Run, task: TaskState): void {
    const { id, stage } = task;
    const place = placeOf(id);
    if (ready[place] === id) ready.splice(place, 1);
    for (const collection of [started, due, awaited]) collection.delete(id);
    if (stage === 'started') started.add(id);
    if (stage !== 'pending') return;
    // A group that has to make its list again does not wait for the items of the old one.
    const dependsOn = task.listed ? task.dependsOn : inputIdsOf(task);
    const open = dependsOn.flatMap((other) => run.tasks.get(other) ?? []).filter((other) => !hasEnded(other));
    awaited.set(id, new Set(open.map((other) => other.id)));
    const [next] = nextFacts(run, plan, task);
    if (next?.type === 'task.started') ready.splice(place, 0, id);
    else if (next) due.add(id);
  }

  /** Whether this change of one of its dependencies calls for a new look at the task `id`. */
  function isWokenBy(id: string, dependency: TaskState): boolean {
    const open = awaited.get(id);
    if (!open) return false;
    if (!hasEnded(dependency)) return !open.has(dependency.id);
    open.delete(dependency.id);
    return open.size === 0 || (cutsOff(dependency) && dependency.group === undefined);
  }

  function follow(run: Run, changedIds: Iterable<string>): void {
    const touched = new Set<string>();
    for (const task of [...new Set(changedIds)].flatMap((id) => run.tasks.get(id) ?? [])) {
      touched.add(task.id);
      for (const [index, id] of (task.itemIds ?? []).entries()) {
        ranks.set(id, rankOf(task.id) + index);
        touched.add(id);
      }
      for (const id of dependentIds(run, task)) if (isWokenBy(id, task)) touched.add(id);
    }
    for (const task of [...touched].flatMap((id) => run.tasks.get(id) ?? [])) examine(run, task);
  }

  follow(initial, initial.tasks.keys());
  return {
    note(run, facts) {
      const ids = facts.flatMap(idsChangedBy);
      follow(run, ids);
      return ids.length > 0 || facts.some(({ type }) => type === 'leaf.waiting');
    },
    decide(run) {
      if (run.stopping) return [];
      // A task may have ended earlier in the same transaction, and is noted only once that is committed.
      const justEnded = [...started].filter((id) => run.tasks.get(id)?.stage !== 'started');
      follow(run, justEnded);
      const tasksOf = (ids: Iterable<string>): TaskState[] => [...ids].flatMap((id) => run.tasks.get(id) ?? []);
      // A task that the budget or a rate limit holds back leaves its place to others.
      const busy = tasksOf(started).filter((task) => (waitOf(run, task)?.reason ?? 'slot') === 'slot');
      const starting = ready.slice(0, Math.max(0, run.info.settings.concurrency - busy.length));
      const facts = new Map(tasksOf([...due, ...starting]).map((task) => [task, nextFacts(run, plan, task)]));
      // A Map visits what is added meanwhile, so a failure skips all that it cuts off in one decision.
      for (const [task, [fact]] of facts) {
        if (fact?.type !== 'task.ended' || fact.status !== 'skipped') continue;
        for (const next of tasksOf(dependentIds(run, task))) {
          if (next.stage === 'pending' && !facts.has(next)) facts.set(next, [{ ...fact, taskId: next.id }]);
        }
      }
      return [...facts.values()].flat();
    },
  };
}

function idsChangedBy(fact: RunFact): string[] {
  if (fact.type === 'tasks.reopened') return fact.taskIds;
  if ('stale' in fact) return [fact.taskId, ...fact.stale, ...fact.reopened];
  return fact.type.startsWith('task.') && 'taskId' in fact && fact.taskId !== undefined ? [fact.taskId] : [];
}
