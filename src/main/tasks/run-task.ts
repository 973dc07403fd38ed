import { FanfoldError, fromProblem, STOPPED, toProblem } from '../../shared/problem.ts';
import type { RunFact, TaskMessage } from '../../shared/run/model/events.ts';
import { findTask } from '../../shared/run/model/graph.ts';
import { resultFromWork } from '../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../shared/run/model/state.ts';
import { stoppedFact } from '../../shared/run/rules/revisions.ts';
import { crashPoint } from '../process/crash-point.ts';
import { bestOf } from './best-of.ts';
import { checkedAnswer } from './checked-answer.ts';
import type { TaskContext } from './context.ts';
import { reuseSteering } from './reuse-leaf.ts';
import type { TaskRequest } from './task-request.ts';

/**
 * Takes a started task to its end. Its failure is recorded, not thrown; only the journal's own is.
 * What `onEnding` decides shares a transaction with that end.
 */
export async function runTask(
  context: TaskContext,
  taskId: string,
  prepare: () => Promise<TaskRequest>,
  onEnding?: () => void,
): Promise<void> {
  const { recorder } = context;
  const task = (): TaskState => findTask(recorder.run, taskId);
  const prepared = prepare().then(async (request) => {
    await reuseSteering(
      context,
      (request.contest?.candidates ?? [request]).map(({ leaf }) => leaf),
    );
    return request;
  });

  // A round for the task as it stands, and another whenever a person's message comes in meanwhile.
  for (;;) {
    const { messages } = task();
    const hasNewMessage = (): boolean => task().messages.length > messages.length;
    const cutShort = new AbortController();
    const follow = (): void => {
      const now = task();
      if (now.stage === 'started' && now.isStopping) cutShort.abort(fromProblem(STOPPED));
      else if (isToGiveWay(recorder.run, now))
        cutShort.abort(new FanfoldError('cancelled', { message: 'Overtaken by an edit.' }));
      else if (hasNewMessage()) cutShort.abort(new FanfoldError('cancelled', { message: 'Interrupted by a message.' }));
    };
    using _commands = recorder.subscribe(follow);
    follow();
    const signal = AbortSignal.any([context.signal, cutShort.signal]);
    const ending = await prepared
      .then((request) => answer(context, request, messages, signal))
      .catch((error): RunFact[] => {
        const [problem, now] = [toProblem(error), task()];
        const isByPerson = recorder.run.stopping === 'cancelled' || (now.stage === 'started' && now.isStopping);
        if (problem.code === 'cancelled' && isByPerson) return [stoppedFact(now)];
        return [{ type: 'task.ended', taskId, status: problem.code === 'cancelled' ? 'cancelled' : 'failed', problem }];
      });
    const recorded = recorder.decide(() => (hasNewMessage() ? [] : ending));
    onEnding?.();
    if ((await recorded).length > 0) return crashPoint('committed', taskId);
  }
}

/** After an edit of a task before it, a call that is under way may finish: its inputs may come out the same. No other begins. */
function isToGiveWay(run: Run, task: TaskState): boolean {
  if (task.stage !== 'started' || !task.outdated) return false;
  return task.outdated === 'now' || !task.leafIds.some((id) => run.inFlight.has(id));
}

async function answer(
  context: TaskContext,
  { checks = {}, contest, heard = 0, ...first }: TaskRequest,
  messages: readonly TaskMessage[],
  signal: AbortSignal,
): Promise<RunFact[]> {
  if (contest) return bestOf(context, first, contest, checks, signal);
  const { taskId } = first.leaf;
  const { question, value } = await checkedAnswer(context, first, messages.slice(heard), checks, signal);
  if (question) return [{ type: 'task.waiting', taskId, waitingFor: { kind: 'answer', question } }];
  const { run } = context.recorder;
  return [{ type: 'task.finished', taskId, result: resultFromWork(run, findTask(run, taskId), value) }];
}
