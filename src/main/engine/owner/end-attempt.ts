import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Problem, toProblem } from '../../../shared/problem.ts';
import type { Change, RunFact } from '../../../shared/run/events.ts';
import { NO_SPEND, priced, type Spend, sumSpend, tokensOf } from '../../../shared/run/spend.ts';
import type { Attempt, Leaf, Run } from '../../../shared/run/state.ts';
import { filesWithMarkers } from '../../git/merge.ts';
import { writePatch } from '../../git/patch.ts';
import { releaseSlot } from '../../journal/slots.ts';
import type { AttemptEnd } from '../attempt/run-attempt.ts';
import { patchPath, runDir } from '../data-folder.ts';
import type { Engine } from '../engine.ts';
import { storeOf } from '../project-store.ts';
import type { Recorder } from './recorder.ts';

export function latestAttempt(run: Run, leafId: string): { leaf: Leaf; attempt: Attempt; number: number } {
  const leaf = run.leaves.get(leafId);
  const attempt = leaf?.attempts.at(-1);
  if (!leaf || !attempt) throw new Error(`Leaf ${leafId} has no attempt.`);
  return { leaf, attempt, number: leaf.attempts.length };
}

/** The value of FANFOLD_ATTEMPT. Derived, so that recovery can find the processes with no further record. */
export function markerOf(runId: string, leafId: string, attempt: number): string {
  return `${runId}-${leafId.slice(0, 12)}-${attempt}`;
}

/** What the ended attempts of a session are known to have spent. */
export function sessionSpend(run: Run, sessionId: string): Spend {
  const attempts = [...run.leaves.values()].flatMap((leaf) => leaf.attempts);
  return sumSpend(
    attempts.flatMap(({ sessionId: id, endedAt, spend }) =>
      id === sessionId && endedAt && !spend.estimated ? spend : [],
    ),
  );
}

/**
 * Writes the patch, then in one transaction replaces the reservation with what was spent and frees the
 * slot. `also` joins that transaction.
 */
export async function endAttempt(
  engine: Engine,
  recorder: Recorder,
  leafId: string,
  { outcome, commit }: AttemptEnd,
  also: RunFact[] = [],
): Promise<Problem | undefined> {
  const { leaf, attempt, number } = latestAttempt(recorder.run, leafId);
  let { problem } = outcome;
  let change: Change | undefined;
  if (commit && leaf.start) {
    const store = storeOf(engine, leaf.start.project);
    const patch = patchPath(leafId, number);
    const file = join(runDir(engine.home, recorder.run.info.id), patch);
    try {
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      const files = await writePatch(store, leaf.start.commit, commit, file);
      change = { commit, files, patch: files.length > 0 ? patch : '' };
      if (!problem && leaf.start.conflicts)
        problem = markersLeft(await filesWithMarkers(store, commit, leaf.start.conflicts));
    } catch (error) {
      problem = { ...toProblem(error), code: 'workspace' };
    }
  }
  const spend = chargeFor(recorder.run, leaf, attempt, outcome.spend);
  const partialText = attempt.answeredAt ? undefined : outcome.text;
  await recorder.decide((run, db) => {
    releaseSlot(db, run.info.id, attempt.slot);
    return [...also, { type: 'attempt.ended', leafId, spend, problem, partialText, change }];
  });
  return problem;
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

function chargeFor(run: Run, leaf: Leaf, attempt: Attempt, reported: Spend | undefined): Spend {
  if (tokensOf(attempt.spend) > tokensOf(reported ?? NO_SPEND)) return attempt.spend;
  if (reported) return reported;
  if (!attempt.launchedAt || !leaf.agent) return NO_SPEND;
  const { price } = run.info.agents.find(({ name }) => name === leaf.agent) ?? {};
  return priced({ ...NO_SPEND, input_tokens: attempt.reservedTokens, estimated: true, unpriced: true }, price);
}
