import type { Problem } from '../../problem.ts';
import { leavesOf } from '../model/select.ts';
import type { Run, TaskState } from '../model/state.ts';
import { budgetRefusal, leastTokensOf } from './limits.ts';
import { inputsOf } from './schedule.ts';

/** What the task's next step reserves, if that is known to be a call of a model. */
function nextReservation(run: Run, task: TaskState): number | undefined {
  const leaf = leavesOf(run, task).at(-1);
  if (!leaf) return task.forEach || run.info.reuses ? undefined : leastTokensOf(run, task);
  const attempt = leaf.attempts.at(-1);
  if (!leaf.agent || attempt?.unsaved || (attempt && !attempt.problem)) return undefined;
  return leaf.agent === task.agent
    ? leastTokensOf(run, task)
    : run.info.agents.find(({ name }) => name === leaf.agent)?.reserve_tokens;
}

/** Why going on with these tasks would fail at once, if the budget lets none of them start. */
export function exhaustedRefusal(run: Run, taskIds: readonly string[]): Problem | undefined {
  const ids = new Set(taskIds);
  const first = taskIds
    .flatMap((id) => run.tasks.get(id) ?? [])
    .filter(
      (task) =>
        !task.itemIds?.length && !inputsOf(run, task).some(({ id, stage }) => ids.has(id) || stage === 'blocked'),
    );
  const reservations = first.map((task) => nextReservation(run, task));
  if (reservations.length === 0 || !reservations.every((tokens) => tokens !== undefined)) return undefined;
  // A script may do other work before it asks for those calls again.
  if (run.info.source.kind === 'script' && !first.some(({ problem }) => problem?.code === 'budget')) return undefined;
  return budgetRefusal(run, Math.min(...reservations));
}
