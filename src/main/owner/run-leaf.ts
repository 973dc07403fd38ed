// Takes one leaf to its end. A leaf that finished is never launched again: its result is returned from the journal.
// Any other goes round this loop: wait at the gate, run an attempt, record its end. An attempt that its provider turned
// away, or that lost its session, does not fail the leaf. The leaf goes back to the gate with its work so far, to
// wait, to begin a new session or to be taken over by the agent's `fallback`. So it does after an attempt that its
// worker handed back or lost.

import type { Agent } from '../../shared/agents/agent.ts';
import { fromProblem, type Problem, toProblem } from '../../shared/problem.ts';
import type { LeafInfo, RunFact } from '../../shared/run/model/events.ts';
import type { Attempt, Run } from '../../shared/run/model/state.ts';
import type { Ticket } from '../../shared/run/rules/admission.ts';
import { extended, holdFor, isPastWaiting, type Streak } from '../../shared/run/rules/holds.ts';
import { finishedAttempt, latestAttempt, unsavedWork } from '../../shared/run/rules/past-attempts.ts';
import { poolOf } from '../../shared/run/rules/placement.ts';
import { NO_SPEND } from '../../shared/spend.ts';
import type { AttemptEnd } from '../executor/executor.ts';
import type { CallOutcome } from '../harness/common/call.ts';
import { pricerFor } from '../harness/prices.ts';
import { acrossThread } from '../reading/thread.ts';
import type { LeafRequest } from '../tasks/leaf-request.ts';
import { reusedFacts } from '../tasks/reuse-leaf.ts';
import type { RunContext } from './context.ts';
import { endAttempt } from './end-attempt.ts';
import { launchAttempt } from './launch-attempt.ts';
import {
  type AgentRequest,
  agentAndFallbacks,
  agentAtWork,
  nextLaunch,
  type SessionUse,
  wasBegunBefore,
} from './next-launch.ts';

/** A task that takes its worker down, as by using up the memory, must not do so to the whole pool for ever. */
const MOST_HANDED_BACK = 5;

/** The attempt that finished this leaf: the one on record, or a new one. Throws if the leaf fails. */
export async function runLeaf(context: RunContext, request: LeafRequest, signal: AbortSignal): Promise<Attempt> {
  const { recorder, gate } = context;
  const { call, leaf } = request;
  const takenOver = await reusedFacts(context, leaf);
  const requested = recorder.record({ type: 'leaf.requested', leaf }, ...takenOver);
  // A new leaf does not wait for this write, so that the gate's reservation can share its transaction. If it fails, so
  // does the gate.
  if (takenOver.length > 0 || recorder.run.leaves.has(leaf.id)) await requested;
  else requested.catch(() => undefined);

  await context.awaitAdopted(leaf.id, signal);
  const past = recorder.run.leaves.get(leaf.id);
  const onRecord = finishedAttempt(past);
  if (onRecord) return onRecord;
  // Recovery has just failed to save that work. A new call would pay for it twice, and a revision would go on without it.
  const unsaved = past?.attempts.at(-1)?.unsaved ?? (leaf.purpose === 'revision' && unsavedWork(recorder.run, leaf));
  if (unsaved && !context.fresh) throw fromProblem(unsaved);
  if (call.kind === 'agent') return runAgent(context, { ...request, call }, signal);

  for (let tries = 1; ; tries++) {
    await gate.enter({ leafId: leaf.id, pool: poolFor(recorder.run, request) }, signal);
    const end = await launchAttempt(context, request, signal);
    const problem = await endAttempt(context, leaf.id, end, handedBack(recorder.run, leaf, end));
    const finished = finishedAttempt(recorder.run.leaves.get(leaf.id));
    if (finished) return finished;
    if (end.isHandedBack && tries <= MOST_HANDED_BACK) continue;
    throw fromProblem(problem ?? { code: 'internal', message: 'The command neither finished nor failed.' });
  }
}

function poolFor({ info, tasks }: Run, { leaf, place }: LeafRequest): string | undefined {
  return place.kind === 'in_place' ? undefined : poolOf(info.settings, tasks.get(leaf.taskId)?.spec);
}

/** One that was never launched has cost nothing, and is worth no warning. */
function handedBack(run: Run, { id, taskId }: LeafInfo, { isHandedBack, outcome }: AttemptEnd): RunFact[] {
  return isHandedBack && latestAttempt(run, id).attempt.launchedAt
    ? [{ type: 'run.warned', taskId, message: `${outcome.problem?.message} The task was queued again.` }]
    : [];
}

