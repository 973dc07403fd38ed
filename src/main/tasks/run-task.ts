import { FanfoldError, toProblem } from '../../shared/problem.ts';
import type { RunFact, TaskMessage } from '../../shared/run/model/events.ts';
import { crashPoint } from '../process/crash-point.ts';
import { findTask } from '../reading/read-run.ts';
import { bestOf } from './best-of.ts';
import { checkedAnswer } from './checked-answer.ts';
import type { RunContext } from './context.ts';
import { inheritGuidance } from './take-over.ts';
import type { TaskRequest } from './task-request.ts';

/**
 * Takes a started task to its end. Its failure is recorded, not thrown; only the journal's own is.
 * What `onEnding` decides shares a transaction with that end.
 */
export async function runTask(
  context: RunContext,
  taskId: string,
  prepare: () => Promise<TaskRequest>,
  onEnding?: () => void,
): Promise<void> {
  const { recorder, taskStoppers } = context;
  const stopper = new AbortController();
  const stopped = AbortSignal.any([context.signal, stopper.signal]);
  taskStoppers.set(taskId, stopper);
  using _stoppable = { [Symbol.dispose]: () => taskStoppers.get(taskId) === stopper && taskStoppers.delete(taskId) };
  const prepared = prepare().then(async (request) => {
    await inheritGuidance(
      context,
      (request.contest?.candidates ?? [request]).map(({ leaf }) => leaf),
    );
    return request;
  });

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
      .then((request) => answer(context, request, messages, signal))
      .catch((error): RunFact[] => {
        const problem = toProblem(error);
        return [{ type: 'task.ended', taskId, status: problem.code === 'cancelled' ? 'cancelled' : 'failed', problem }];
      });
    const recorded = recorder.decide(() => (isOvertaken() ? [] : ending));
    onEnding?.();
    if ((await recorded).length > 0) return crashPoint('committed', taskId);
  }
}

async function answer(
  context: RunContext,
  { checks = {}, contest, ...first }: TaskRequest,
  messages: readonly TaskMessage[],
  signal: AbortSignal,
): Promise<RunFact[]> {
  if (contest) return bestOf(context, first, contest, checks, signal);
  const { taskId } = first.leaf;
  const { question, value } = await checkedAnswer(context, first, messages, checks, signal);
  return [question ? { type: 'task.blocked', taskId, question } : { type: 'task.finished', taskId, value }];
}
