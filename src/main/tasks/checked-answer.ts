import type { Json } from '../../shared/json.ts';
import type { AgentTask, Command } from '../../shared/plan/plan.ts';
import { fromProblem } from '../../shared/problem.ts';
import type { TaskMessage } from '../../shared/run/model/events.ts';
import { questionIn } from '../../shared/run/rules/question.ts';
import { runLeaf } from '../owner/run-leaf.ts';
import type { Setback, Work } from './check-request.ts';
import { conformAnswer } from './conform-answer.ts';
import type { RunContext } from './context.ts';
import type { LeafRequest } from './leaf-request.ts';
import { reviewWork } from './review-work.ts';
import { briefOf, followUpRequest, revisionRequest } from './revision-request.ts';
import { type VerifyFailure, verifyWork } from './verify-work.ts';

export interface Checks extends Pick<AgentTask, 'retries' | 'review'> {
  /** With its templates expanded. */
  verify?: Command;
}

export interface Answer extends Work {
  question?: string;
  value?: Json;
}

/**
 * Works on a task until its result passes `verify` and `review`, or its agent asks a question. Each step is a
 * leaf whose id follows from the step before, so after a crash this retraces its path for free.
 */
export async function checkedAnswer(
  context: RunContext,
  first: LeafRequest,
  messages: readonly TaskMessage[],
  { verify, retries = 0, review }: Checks,
  signal: AbortSignal,
): Promise<Answer> {
  const brief = briefOf(first, messages);
  /** Only a task that has failed here before, and been run again since, goes past its last try. */
  function giveUpAt({ leafId, problem }: Setback): void {
    if (!context.recorder.run.leaves.get(leafId)?.lapsed) throw fromProblem(problem);
  }

  let request = revisionRequest(context.recorder.run, first, messages);
  let failure: VerifyFailure | undefined;
  for (let retried = 0, rejected = 0; ; ) {
    // `setup` has just failed on these files, and the feedback says so.
    const { place } = request;
    const bare = failure?.isOfSetup && place.kind === 'clone' ? { ...place, setup: undefined } : place;
    const work = { ...(await answer(context, { ...request, place: bare }, signal)), request };
    if (work.question) return work;

    failure = verify ? await verifyWork(context, work, verify, undefined, signal) : undefined;
    while (verify && failure && retried === retries) {
      giveUpAt(failure);
      retried = 0;
      // The cause may have lain outside the work and been mended, and finding that out costs no tokens.
      failure = await verifyWork(context, work, verify, failure.leafId, signal);
    }
    if (failure) {
      retried += 1;
      request = await followUpRequest(work, 'retry', brief, failure);
      continue;
    }

    const rejection = review && (await reviewWork(context, work, review.agent, brief, signal));
    if (!rejection) return work;
    if (++rejected % review.rounds === 0) giveUpAt(rejection);
    request = await followUpRequest(work, 'rework', brief, rejection);
  }
}

async function answer(context: RunContext, request: LeafRequest, signal: AbortSignal): Promise<Answer> {
  const { call, accepts } = request;
  const answered = await runLeaf(context, request, signal);
  const work = { request, text: answered.text ?? '', sessionId: answered.sessionId, change: answered.change };
  if (call.kind === 'command') return work;
  const question = questionIn(work.text);
  if (question || !call.schema) return { ...work, question };
  const { value, last } = await conformAnswer(context, { ...request, call }, accepts ?? call.schema, answered, signal);
  return { ...work, value, text: last.text ?? '', change: last.change ?? work.change };
}
