import type { Plan } from '../../../shared/plan/plan.ts';
import { openAgenda } from '../../../shared/run/agenda.ts';
import { planOutcome } from '../../../shared/run/decide.ts';
import { plannedTask } from '../../../shared/run/groups.ts';
import { findTask } from '../read/read-run.ts';
import { askApproval } from './ask-approval.ts';
import type { RunContext } from './context.ts';
import type { RunEnding } from './drive-run.ts';
import { planTaskRequest } from './plan-task-work.ts';
import { runTask } from './run-task.ts';

/** Starts each task the moment its own dependencies have finished and there is room. */
export async function runPlan(context: RunContext, plan: Plan): Promise<RunEnding> {
  const { recorder } = context;
  const agenda = openAgenda(plan, recorder.run);
  const running = new Set<Promise<unknown>>();
  let changed = Promise.withResolvers<void>();
  const wake = (): void => changed.resolve();
  using _changes = recorder.subscribe((events) => {
    if (agenda.note(recorder.run, events)) wake();
  });

  try {
    for (;;) {
      changed = Promise.withResolvers();
      const idle = running.size === 0;
      const events = await recorder.decide(agenda.decide);
      if (idle && events.length === 0) break;
      for (const event of events) {
        if (event.type !== 'task.started') continue;
        const planned = plannedTask(recorder.run, findTask(recorder.run, event.taskId));
        if (!planned) continue;
        const task = { ...planned, id: event.taskId };
        const work =
          task.kind === 'approval'
            ? askApproval(context, plan, task)
            : runTask(context, task.id, () => planTaskRequest(context, plan, task), wake);
        const ended = work
          // Only a journal that cannot be written gets here, and the next decision reports that.
          .catch(() => undefined)
          .finally(() => {
            running.delete(ended);
            wake();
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
