// Decides which tasks of a plan start next. `nextFacts` has the rules. Asking it about every task after every event
// would be quadratic, so this keeps an index that it updates from the events. Between calls, each task is in at most
// one of `started`, `ready` (it may start once there is room) and `due` (it is to be skipped, or is a group with
// something to do), and each pending task has in `awaited` the dependencies that have not ended.

import { dependentsById, remainingPathLengths } from '../../graph/schedule.ts';
import { MAX_ITEMS } from '../../yaml/limits.ts';
import type { RunFact } from '../model/events.ts';
import { specsOf, tasksOf } from '../model/graph.ts';
import { waitOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';
import { cutsOff, dependencyIdsOf, hasEnded, inputIdsOf, itemIdsOf } from '../model/task.ts';
import { nextFacts } from './next-step.ts';

export interface Scheduler {
  /** Takes in facts that `run` already holds. Says whether they could change a decision. */
  note(run: Run, facts: readonly RunFact[]): boolean;
  /** Settles what needs no process, and starts what is ready, the longest remaining path first. */
  decide(run: Run): RunFact[];
}

export function openScheduler(initial: Run): Scheduler {
  const specs = specsOf(initial);
  const dependents = dependentsById(specs);
  const lengths = remainingPathLengths(specs);
  const byUrgency = specs.toSorted((a, b) => (lengths.get(b.id) ?? 0) - (lengths.get(a.id) ?? 0));
  const ranks = new Map(byUrgency.map(({ id }, index) => [id, index * MAX_ITEMS]));
  const rankOf = (id: string): number => ranks.get(id) ?? 0;

  const started = new Set<string>();
  const due = new Set<string>();
  /** In order of rank. */
  const ready: string[] = [];
  /** For each pending task, the dependencies that have yet to end. */
  const awaited = new Map<string, Set<string>>();

  function dependentIds(run: Run, task: TaskState): string[] {
    if (task.item) return [task.item.group];
    return (dependents.get(task.id) ?? []).flatMap((id) => [id, ...(run.tasks.get(id)?.list?.items ?? [])]);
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
    const dependsOn = task.list?.isCurrent ? dependencyIdsOf(task) : inputIdsOf(task);
    const open = dependsOn.flatMap((other) => run.tasks.get(other) ?? []).filter((other) => !hasEnded(other));
    awaited.set(id, new Set(open.map((other) => other.id)));
    const [next] = nextFacts(run, task);
    if (next?.type === 'task.started') ready.splice(place, 0, id);
    else if (next) due.add(id);
  }

  /** Whether this change of one of its dependencies calls for a new look at the task `id`. */
  function isWokenBy(id: string, dependency: TaskState): boolean {
    const open = awaited.get(id);
    if (!open) return false;
    if (!hasEnded(dependency)) return !open.has(dependency.id);
    open.delete(dependency.id);
    return open.size === 0 || (cutsOff(dependency) && !dependency.item);
  }

  function follow(run: Run, changedIds: Iterable<string>): void {
    const touched = new Set<string>();
    for (const task of [...new Set(changedIds)].flatMap((id) => run.tasks.get(id) ?? [])) {
      touched.add(task.id);
      for (const [index, id] of itemIdsOf(task).entries()) {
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
      const ids = facts.flatMap((fact) => idsChangedBy(run, fact));
      follow(run, ids);
      return ids.length > 0 || facts.some(({ type }) => type === 'leaf.waiting');
    },
    decide(run) {
      if (run.stopping) return [];
      // A task may have ended earlier in the same transaction, and is noted only once that is committed.
      const justEnded = [...started].filter((id) => run.tasks.get(id)?.stage !== 'started');
      follow(run, justEnded);
      // A task that the budget or a rate limit holds back leaves its place to others.
      const busy = tasksOf(run, started).filter((task) =>
        ['slot', 'pool'].includes(waitOf(run, task)?.reason ?? 'slot'),
      );
      const starting = ready.slice(0, Math.max(0, run.info.settings.concurrency - busy.length));
      const facts = new Map(tasksOf(run, [...due, ...starting]).map((task) => [task, nextFacts(run, task)]));
      // A Map visits what is added meanwhile, so a failure skips all that it cuts off in one decision.
      for (const [task, [fact]] of facts) {
        if (fact?.type !== 'task.ended' || fact.status !== 'skipped') continue;
        for (const next of tasksOf(run, dependentIds(run, task))) {
          if (next.stage === 'pending' && !facts.has(next)) facts.set(next, [{ ...fact, taskId: next.id }]);
        }
      }
      return [...facts.values()].flat();
    },
  };
}

/** What a person does can make any later task stale, or fresh again. */
function isSteering(fact: RunFact): boolean {
  return (
    fact.type === 'task.revised' ||
    fact.type === 'task.restored' ||
    (fact.type === 'task.chosen' && fact.choice.by === 'person')
  );
}

/** The index is made anew after these. */
export function changesGraph({ type }: RunFact): boolean {
  return type === 'tasks.added' || type === 'graph.edited' || type === 'graph.skipped';
}

function idsChangedBy(run: Run, fact: RunFact): string[] {
  if (fact.type === 'tasks.reopened') return fact.taskIds;
  if (isSteering(fact)) return [...run.tasks.keys()];
  return fact.type.startsWith('task.') && 'taskId' in fact && fact.taskId !== undefined ? [fact.taskId] : [];
}

/** Whether the merged result may come out differently after this. A mend that is at work takes its messages itself. */
export function changesWhole(run: Run, fact: RunFact): boolean {
  const task = 'taskId' in fact ? run.tasks.get(fact.taskId ?? '') : undefined;
  if (changesGraph(fact) && fact.type !== 'tasks.added') return true;
  if (task?.spec.mends && task.stage === 'started') return false;
  return isSteering(fact) || fact.type === 'tasks.reopened' || (fact.type === 'task.started' && !task?.spec.mends);
}
