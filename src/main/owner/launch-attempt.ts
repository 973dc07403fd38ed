import { attemptId, latestAttemptId } from '../../shared/run/model/attempt-id.ts';
import { spendOf } from '../../shared/run/model/select.ts';
import { latestAttempt } from '../../shared/run/rules/past-attempts.ts';
import { isLost, workerOfSession } from '../../shared/run/rules/placement.ts';
import {
  type AttemptEnd,
  type AttemptEvent,
  type AttemptSpec,
  type Job,
  type PortableAgent,
  portable,
} from '../executor/executor.ts';
import { projectsOf } from '../storage/project-store.ts';
import type { LeafRequest } from '../tasks/leaf-request.ts';
import type { RunContext } from './context.ts';
import { recordAttempt } from './record-attempt.ts';

/** Runs the attempt that the gate has just reserved, where the gate has put it. */
export function launchAttempt(
  context: RunContext,
  { leaf, label, call, place, timeoutS }: LeafRequest,
  signal: AbortSignal,
): Promise<AttemptEnd> {
  const {
    recorder: { run },
    executors,
    repositories,
  } = context;
  const { leaf: queued, attempt } = latestAttempt(run, leaf.id);
  const from = place.kind === 'clone' ? place.from : undefined;
  // The task's own work, or conflict markers, can break `setup`, and then only an agent can mend it.
  const isUnproven = from !== leaf.start?.commit || leaf.start?.conflicts !== undefined;
  const before = queued.attempts.findLastIndex(({ launchedAt }) => launchedAt);
  const last = queued.attempts[before];
  const isReplacement =
    last && isLost(last) && last.pool === attempt.pool && last.agent === attempt.agent && !context.fresh;
  const spec: AttemptSpec = {
    id: latestAttemptId(run, queued),
    runId: run.info.id,
    label,
    job: jobFor(call, context),
    place,
    guarded: projectsOf(run).map((top) => repositories.idOf(top)),
    timeoutS,
    despiteSetup: call.kind === 'agent' && isUnproven,
    worker: attempt.pool && attempt.sessionId && workerOfSession(run, attempt.sessionId),
    replaces: isReplacement ? attemptId(run, queued, before + 1) : undefined,
  };
  async function* events(stop: AbortSignal): AsyncGenerator<AttemptEvent> {
    yield* (await executors.of(attempt.pool)).run(spec, stop);
  }
  return recordAttempt(context, { leafId: leaf.id, label, events }, signal);
}

/** Adds the dollars that are left: a CLI that watches its own cost can stop sooner than Fanfold can stop it. */
function jobFor(call: Job, { recorder: { run }, history }: RunContext): Job<PortableAgent> {
  if (call.kind !== 'agent') return call;
  const left = (run.budget.max_usd ?? 0) - spendOf(run).usd;
  return { ...call, agent: portable(call.agent), earlierCosts: history.costs(), maxUsd: left > 0 ? left : undefined };
}
