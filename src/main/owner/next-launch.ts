// What the next attempt of an agent's leaf is given: which agent, which session, which prompt and which files.

import type { Agent } from '../../shared/agents/agent.ts';
import { isReadOnly, restricted } from '../../shared/agents/describe.ts';
import { fallbacksOf } from '../../shared/agents/fallback.ts';
import { agentOf, attemptsOf, isCheck } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import {
  failuresInSession,
  hasReplied,
  lastAtWork,
  sessionSpend,
  wasCutShort,
} from '../../shared/run/rules/past-attempts.ts';
import type { AgentJob } from '../executor/executor.ts';
import { onTopOf } from '../executor/executor.ts';
import { tailOf } from '../harness/common/bounded-text.ts';
import type { LeafRequest } from '../tasks/leaf-request.ts';

const CONTINUE_PROMPT =
  'You were interrupted. Your work so far is in place, but your last command or edit may not have been carried out. Go on from where you stopped, and finish the task.';
const BEGUN_ELSEWHERE =
  'This was begun in another session, which could not go on. Its work so far is in place: look at it first, and finish the task.';
const MOST_QUOTED = 8000;

export type AgentRequest = LeafRequest & { call: AgentJob };

/** `usual` continues a session where it can. `new_session` leaves it and keeps the work, and `afresh` leaves both. */
export type SessionUse = 'usual' | 'new_session' | 'afresh';

/** The agent, then its fallbacks in order. The fallbacks of a read-only agent are made read-only too. */
export function agentAndFallbacks(agent: Agent, agents: readonly Agent[]): Agent[] {
  const fallbacks = fallbacksOf(agent, agents);
  return [agent, ...(isReadOnly(agent) ? fallbacks.map(restricted).filter(isReadOnly) : fallbacks)];
}

/** The fallback agent that this session belongs to, if it belongs to one. */
function fallbackHolding(run: Run, sessionId: string | undefined): string | undefined {
  if (sessionId === undefined) return undefined;
  return [...run.leaves.values()]
    .flatMap(({ attempts }) => attempts)
    .find((attempt) => attempt.agent && attempt.sessionId === sessionId)?.agent;
}

/**
 * The fallback agent that has taken the task over, if one has. It keeps the task, because only it can continue the
 * session.
 */
export function agentAtWork(run: Run, { leaf: { id, continues } }: LeafRequest): string | undefined {
  const leaf = run.leaves.get(id);
  const last = lastAtWork(leaf);
  const goesOn = wasCutShort(last) || last?.isSessionOver || failuresInSession(leaf) > 0;
  return goesOn ? last?.agent : fallbackHolding(run, continues);
}

/** Whether the leaf, or the session of its own task that it continues, is from before the latest resume. */
export function wasBegunBefore(run: Run, { leaf: { id, taskId, continues } }: LeafRequest): boolean {
  const [task, resumedAt] = [run.tasks.get(taskId), run.periods.at(-1)?.from ?? 0];
  const ofSession = task && continues ? attemptsOf(run, task).filter(({ sessionId }) => sessionId === continues) : [];
  return [...(run.leaves.get(id)?.attempts ?? []), ...ofSession].some(({ reservedAt }) => reservedAt < resumedAt);
}

export function nextLaunch(run: Run, request: AgentRequest, agent: Agent, asked: SessionUse): AgentRequest {
  const { call, place, promptWithoutSession } = request;
  const { continues } = request.leaf;
  const leaf = run.leaves.get(request.leaf.id);
  const last = lastAtWork(leaf);
  const failures = failuresInSession(leaf);
  // A session that fails twice may be the cause itself. A script's `continue_id` cannot be replaced, though.
  const isSuspect = failures > 1 && (continues === undefined || promptWithoutSession !== undefined);
  const start = asked === 'usual' && (last?.isSessionOver || isSuspect) ? 'new_session' : asked;
  const goesOn = start === 'new_session' || (start === 'usual' && (wasCutShort(last) || failures > 0));
  const earlier = goesOn ? last : undefined;

  const wanted = start === 'usual' ? (earlier ? earlier.sessionId : continues) : undefined;
  const holder = leaf && earlier ? agentOf(leaf, earlier) : (fallbackHolding(run, wanted) ?? call.agent.name);
  const sessionId = holder === agent.name ? wanted : undefined;
  // An agent with no session normally starts over. Not if the last attempt itself began on earlier work, such as
  // another agent's.
  const wasHandedWork = place.kind === 'clone' && earlier?.from !== place.from;
  const keepsWork = earlier && (sessionId !== undefined || start === 'new_session' || wasHandedWork);

  function prompt(): string {
    if (earlier && hasReplied(leaf, sessionId)) return CONTINUE_PROMPT;
    if (sessionId !== undefined && sessionId === continues) return call.prompt;
    const attempts = keepsWork ? (leaf?.attempts ?? []) : [];
    const said = attempts.findLast(({ text }) => text?.trim())?.text?.trim();
    const hasBegun = said || attempts.some(({ change, from }) => change?.files.length && change.commit !== from);
    return [
      (continues && promptWithoutSession) || call.prompt,
      ...(hasBegun ? [BEGUN_ELSEWHERE] : []),
      ...(said ? [`The last that it said was:\n${tailOf(said, MOST_QUOTED)}`] : []),
    ].join('\n\n');
  }
  // `revise --network` applies to the task, so also to a fallback agent, but not to its checks.
  const hasNetwork =
    !isCheck(request.leaf) && run.tasks.get(request.leaf.taskId)?.messages.some(({ network }) => network);
  const session = sessionId === undefined ? undefined : { id: sessionId, spent: sessionSpend(run, sessionId) };
  // A session that has had the images would pay for them again with every call.
  const hasImages =
    hasReplied(leaf, sessionId) ||
    (request.leaf.purpose !== 'task' && hasReplied(run.leaves.get(request.leaf.origin ?? ''), sessionId));
  const images = hasImages ? undefined : call.images;
  return {
    ...request,
    call: { ...call, agent: hasNetwork ? { ...agent, network: true } : agent, session, prompt: prompt(), images },
    place: onTopOf(place, keepsWork ? leaf?.attempts.findLast(({ change }) => change)?.change : undefined),
  };
}
