import type { Problem } from '../../shared/problem.ts';
import { FanfoldError, toProblem } from '../../shared/problem.ts';
import { findTask } from '../../shared/run/model/graph.ts';
import type { TaskState } from '../../shared/run/model/state.ts';
import { hasWholeResult, planOutcome } from '../../shared/run/rules/next-step.ts';
import { changesGraph, changesWhole, openScheduler } from '../../shared/run/rules/scheduler.ts';
import { askApproval } from '../tasks/ask-approval.ts';
import { runTask } from '../tasks/run-task.ts';
import { taskRequest } from '../tasks/task-request.ts';
import { taskWork } from '../tasks/task-work.ts';
import { verifyWhole } from '../tasks/verify-whole.ts';
import type { RunContext, RunEnding } from './context.ts';
import { takeLateSnapshot } from './snapshot-facts.ts';

/**
 * Starts each task the moment its own dependencies have finished and there is room. When none is left, the merged result
 * is checked. A person may change a result meanwhile, and then that check is cut short and comes again.
 */
export async function runPlan(context: RunContext): Promise<RunEnding> {
  const { recorder } = context;
  let scheduler = openScheduler(recorder.run);
  const running = new Set<Promise<unknown>>();
  let changed = Promise.withResolvers<void>();
  let hasChanged = false;
  const wake = (): void => {
    hasChanged = true;
    changed.resolve();
  };
  let whole: { outdated: AbortController; problem?: Problem } | undefined;
  using _changes = recorder.subscribe((events) => {
    const hasNewTasks = events.some(changesGraph);
    if (hasNewTasks) scheduler = openScheduler(recorder.run);
    if (scheduler.note(recorder.run, events) || hasNewTasks) wake();
    if (!events.some((event) => changesWhole(recorder.run, event))) return;
    whole?.outdated.abort(new FanfoldError('cancelled', { message: 'The result that it was for has changed.' }));
    whole = undefined;
  });

  function track(work: Promise<unknown>): void {
    const ended = work
      // Only a journal that cannot be written gets here, and the next decision reports that.
      .catch(() => undefined)
      .finally(() => {
        running.delete(ended);
        wake();
      });
    running.add(ended);
  }

  let snapshot: Promise<void> | undefined;
  /** A run whose tasks all ran in place has none, until an edit brings in a clone. */
  async function snapshotOnce(): Promise<void> {
    const { info, bases } = recorder.run;
    if (bases.has(info.project)) return;
    snapshot ??= takeLateSnapshot(context, info.project);
    await snapshot;
  }

  async function checkWhole(): Promise<void> {
    const own: typeof whole = { outdated: new AbortController() };
    whole = own;
    const signal = AbortSignal.any([context.signal, own.outdated.signal]);
    own.problem = await Promise.resolve(recorder.run.info.settings.verify && snapshotOnce())
      .then(() => verifyWhole({ ...context, signal }))
      .catch(toProblem);
  }

  function carryOut(task: TaskState): Promise<void> {
    if (task.spec.kind === 'approval') return askApproval(context, task, task.spec.approval);
    return runTask(
      context,
      task.id,
      async () => {
        if (task.spec.isolation === 'worktree') await snapshotOnce();
        return taskRequest(context, await taskWork(context, task, recorder.run.info));
      },
      wake,
    );
  }

  try {
    for (;;) {
      [changed, hasChanged] = [Promise.withResolvers(), false];
      const isIdle = running.size === 0;
      const events = await recorder.decide((run) => scheduler.decide(run));
      // A command in the same transaction may have reopened a task, which the scheduler has heard of only now.
      if (isIdle && events.length === 0 && !hasChanged) {
        if (whole || context.signal.aborted || !hasWholeResult(recorder.run)) break;
        track(checkWhole());
      }
      for (const event of events)
        if (event.type === 'task.started') track(carryOut(findTask(recorder.run, event.taskId)));
      if (running.size > 0) await changed.promise;
    }
  } finally {
    await Promise.all(running);
  }
  const isUntested = context.signal.aborted && recorder.run.info.settings.verify && !recorder.run.whole?.isCurrent;
  if (isUntested || whole?.problem?.code === 'cancelled') return { outcome: 'cancelled' };
  return whole?.problem ? { outcome: 'failed', problem: whole.problem } : { outcome: planOutcome(recorder.run) };
}
