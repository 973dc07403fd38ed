import type { Json } from '../../shared/json.ts';
import type { AgentTask } from '../../shared/plan/plan.ts';
import { fromProblem } from '../../shared/problem.ts';
import type { TaskMessage } from '../../shared/run/model/events.ts';
import { questionIn } from '../../shared/run/rules/question.ts';
import type { FailedCheck, Work } from './check-request.ts';
import { conformAnswer } from './conform-answer.ts';
import type { TaskContext } from './context.ts';
import type { LeafRequest } from './leaf-request.ts';
import { reviewWork } from './review-work.ts';
import { briefOf, followUpRequest, revisionRequest } from './revision-request.ts';
import type { Verify } from './verify-work.ts';
import { type VerifyFailure, verifyWork } from './verify-work.ts';

export interface Checks extends Pick<AgentTask, 'retries' | 'review'> {
  verify?: Verify;
  /** A leaf whose work a review has accepted before. */
  reviewed?: string;
}

export interface Answer extends Work {
  question?: string;
  value?: Json;
}

/**
 * Works on a task until its result passes `verify` and `review`, or its agent asks a question.
 *
 * This loop keeps no state in the journal. Each step is a leaf whose id is made from the step before, and `runLeaf`
 * returns a finished leaf from the record. So a resume runs the loop from the top, takes the same turns at no cost, and
 * pays only from the first step that had not finished.
 */
export async function checkedAnswer(
  context: TaskContext,
  first: LeafRequest,
  messages: readonly TaskMessage[],
  { verify, retries = 0, review, reviewed }: Checks,
  signal: AbortSignal,
): Promise<Answer> {
  const brief = briefOf(first, messages);
  /** Fails the task at its last try. If it failed at this same check before, this is a resume, which gets new tries. */
  function giveUpAt({ leafId, problem }: FailedCheck): void {
    if (!context.recorder.run.leaves.get(leafId)?.taskFailedChecks) throw fromProblem(problem);
  }

  let request = revisionRequest(context.recorder.run, first, messages);
  let failure: VerifyFailure | undefined;
  for (let retried = 0, rejected = 0; ; ) {
    // `setup` has just failed on these files, and the feedback says so.
    const { place } = request;
    const bare = failure?.isOfSetup && place.kind === 'clone' ? { ...place, setup: undefined } : place;
    const work = { ...(await answer(context, { ...request, place: bare }, signal)), request };
    if (work.question) return work;

    failure = verify && (await verifyWork(context, work, verify, undefined, signal)).failure;
    while (verify && failure && retried === retries) {
      giveUpAt(failure);
      retried = 0;
      // The cause may have lain outside the work and been mended, and finding that out costs no tokens.
      ({ failure } = await verifyWork(context, work, verify, failure.leafId, signal));
    }
    if (failure) {
      retried += 1;
      request = await followUpRequest(work, 'retry', brief, failure);
      continue;
    }

    const rejection =
      review && request.leaf.id !== reviewed && (await reviewWork(context, work, review.agent, brief, signal));
    if (!rejection) return work;
    if (++rejected % review.rounds === 0) giveUpAt(rejection);
    request = await followUpRequest(work, 'rework', brief, rejection);
  }
}

async function answer(context: TaskContext, request: LeafRequest, signal: AbortSignal): Promise<Answer> {
  const { call, accepts } = request;
  const answered = await context.runLeaf(request, signal);
  const work = { request, text: answered.text ?? '', sessionId: answered.sessionId, change: answered.change };
  if (call.kind === 'command') return work;
  const question = questionIn(work.text);
  if (question || !call.schema) return { ...work, question };
  const { value, last } = await conformAnswer(context, { ...request, call }, accepts ?? call.schema, answered, signal);
  return { ...work, value, text: last.text ?? '', change: last.change ?? work.change };
}
