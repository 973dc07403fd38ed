import { findTask } from '../../shared/run/model/graph.ts';
import type { TaskState } from '../../shared/run/model/state.ts';
import { planOutcome } from '../../shared/run/rules/next-step.ts';
import { openScheduler } from '../../shared/run/rules/scheduler.ts';
import { askApproval } from '../tasks/ask-approval.ts';
import { runTask } from '../tasks/run-task.ts';
import { taskRequest } from '../tasks/task-request.ts';
import { taskWork } from '../tasks/task-work.ts';
import type { RunContext, RunEnding } from './context.ts';

/** Starts each task the moment its own dependencies have finished and there is room. */
export async function runPlan(context: RunContext): Promise<RunEnding> {
  const { recorder } = context;
  const scheduler = openScheduler(recorder.run);
  const running = new Set<Promise<unknown>>();
  let changed = Promise.withResolvers<void>();
  let hasChanged = false;
  const wake = (): void => {
    hasChanged = true;
    changed.resolve();
  };
  using _changes = recorder.subscribe((events) => {
    if (scheduler.note(recorder.run, events)) wake();
  });

  function carryOut(task: TaskState): Promise<void> {
    if (task.spec.kind === 'approval') return askApproval(context, task, task.spec.approval);
    return runTask(
      context,
      task.id,
      async () => taskRequest(context, await taskWork(context, task, recorder.run.info)),
      wake,
    );
  }

  try {
    for (;;) {
      [changed, hasChanged] = [Promise.withResolvers(), false];
      const isIdle = running.size === 0;
      const events = await recorder.decide(scheduler.decide);
      // A command in the same transaction may have reopened a task, which the scheduler has heard of only now.
      if (isIdle && events.length === 0 && !hasChanged) break;
      for (const event of events) {
        if (event.type !== 'task.started') continue;
        const ended = carryOut(findTask(recorder.run, event.taskId))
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
