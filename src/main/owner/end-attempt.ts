import { type Problem, toProblem } from '../../shared/problem.ts';
import { remedy } from '../../shared/remedy.ts';
import { latestAttemptId } from '../../shared/run/model/attempt-id.ts';
import type { Change, RunFact } from '../../shared/run/model/events.ts';
import { agentOf } from '../../shared/run/model/select.ts';
import type { Attempt, Leaf, Run } from '../../shared/run/model/state.ts';
import { agentNameOf } from '../../shared/run/model/task.ts';
import { leastTokensOf } from '../../shared/run/rules/limits.ts';
import { latestAttempt } from '../../shared/run/rules/past-attempts.ts';
import { NO_SPEND, type Spend, tokensOf } from '../../shared/spend.ts';
import type { AttemptEnd, Captured } from '../executor/executor.ts';
import { filesWithMarkers } from '../git/merge.ts';
import { pricerFor } from '../harness/prices.ts';
import { patchPath } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import { saveChange } from '../tasks/save-change.ts';
import type { Holding } from './context.ts';

const GONE: Problem = { code: 'workspace', message: 'Its workspace was deleted before its changes were saved.' };

/**
 * Writes the patch, then replaces the reservation with what was spent, and only then lets go of the clone. Work that
 * could not be saved keeps its clone, for recovery. `also` joins the transaction.
 */
export async function endAttempt(
  { engine, recorder, executors }: Holding,
  leafId: string,
  { outcome, ...captured }: AttemptEnd,
  also: RunFact[] = [],
): Promise<Problem | undefined> {
  const { leaf, attempt } = latestAttempt(recorder.run, leafId);
  const { change, flaw, unsaved } = await saveWork(engine, recorder.run, leafId, captured);
  // With its files gone, an attempt that was cut short has to start over, and must not be continued.
  const problem = captured.isGone ? GONE : (outcome.problem ?? flaw ?? unsaved);
  const spend = await chargeFor(recorder.run, leaf, attempt, outcome.spend);
  const partialText = attempt.answeredAt ? undefined : outcome.text;
  const hidden: RunFact[] =
    unsaved && problem !== unsaved ? [{ type: 'run.warned', message: unsaved.message, taskId: leaf.taskId }] : [];
  await recorder.record(...also, ...hidden, {
    type: 'attempt.ended',
    leafId,
    spend,
    costs: outcome.costs,
    problem,
    partialText,
    change,
    unsaved,
  });
  // A pool that cannot be opened has nothing to let go of.
  const executor = unsaved ? undefined : await executors.of(attempt.pool).catch(() => undefined);
  await executor?.release(latestAttemptId(recorder.run, leaf));
  return problem;
}

/** Turns the capture of a leaf's latest attempt into its patch. */
export async function saveWork(
  engine: Engine,
  run: Run,
  leafId: string,
  { commit, kept, conflicts, isGone, unsaved }: Captured,
): Promise<{ change?: Change; flaw?: Problem; unsaved?: Problem }> {
  const { leaf, attempt, number } = latestAttempt(run, leafId);
  if (unsaved) return { unsaved: keptIn(attempt, unsaved) };
  // An answer without the files that go with it must not pass for a task that changed nothing.
  if (isGone) return { flaw: GONE };
  if (!commit || !leaf.start) return {};
  const store = storeOf(engine, leaf.start.project);
  const patch = patchPath(leafId, number);
  try {
    return {
      change: { ...(await saveChange(engine, run.info.id, leaf.start, commit, patch)), kept },
      flaw: conflicts
        ? overwrote(conflicts)
        : markersLeft(await filesWithMarkers(store, commit, leaf.start.conflicts ?? [])),
    };
  } catch (error) {
    return { unsaved: keptIn(attempt, toProblem(error)) };
  }
}

function keptIn({ workspace }: Attempt, { message }: Problem): Problem {
  return {
    code: 'workspace',
    message: `Its changes could not be saved, and are kept in ${workspace}. ${message}`,
    ...remedy({ kind: 'save_work' }),
  };
}

function overwrote(files: string[]): Problem {
  return {
    code: 'conflict',
    message: `The agent moved to another commit, and what it did there conflicts with the work that it started from, in ${files.join(', ')}.`,
    ...remedy({ kind: 'resolve_markers' }),
    files,
  };
}

function markersLeft(files: string[]): Problem | undefined {
  if (files.length === 0) return undefined;
  return {
    code: 'conflict',
    message: `The work that it started from has a conflict, and the agent left the markers in ${files.join(', ')}.`,
    next: 'Resume the run to let it try again. In a plan, one of two tasks that conflict can depend on the other.',
    files,
  };
}

async function chargeFor(run: Run, leaf: Leaf, attempt: Attempt, reported: Spend | undefined): Promise<Spend> {
  // The higher of the running and the final figure counts, unless the running one was only an estimate.
  const isCorrected = attempt.spend.estimated && reported && !reported.estimated && tokensOf(reported) > 0;
  if (tokensOf(attempt.spend) > tokensOf(reported ?? NO_SPEND) && !isCorrected) return attempt.spend;
  if (reported) return reported;
  const agent = run.info.agents.find(({ name }) => name === agentOf(leaf, attempt));
  if (!attempt.launchedAt || !agent) return NO_SPEND;
  // The CLI reported no usage for a call that a model answered, so it is charged the least that such a call reserves.
  const task = run.tasks.get(leaf.taskId);
  const least =
    (task && agentNameOf(task) === agent.name ? leastTokensOf(run, task) : undefined) ?? agent.reserve_tokens;
  const input_tokens = Math.min(attempt.reservedTokens, least);
  return (await pricerFor(agent))({ ...NO_SPEND, input_tokens, estimated: true }, { isTotal: true });
}
