import { type Problem, toProblem } from '../../shared/problem.ts';
import type { Change, RunFact } from '../../shared/run/model/events.ts';
import { agentOf } from '../../shared/run/model/select.ts';
import type { Attempt, Leaf, Run } from '../../shared/run/model/state.ts';
import { leastTokensOf } from '../../shared/run/rules/limits.ts';
import { latestAttempt } from '../../shared/run/rules/past-attempts.ts';
import { NO_SPEND, type Spend, tokensOf } from '../../shared/spend.ts';
import type { AttemptEnd } from '../executor/run-attempt.ts';
import { filesWithMarkers } from '../git/merge.ts';
import { pricerFor } from '../harness/prices.ts';
import type { Recorder } from '../journal/recorder.ts';
import { releaseSlot } from '../journal/slots.ts';
import { patchPath } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { storeOf } from '../storage/project-store.ts';
import { saveChange } from '../tasks/save-change.ts';

/**
 * Writes the patch, then in one transaction replaces the reservation with what was spent and frees the
 * slot. Work that could not be saved keeps its slot, for recovery. `also` joins that transaction.
 */
export async function endAttempt(
  engine: Engine,
  recorder: Recorder,
  leafId: string,
  { outcome, ...captured }: AttemptEnd,
  also: RunFact[] = [],
): Promise<Problem | undefined> {
  const { leaf, attempt } = latestAttempt(recorder.run, leafId);
  const { change, conflict, unsaved } = await saveWork(engine, recorder.run, leafId, captured);
  const problem = outcome.problem ?? conflict ?? unsaved;
  const spend = await chargeFor(recorder.run, leaf, attempt, outcome.spend);
  const partialText = attempt.answeredAt ? undefined : outcome.text;
  const hidden: RunFact[] =
    unsaved && problem !== unsaved ? [{ type: 'run.warned', message: unsaved.message, taskId: leaf.taskId }] : [];
  await recorder.decide((run, db) => {
    if (!unsaved) releaseSlot(db, run.info.id, attempt.slot);
    return [
      ...also,
      ...hidden,
      { type: 'attempt.ended', leafId, spend, costs: outcome.costs, problem, partialText, change, unsaved },
    ];
  });
  return problem;
}

/** Turns the capture of a leaf's latest attempt into its patch. */
export async function saveWork(
  engine: Engine,
  run: Run,
  leafId: string,
  { commit, kept, conflicts, unsaved }: Omit<AttemptEnd, 'outcome'>,
): Promise<{ change?: Change; conflict?: Problem; unsaved?: Problem }> {
  const { leaf, attempt, number } = latestAttempt(run, leafId);
  if (unsaved) return { unsaved: keptIn(attempt, unsaved) };
  if (!commit || !leaf.start) return {};
  const store = storeOf(engine, leaf.start.project);
  const patch = patchPath(leafId, number);
  try {
    return {
      change: { ...(await saveChange(engine, run.info.id, leaf.start, commit, patch)), kept },
      conflict: conflicts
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
    next: 'Mend that (`fanfold gc` frees space) and resume the run, which saves them with no new call. `resume --fresh` gives them up.',
  };
}

function overwrote(files: string[]): Problem {
  return {
    code: 'conflict',
    message: `The agent moved to another commit, and what it did there conflicts with the work that it started from, in ${files.join(', ')}.`,
    next: 'Its work is kept, with conflict markers. Have it resolve them with `fanfold revise`, or resume the run to start it over.',
    files,
  };
}

function markersLeft(files: string[]): Problem | undefined {
  if (files.length === 0) return undefined;
  return {
    code: 'conflict',
    message: `Its dependencies conflict, and the agent left conflict markers in ${files.join(', ')}.`,
    next: 'Resume the run to let it try again, or make one of those dependencies depend on the other.',
    files,
  };
}

async function chargeFor(run: Run, leaf: Leaf, attempt: Attempt, reported: Spend | undefined): Promise<Spend> {
  // A guess gives way to a report, even a lower one.
  const isCorrected = attempt.spend.estimated && reported && !reported.estimated && tokensOf(reported) > 0;
  if (tokensOf(attempt.spend) > tokensOf(reported ?? NO_SPEND) && !isCorrected) return attempt.spend;
  if (reported) return reported;
  const agent = run.info.agents.find(({ name }) => name === agentOf(leaf, attempt));
  if (!attempt.launchedAt || !agent) return NO_SPEND;
  // A model has replied, and nothing tells how much that took.
  const task = run.tasks.get(leaf.taskId);
  const least = (task?.agent === agent.name ? leastTokensOf(run, task) : undefined) ?? agent.reserve_tokens;
  const input_tokens = Math.min(attempt.reservedTokens, least);
  return (await pricerFor(agent))({ ...NO_SPEND, input_tokens, estimated: true }, { isTotal: true });
}
