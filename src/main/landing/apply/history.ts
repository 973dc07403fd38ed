// The applies that there have been of a run's work.

import { randomUUID } from 'node:crypto';
import type { LandedResult } from '../../../shared/run/model/events.ts';
import { replayChange, treeOf } from '../../git/merge.ts';
import { listApplies } from '../../git/recover.ts';
import { selectEvents } from '../../journal/events.ts';
import type { Db } from '../../journal/journal.ts';
import { selectRunIds } from '../../journal/runs.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import type { Selection } from '../results/selection.ts';
import { mergeResults } from '../results/task-code.ts';

export interface PastApply {
  results: LandedResult[];
  tree: string;
  /** It went to this working tree or branch, and was not undone. Another may have come by a merge, a commit or a stash. */
  isHere: boolean;
}

/** The store keeps only this id, so the run's id is part of it. */
export function newApplyId(runId: string): string {
  return `${runId}-${randomUUID()}`;
}

export function runIdOf(applyId: string): string {
  return applyId.slice(0, applyId.indexOf('-'));
}

/** The first run in the chain that this one reuses. Its id is known even if gc has removed it. */
function firstOfChain(db: Db, runId: string): string {
  const [first] = selectEvents(db, runId, 0, 0).events;
  return first?.type === 'run.created' && first.info.reuses ? firstOfChain(db, first.info.reuses) : runId;
}

/** Oldest first. Another run of the same chain of reuses is another version of the same work, so its applies count. */
export async function pastApplies(
  engine: Engine,
  { run, store, base }: Selection,
  branch?: string,
): Promise<PastApply[]> {
  const { id, reuses, carries } = run.info;
  const appliers = new Set([reuses ?? id, ...listApplies(store).map(({ applyId }) => runIdOf(applyId))]);
  const related = await engine.journal.read((db) =>
    [...appliers].filter(
      (other) =>
        other !== id &&
        selectRunIds(db, { prefix: other }).length > 0 &&
        firstOfChain(db, other) === firstOfChain(db, id),
    ),
  );
  // This one is read again, since another process may have applied it while this one waited for the lock.
  const runs = await Promise.all([...related, id].map((each) => readRun(engine, each)));
  const applies = runs
    .flatMap(({ applies }) => applies)
    .filter((each) => each.base === base)
    .sort((a, b) => a.at - b.at);
  const past: PastApply[] = [];
  // The run whose change it carries may have been applied since. That is no edit of the user's for it to conflict with.
  if (carries) {
    const { commit } = await replayChange(store, id, carries, base);
    past.push({ results: [], isHere: false, tree: await treeOf(store, commit) });
  }
  for (const { results, tree, undone, branch: to } of applies) {
    past.push({
      results,
      isHere: !undone && to === branch,
      tree: tree ?? (await treeOf(store, (await mergeResults(engine, run, store, results)).commit)),
    });
  }
  return past;
}
