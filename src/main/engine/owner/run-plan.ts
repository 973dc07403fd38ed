import { remainingPathLengths } from '../../../shared/graph/schedule.ts';
import type { Plan } from '../../../shared/plan/plan.ts';
import { decideTasks, planOutcome } from '../../../shared/run/decide.ts';
import type { RunFact } from '../../../shared/run/events.ts';
import { askApproval } from './ask-approval.ts';
import type { RunContext } from './context.ts';
import type { RunEnding } from './drive-run.ts';
import { planTaskRequest } from './plan-task-work.ts';
import { runTask } from './run-task.ts';

const WORTH_A_DECISION: readonly RunFact['type'][] = [
  'leaf.waiting',
  'task.finished',
  'task.ended',
  'tasks.reopened',
  'task.revised',
];

/** Starts each task the moment its own dependencies have finished and there is room. */
export async function runPlan(context: RunContext, plan: Plan): Promise<RunEnding> {
  const { recorder } = context;
  const tasks = new Map(plan.tasks.map((task) => [task.id, task]));
  const pathLengths = remainingPathLengths(plan.tasks);
  const running = new Set<Promise<unknown>>();
  let changed = Promise.withResolvers<void>();
  using _changes = recorder.subscribe((events) => {
    if (events.some(({ type }) => WORTH_A_DECISION.includes(type))) changed.resolve();
  });

  try {
    for (;;) {
      changed = Promise.withResolvers();
      const idle = running.size === 0;
      const events = await recorder.decide((run) => decideTasks(run, plan.tasks, pathLengths));
      if (idle && events.length === 0) break;
      for (const event of events) {
        const task = event.type === 'task.started' && tasks.get(event.taskId);
        if (!task) continue;
        const work =
          task.kind === 'approval'
            ? askApproval(context, plan, task)
            : runTask(context, task.id, () => planTaskRequest(context, plan, task));
        const ended = work
          // Only a journal that cannot be written gets here, and the next decision reports that.
          .catch(() => undefined)
          .finally(() => {
            running.delete(ended);
            changed.resolve();
          });
        running.add(ended);
      }
      if (running.size > 0) await changed.promise;
    }
  } finally {
    await Promise.all(running);
  }

  return { outcome: planOutcome(recorder.run) };
}