async function runAgent(context: RunContext, request: AgentRequest, signal: AbortSignal): Promise<Attempt> {
  const { recorder, gate } = context;
  const { id: leafId, taskId } = request.leaf;
  const warn = (message: string): Promise<void> => recorder.record({ type: 'run.warned', message, taskId });
  const agents = agentAndFallbacks(request.call.agent, context.agents);
  let start: SessionUse = context.fresh && wasBegunBefore(recorder.run, request) ? 'afresh' : 'usual';
  const atWork = start === 'usual' && agents.length > 1 ? agentAtWork(recorder.run, request) : undefined;
  let agent = agents.find(({ name }) => name === atWork) ?? request.call.agent;
  let streak: Streak | undefined;
  let wasReplaced = false;
  let timesHandedBack = 0;
  /** Set if the budget stopped the last attempt. If the gate then refuses the next, this is the better explanation. */
  let overBudget: Problem | undefined;

  async function handOver(to: Agent, { message }: Problem): Promise<void> {
    await warn(`"${to.name}" took over from "${agent.name}". ${message}`);
    [agent, start, streak] = [to, start === 'afresh' ? start : 'new_session', undefined];
  }

  for (;;) {
    const fallback = agents[agents.indexOf(agent) + 1];
    const ticket = await ticketFor(context, nextLaunch(recorder.run, request, agent, start), fallback !== undefined);
    try {
      await gate.enter(ticket, signal);
    } catch (error) {
      const refusal = toProblem(error);
      if (!fallback || !isProvidersFault(refusal))
        throw refusal.code === 'budget' && overBudget ? fromProblem(overBudget) : error;
      await handOver(fallback, refusal);
      continue;
    }
    // Worked out again: another leaf may have used the session while this one waited, which changes what the session
    // has spent.
    const launch = nextLaunch(recorder.run, request, agent, start);
    launch.call.session &&= await acrossThread(context.engine, recorder.run, launch.call.session);
    const end = await launchAttempt(context, launch, signal);
    const { outcome } = end;
    streak = nextStreak(streak, outcome, latestAttempt(recorder.run, leafId).attempt);
    const hold = streak && holdOf(recorder.run, agent, streak, outcome);
    const isSessionOver = needsNewSession(launch, outcome);
    const also: RunFact[] = [
      ...(hold ? [hold] : end.isHandedBack ? handedBack(recorder.run, request.leaf, end) : stopOf(agent, outcome)),
      ...(isSessionOver ? [{ type: 'session.abandoned', leafId } as const] : []),
    ];
    const problem = await endAttempt(context, leafId, end, also);
    const finished = finishedAttempt(recorder.run.leaves.get(leafId));
    if (finished) return finished;
    const unsaved = recorder.run.leaves.get(leafId)?.attempts.at(-1)?.unsaved;
    if (unsaved) throw fromProblem(problem ?? unsaved);

    start = 'usual';
    // The limit may have been raised meanwhile, or have been crossed only by a guess that the CLI has now put right.
    overBudget = problem?.code === 'budget' && !outcome.isOwnLimit ? problem : undefined;
    if (!problem || hold || overBudget || (end.isHandedBack && ++timesHandedBack <= MOST_HANDED_BACK)) continue;
    if (fallback && isProvidersFault(problem)) {
      await handOver(fallback, problem);
    } else if (!wasReplaced && isSessionOver) {
      wasReplaced = true;
      await warn(
        `Its agent could not continue the session, so a new one was given the task and its work. ${problem.message}`,
      );
    } else throw fromProblem(problem);
  }
}

async function ticketFor(
  { recorder, history }: RunContext,
  request: AgentRequest,
  hasFallback: boolean,
): Promise<Ticket> {
  const {
    leaf,
    call: { agent, session },
    reserveTokens: tokens,
  } = request;
  const price = recorder.run.budget.max_usd === undefined ? undefined : await pricerFor(agent, history.costs());
  const usd = price?.({ ...NO_SPEND, input_tokens: tokens }, { isTotal: true }).usd ?? 0;
  const { name, max_parallel: maxParallel } = agent;
  return {
    leafId: leaf.id,
    pool: poolFor(recorder.run, request),
    model: { agent: name, least: { tokens, usd }, maxParallel, sessionId: session?.id, hasFallback },
  };
}

function isProvidersFault({ code }: Problem): boolean {
  return code === 'rate_limit' || code === 'outage';
}

function nextStreak(streak: Streak | undefined, outcome: CallOutcome, attempt: Attempt): Streak | undefined {
  const { problem, madeProgress, sessionId } = outcome;
  if (problem?.code !== 'rate_limit' && problem?.code !== 'outage') return undefined;
  if (madeProgress) return extended(undefined, problem.code, 0);
  // The attempt's own time counts as waiting, since the CLI spent it on retries. A CLI with no session may have been
  // working.
  const until = sessionId === undefined ? attempt.reservedAt : Date.now();
  return extended(streak, problem.code, until - (streak ? attempt.queuedAt : attempt.reservedAt));
}

/** Nothing if the task is not to wait. */
function holdOf(run: Run, { name: agent }: Agent, streak: Streak, outcome: CallOutcome): RunFact | undefined {
  const isToFail = streak.code === 'rate_limit' && run.info.settings.on_rate_limit === 'fail';
  if (isToFail || isPastWaiting(streak, outcome.sessionId !== undefined)) return undefined;
  const hold = holdFor(streak, outcome.problem?.message ?? '', outcome.retryAt, Date.now());
  const held = run.holds.get(agent);
  return { type: 'agent.held', agent, ...(held && held.until > hold.until ? held : hold) };
}

/** Every further launch would meet the same log-in or the same empty account. */
function stopOf({ name: agent }: Agent, { problem }: CallOutcome): RunFact[] {
  return problem?.code === 'auth'
    ? [{ type: 'agent.stopped', agent, problem: { ...problem, message: `Not started. ${problem.message}` } }]
    : [];
}

function needsNewSession({ leaf, call, promptWithoutSession }: AgentRequest, outcome: CallOutcome): boolean {
  // A script's `continue_id` cannot be replaced: its prompt relies on that session, and there is no text to tell a new
  // one.
  if (outcome.sessionLost) return promptWithoutSession !== undefined || call.session?.id !== leaf.continues;
  // A new session helps only if the refused one had some history. Otherwise it would send the same request.
  return outcome.sessionRefused === true && (call.session !== undefined || (outcome.spend?.output_tokens ?? 0) > 0);
}
