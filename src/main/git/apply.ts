import type { Refusal } from '../../shared/changes.ts';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { type ApplyRecord, isOpen, type Rewrite, readRecord, readRecords, writeRecord } from './apply-record.ts';
import { explainingDiskErrors } from './disk.ts';
import { caseCollisions, ignoresCase } from './letter-case.ts';
import { type LiveTree, readLiveTree } from './live-tree.ts';
import { type MergedTree, mergeOver } from './merge.ts';
import { findObstacles } from './obstacles.ts';
import { takeBack } from './recover.ts';
import { describeRewrite, type OnPoint, rewrite } from './rewrite.ts';
import { applyRefs, pin, type Store } from './store.ts';
import { changedPaths, diffTrees, listTree } from './trees.ts';

/** What an apply or an undo would do. Plain JSON. */
export interface ApplyPlan {
  /** The paths to write or delete. Empty if there is nothing to do. */
  files: string[];
  /** If there is any, nothing may be written. */
  refusals: Refusal[];
  /** The working tree now, and as it would be. */
  before: string;
  after: string;
}

export async function planFrom(store: Store, live: LiveTree, merged: MergedTree, reason: string): Promise<ApplyPlan> {
  const conflicted = new Set(merged.conflicts);
  const changes = (await diffTrees(store, live.tree, merged.tree)).filter(({ path }) => !conflicted.has(path));
  const collisions = ignoresCase(store.top) ? caseCollisions((await listTree(store, merged.tree)).keys()) : [];
  const obstacles = [
    ...[...collisions].map(([path, other]) => ({
      path,
      reason: `and ${other} differ only in case, which this disk ignores`,
    })),
    ...(await findObstacles(store.top, changes, [...live.sparse.keys()])),
  ];
  return {
    files: [...changes.map(({ path }) => path), ...conflicted].sort(),
    refusals: [...merged.conflicts.map((path) => ({ path, reason })), ...obstacles],
    before: live.tree,
    after: merged.tree,
  };
}

/** The working tree, with any ignored file that lies where one of `trees` differs from `base`. */
export async function readLiveFor(store: Store, base: string, trees: string[]): Promise<LiveTree> {
  const touched: string[][] = [];
  for (const tree of new Set(trees)) touched.push(await changedPaths(store, base, tree));
  // Such a file must take part in the merge, or it would be overwritten.
  return readLiveTree(store, touched.flat());
}

/** Works out the move from `held` to `target`, as a three-way merge into the working tree. Writes nothing to it. */
export async function planApply(store: Store, live: LiveTree, held: string, target: string): Promise<ApplyPlan> {
  const merged = await mergeOver(store, held, live.tree, target);
  return planFrom(store, live, merged, 'was changed both in your working tree and by the run');
}

/** Checks the plan against the disk once more, and keeps both of its trees for as long as the apply is on record. */
export async function prepareRewrite(store: Store, plan: ApplyPlan, applyId: string): Promise<Rewrite> {
  if (readRecords(store).some(isOpen)) {
    throw new FanfoldError('refused', {
      message: 'An earlier apply or undo was cut short, and has not been taken back yet.',
      next: 'Try again: Fanfold first puts its files back.',
    });
  }
  const changes = await diffTrees(store, plan.before, plan.after);
  const refusals = plan.refusals.length > 0 ? plan.refusals : await findObstacles(store.top, changes);
  if (refusals.length > 0) {
    throw new FanfoldError('conflict', {
      message: ['Nothing was written:', ...refusals.map(({ path, reason }) => `  ${path} ${reason}`)].join('\n'),
      next: 'Set your own changes to those files aside and try again. The work of the run is kept.',
      files: refusals.map(({ path }) => path),
    });
  }
  for (const tree of [plan.before, plan.after]) await pin(store, applyRefs(applyId), tree);
  return describeRewrite(store.top, plan, changes);
}

/** Records the intent, writes, and records the end. An error takes it all back here; a crash, in `recoverApplies`. */
export async function writeJournaled(store: Store, record: ApplyRecord, onPoint?: OnPoint): Promise<void> {
  const { apply, undo } = record;
  await writeRecord(store, record);
  try {
    onPoint?.('journaled');
    await rewrite(store, undo ?? apply, undo ? apply.folders : [], onPoint);
    await writeRecord(store, { ...record, state: undo ? 'undone' : 'applied' });
  } catch (error) {
    await takeBack(store, record).catch((cause: unknown) => {
      throw new FanfoldError('workspace', {
        message: `Writing stopped part of the way (${messageOf(error)}), and the files could not all be put back yet.`,
        next: 'Fix that and try again: Fanfold first puts them back.',
        cause,
      });
    });
    throw error;
  }
}

/** Writes a plan to the working tree, all or nothing. The index and HEAD stay as they are. Needs the project's lock. */
export function writeApply(store: Store, plan: ApplyPlan, applyId: string, onPoint?: OnPoint): Promise<void> {
  return explainingDiskErrors(async () => {
    if (plan.files.length === 0) return;
    if (readRecord(store, applyId)) {
      throw new FanfoldError('internal', { message: `There already is an apply with the id ${applyId}.` });
    }
    const apply = await prepareRewrite(store, plan, applyId);
    await writeJournaled(store, { applyId, at: Date.now(), state: 'applying', apply }, onPoint);
  });
}
