import { toProblem } from '../../../shared/problem.ts';
import { crashPoint } from '../../process/crash-point.ts';
import { conformAnswer } from './conform-answer.ts';
import type { RunContext } from './context.ts';
import type { LeafRequest } from './leaf-request.ts';
import { runLeaf } from './run-leaf.ts';

/** Takes a started task to its end. Its failure is recorded, not thrown; only the journal's own is. */
export async function runTask(context: RunContext, taskId: string, prepare: () => Promise<LeafRequest>): Promise<void> {
  const { recorder, taskStoppers } = context;
  const stopper = new AbortController();
  const signal = AbortSignal.any([context.signal, stopper.signal]);
  taskStoppers.set(taskId, stopper);
  try {
    const request = await prepare();
    const answered = await runLeaf(context, request, signal);
    const { call } = request;
    const value =
      call.kind === 'agent' && call.schema
        ? await conformAnswer(context, { ...request, call }, request.accepts ?? call.schema, answered, signal)
        : undefined;
    await recorder.record({ type: 'task.finished', taskId, value });
    crashPoint('committed', request.label);
  } catch (error) {
    const problem = toProblem(error);
    const status = problem.code === 'cancelled' ? 'cancelled' : 'failed';
    await recorder.record({ type: 'task.ended', taskId, status, problem });
  } finally {
    taskStoppers.delete(taskId);
  }
}
