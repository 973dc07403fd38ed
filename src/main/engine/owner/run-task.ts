import { FanfoldError, toProblem } from '../../../shared/problem.ts';
import type { RunFact } from '../../../shared/run/events.ts';
import { questionIn } from '../../../shared/run/revisions.ts';
import { crashPoint } from '../../process/crash-point.ts';
import { findTask } from '../read-run.ts';
import { conformAnswer } from './conform-answer.ts';
import type { RunContext } from './context.ts';
import type { LeafRequest } from './leaf-request.ts';
import { revisionRequest } from './revision-request.ts';
import { runLeaf } from './run-leaf.ts';

/** Takes a started task to its end. Its failure is recorded, not thrown; only the journal's own is. */
export async function runTask(context: RunContext, taskId: string, prepare: () => Promise<LeafRequest>): Promise<void> {
  const { recorder, taskStoppers } = context;
  const stopper = new AbortController();
  const stopped = AbortSignal.any([context.signal, stopper.signal]);
  taskStoppers.set(taskId, stopper);
  using _stoppable = { [Symbol.dispose]: () => taskStoppers.get(taskId) === stopper && taskStoppers.delete(taskId) };
  const prepared = prepare();

  // A round for the task as it stands, and another whenever a person's message comes in meanwhile.
  for (;;) {
    const { messages } = findTask(recorder.run, taskId);
    const isOvertaken = (): boolean => findTask(recorder.run, taskId).messages.length > messages.length;
    const steered = new AbortController();
    using _messages = recorder.subscribe(() => {
      if (isOvertaken()) steered.abort(new FanfoldError('cancelled', { message: 'Interrupted by a message.' }));
    });
    const signal = AbortSignal.any([stopped, steered.signal]);
    const ending = await prepared
      .then((first) => answer(context, revisionRequest(recorder.run, first, messages), signal))
      .catch((error): RunFact => {
        const problem = toProblem(error);
        return { type: 'task.ended', taskId, status: problem.code === 'cancelled' ? 'cancelled' : 'failed', problem };
      });
    const recorded = await recorder.decide(() => (isOvertaken() ? [] : [ending]));
    if (recorded.length > 0) return crashPoint('committed', taskId);
  }
}

async function answer(context: RunContext, request: LeafRequest, signal: AbortSignal): Promise<RunFact> {
  const { call, leaf, accepts } = request;
  const answered = await runLeaf(context, request, signal);
  if (call.kind === 'command') return { type: 'task.finished', taskId: leaf.taskId };
  const question = questionIn(answered.text ?? '');
  if (question) return { type: 'task.blocked', taskId: leaf.taskId, question };
  const schema = call.schema && (accepts ?? call.schema);
  const value = schema && (await conformAnswer(context, { ...request, call }, schema, answered, signal));
  return { type: 'task.finished', taskId: leaf.taskId, value };
}
