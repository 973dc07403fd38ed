// The commits that bring a run's selection to a remote branch.

import { fromProblem, toProblem } from '../../shared/problem.ts';
import { defused } from '../../shared/pull.ts';
import type { PullLink, Round } from '../../shared/run/model/pull.ts';
import { hasCommitOf } from '../git/ancestry.ts';
import type { BranchPlan } from '../git/branch.ts';
import { commitBranch, newBranchStart, planBranch } from '../git/branch.ts';
import { filesWithMarkers, mergeOver, mergePair, treeOf } from '../git/merge.ts';
import { uncommittedAmong } from '../git/normalise.ts';
import { originOfSnapshot } from '../git/snapshot.ts';
import type { Store } from '../git/store.ts';
import { changedPaths } from '../git/trees.ts';
import { filesToCommit, stagesOf } from '../landing/apply/branch-steps.ts';
import { pastApplies } from '../landing/apply/history.ts';
import type { Move } from '../landing/apply/move.ts';
import { planMove } from '../landing/apply/move.ts';
import { refusal, taskConflicts } from '../landing/apply/refusal.ts';
import type { Selection } from '../landing/results/selection.ts';
import { readThread } from '../reading/thread.ts';
import type { Engine } from '../storage/engine.ts';

export const NOT_PUSHED = 'Nothing was pushed';

export interface Draft {
  plan: BranchPlan;
  move: Move;
  /** The user's own files in its first commit. */
  uncommitted: string[];
}

/** How an apply to this branch is named, which no local branch is likely to be. */
export function landingName({ remote, fork, branch }: PullLink): string {
  return `${fork ?? remote}/${branch}`;
}

/**
 * What the branch was last given of the run, or else of the work that it carries, as a tree on its snapshot. The branch's
 * content cannot tell: what a fix or a teammate took out of it would be pushed again.
 */
async function lastPushed(
  engine: Engine,
  { run, store, base }: Selection,
  link: PullLink,
  tip: string,
): Promise<string | undefined> {
  const runs = new Map((await readThread(engine, run)).map((each) => [each.info.id, each]));
  for (let from = runs.get(run.info.id); from; from = runs.get(from.info.carries?.runId ?? '')) {
    const pushed = from.applies.findLast(({ branch }) => branch === landingName(link));
    if (pushed?.tree && (await hasCommitOf(store, from.info.id, tip)))
      return (await mergeOver(store, pushed.base, base, pushed.tree)).tree;
  }
  return undefined;
}

/** The files in which earlier runs of the thread were applied and not committed. A follow-up is incomplete without them. */
async function appliedEarlier({ run, store, base }: Selection, start: string | undefined): Promise<string[]> {
  const { follows } = run.info;
  const { commit } = await originOfSnapshot(store, base);
  if (!follows || !commit || !start) return [];
  const ofThread = new Set(await changedPaths(store, follows.before, base));
  const committed = new Set(await changedPaths(store, commit, start));
  return uncommittedAmong(store, base, (path) => ofThread.has(path) && !committed.has(path));
}

/** `tip` is that of the remote branch, if there is one. */
export async function draftCommits(
  engine: Engine,
  selection: Selection,
  link: PullLink,
  tip: string | undefined,
  named: string[] = [],
): Promise<Draft> {
  const { run, store, base } = selection;
  const runId = run.info.id;
  const [name, isOnto] = [link.branch, tip !== undefined];
  const start = tip ?? (await newBranchStart(store, run.info.settings.base && base));
  const past = await pastApplies(engine, selection, isOnto ? landingName(link) : '');
  const pushed = tip && (await lastPushed(engine, selection, link, tip));
  const move = await planMove(engine, selection, past, pushed ?? start ?? base);
  const conflict = taskConflicts(NOT_PUSHED, selection, move.conflicts, move.results);
  if (conflict) throw conflict;
  const stages = (await stagesOf(engine, selection, move)).map((stage) => ({
    ...stage,
    message: defused(stage.message),
  }));
  const request = { base, name, start, isOnto, held: move.held, stages };
  const include = isOnto ? named : [...named, ...(await appliedEarlier(selection, start))];
  let uncommitted = await filesToCommit(selection, move, { include });
  let plan = await planBranch(store, { ...request, uncommitted });
  // Only the files without which the change does not fit become public.
  if (plan.lacking.length > 0) {
    uncommitted = await filesToCommit(selection, move, { include: [...include, ...plan.lacking] });
    plan = await planBranch(store, { ...request, uncommitted });
  }
  if (plan.refusals.length === 0) return { plan, move, uncommitted };
  const next =
    'The work is kept. Have an agent make the change on the branch as it is, with `fanfold do --pr N "PROMPT"`.';
  throw refusal(`${NOT_PUSHED}:`, plan.refusals, isOnto ? next : { kind: 'redo', runId });
}

/** A round's commits on the commit that it started from. The first of a round that merges is the merge. */
export async function draftRound(engine: Engine, selection: Selection, link: PullLink, round: Round): Promise<Draft> {
  const { store, base, run } = selection;
  const { merges, head } = round;
  const { commit: start = head } = await originOfSnapshot(store, base);
  const draft = await draftCommits(engine, selection, link, start);
  if (!merges) return draft;
  const [first = { tree: await treeOf(store, start) }, ...rest] = draft.plan.commits;
  const marked = await filesWithMarkers(store, first.tree, merges.conflicts);
  if (marked.length > 0) {
    const refusals = marked.map((path) => ({ path, reason: 'still has the markers of a conflict' }));
    throw fromProblem({
      ...toProblem(refusal(`${NOT_PUSHED}:`, refusals, { kind: 'resolve_markers' })),
      code: 'refused',
    });
  }
  const message = defused(`Merge ${merges.name} into ${link.branch}\n\nFanfold-Run: ${run.info.id}`);
  return {
    ...draft,
    plan: { ...draft.plan, start: head, merges: merges.commit, commits: [{ ...first, message }, ...rest] },
  };
}

/** Joins commits that cannot be made anew on the branch, since they hold a merge, to what a teammate has pushed since. */
export async function joinTo(store: Store, tip: string, own: string, branch: string): Promise<string> {
  const { tree, conflicts } = await mergePair(store, tip, own);
  if (conflicts.length > 0) {
    const refusals = conflicts.map((path) => ({ path, reason: `was changed both on ${branch} and by the run` }));
    throw refusal(`${NOT_PUSHED}:`, refusals, 'The work is kept. `fanfold pr RUN --fix` has an agent merge the two.');
  }
  const commits = [{ tree, message: defused(`Merge the fixes into ${branch}`) }];
  return (await commitBranch(store, { start: tip, merges: own, commits }, true)).join();
}
