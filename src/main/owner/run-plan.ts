import type { Plan } from '../../shared/plan/plan.ts';
import { plannedTask } from '../../shared/run/model/groups.ts';
import { openAgenda } from '../../shared/run/rules/agenda.ts';
import { planOutcome } from '../../shared/run/rules/schedule.ts';
import { findTask } from '../reading/read-run.ts';
import { askApproval } from '../tasks/ask-approval.ts';
import type { RunContext } from '../tasks/context.ts';
import { planTaskRequest } from '../tasks/plan-task-work.ts';
import { runTask } from '../tasks/run-task.ts';
import type { RunEnding } from './drive-run.ts';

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
