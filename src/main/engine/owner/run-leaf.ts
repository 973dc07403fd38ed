import { fromProblem } from '../../../shared/problem.ts';
import type { RunFact } from '../../../shared/run/events.ts';
import type { Attempt, Run } from '../../../shared/run/state.ts';
import type { CallOutcome } from '../../harness/call.ts';
import { onTopOf } from '../attempt/open-workspace.ts';
import { takeOverFacts } from '../reuse/take-over.ts';
import type { RunContext } from './context.ts';
import { endAttempt } from './end-attempt.ts';
import { journaledAttempt } from './journaled-attempt.ts';
import type { LeafRequest } from './leaf-request.ts';
import { continuable, finishedAttempt, hasReplied, latestAttempt, sessionSpend } from './past-attempts.ts';

const CONTINUE_PROMPT =
  'You were interrupted. Your work so far is in place. Go on from where you stopped, and finish the task.';
const FIRST_HOLD_MS = 30_000;
const LONGEST_HOLD_MS = 15 * 60_000;

/** The attempt that finished this leaf: the one on record, or a new one. Throws if the leaf fails. */
export async function runLeaf(context: RunContext, request: LeafRequest, signal: AbortSignal): Promise<Attempt> {
  const { engine, recorder, gate } = context;
  const leafId = request.leaf.id;
  const takenOver = await takeOverFacts(context, request.leaf);
  const requested = recorder.record({ type: 'leaf.requested', leaf: request.leaf }, ...takenOver);
  // A leaf with no past goes straight to the gate, whose answer then shares this transaction, or its failure.
  if (takenOver.length > 0 || recorder.run.leaves.has(leafId)) await requested;
  else requested.catch(() => undefined);
  let startOver = context.fresh;
  for (;;) {
    const finished = finishedAttempt(recorder.run.leaves.get(leafId));
    if (finished) return finished;
    // Recovery has just failed to save that work, and a new call would pay for it twice.
    const unsaved = recorder.run.leaves.get(leafId)?.attempts.at(-1)?.unsaved;
    if (unsaved && !startOver) throw fromProblem(unsaved);

    const cutShort = startOver ? undefined : continuable(recorder.run.leaves.get(leafId));
    const sessionId = cutShort?.sessionId ?? request.leaf.continues;
    const { call, reserveTokens } = request;
    const model =
      call.kind === 'agent'
        ? { agent: call.agent.name, reserveTokens, maxParallel: call.agent.max_parallel, sessionId }
        : undefined;
    await gate.enter({ leafId, model }, signal);

    const { budget } = recorder.run;
    const end = await journaledAttempt(context, inSession(recorder.run, request, sessionId, cutShort), signal);
    const hold = model && holdFor(recorder.run, leafId, model.agent, end.outcome);
    const problem = await endAttempt(engine, recorder, leafId, end, hold ? [hold] : []);
    if (finishedAttempt(recorder.run.leaves.get(leafId))) continue;
    startOver = Boolean(cutShort && end.outcome.sessionLost);
    const { promptWithoutSession: prompt, ...rest } = request;
    if (end.outcome.sessionLost && !cutShort && prompt && call.kind === 'agent') {
      const message =
        'Its agent could not continue the session, so a new one was told of the task and its last answer.';
      if (request.leaf.purpose === 'task')
        await recorder.record({ type: 'run.warned', message, taskId: request.leaf.taskId });
      return runLeaf(
        context,
        { ...rest, call: { ...call, prompt }, leaf: { ...rest.leaf, continues: undefined } },
        signal,
      );
    }
    // A CLI that watches its own cost knows only the limit that it was launched with.
    const wasRaised = problem?.code === 'budget' && recorder.run.budget !== budget;
    if (problem && !hold && !startOver && !wasRaised) throw fromProblem(problem);
  }
}

function inSession(run: Run, request: LeafRequest, id: string | undefined, cutShort: Attempt | undefined): LeafRequest {
  const { call, place, leaf } = request;
  if (call.kind !== 'agent' || !id) return request;
  const session = { id, spent: sessionSpend(run, id) };
  if (!cutShort) return { ...request, call: { ...call, session } };
  const heard = hasReplied(run.leaves.get(leaf.id), id);
  return {
    ...request,
    call: { ...call, session, prompt: heard ? CONTINUE_PROMPT : call.prompt },
    place: onTopOf(place, cutShort.change),
  };
}

/** A rate limit is never an answer: the agent is held, and the leaf goes back to the gate. */
function holdFor(run: Run, leafId: string, agent: string, { problem, retryAt }: CallOutcome): RunFact | undefined {
  if (problem?.code !== 'rate_limit' || run.info.settings.on_rate_limit === 'fail') return undefined;
  const { leaf } = latestAttempt(run, leafId);
  const earlier = leaf.attempts.filter((attempt) => attempt.problem?.code === 'rate_limit').length;
  const backoff = (firstMs: number): number => Date.now() + Math.min(firstMs * 2 ** earlier, LONGEST_HOLD_MS);
  // A CLI that keeps naming a time already past must not be called in a tight loop.
  const until = retryAt === undefined ? backoff(FIRST_HOLD_MS) : Math.max(retryAt, backoff(500));
  const held = run.holds.get(agent);
  return { type: 'agent.held', agent, ...(held && held.until > until ? held : { until, reason: problem.message }) };
}
