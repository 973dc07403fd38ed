import type { RunFact } from '../../shared/run/model/events.ts';
import { itemsIn } from '../../shared/run/model/groups.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { STOPPED } from '../executor/run-attempt.ts';

/**
 * Marks the tasks that have not begun or wait for an answer, or just the one named and its items, as cancelled.
 * A group with items still at work ends when they have.
 */
export function cancelUnfinished(run: Run, only?: string): RunFact[] {
  return [...run.tasks.values()]
    .filter(({ id, group }) => only === undefined || only === id || only === group)
    .filter(({ stage }) => stage === 'pending' || stage === 'blocked')
    .filter((task) => itemsIn(run, task).every(({ stage }) => stage !== 'started'))
    .map(({ id }) => ({ type: 'task.ended', taskId: id, status: 'cancelled', problem: STOPPED }));
}
