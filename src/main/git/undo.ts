import { FanfoldError } from '../../shared/problem.ts';
import { type ApplyPlan, planFrom, prepareRewrite, writeJournaled } from './apply.ts';
import { type ApplyRecord, readRecord, readRecords } from './apply-record.ts';
import { explainingDiskErrors } from './disk.ts';
import { readLiveTree } from './live-tree.ts';
import { mergeOver } from './merge.ts';
import type { OnPoint } from './rewrite.ts';
import type { Store } from './store.ts';
import { listTree } from './trees.ts';

function undoable(store: Store, applyId: string): ApplyRecord {
  const record = readRecord(store, applyId);
  if (record?.state === 'applied') return record;
  throw new FanfoldError('not_found', {
    message: record?.state === 'undone' ? 'That apply has already been undone.' : 'There is no such apply to undo.',
    next: 'Run `git status` to see what is in your working tree.',
  });
}

/** Works out how to take an apply back. Later edits survive, and one that overlaps the apply is a refusal. */
export function planUndo(store: Store, applyId: string): Promise<ApplyPlan> {
  return explainingDiskErrors(async () => {
    const { before, after, steps } = undoable(store, applyId).apply;
    const live = await readLiveTree(
      store,
      steps.map(({ path }) => path),
    );
    const merged = await mergeOver(store, after, live.tree, before);
    return planFrom(store, live, merged, 'was edited after the apply, and undoing would lose that edit');
  });
}

/** Writes a plan of `planUndo`, all or nothing, with the permissions and folders from before the apply. */
export function writeUndo(store: Store, plan: ApplyPlan, applyId: string, onPoint?: OnPoint): Promise<void> {
  return explainingDiskErrors(async () => {
    const record = undoable(store, applyId);
    const undo = await prepareRewrite(store, plan, applyId);
    const applied = new Map(record.apply.steps.map((step) => [step.path, step]));
    for (const { path, from, to } of undo.steps) {
      const step = applied.get(path);
      const written = step?.to?.permissions;
      const changedSince = written !== undefined && written !== from?.permissions;
      if (to && step?.from?.mode === to.mode && !changedSince) to.permissions = step.from.permissions;
    }
    await writeJournaled(store, { ...record, state: 'undoing', undo }, onPoint);
  });
}

/** The apply that gave the snapshot `base` one of these files, if it has been undone and its run not applied again. */
export async function undoneUnder(store: Store, base: string, paths: Set<string>): Promise<string | undefined> {
  const files = await listTree(store, base);
  const last = readRecords(store).findLast(({ apply }) =>
    apply.steps.some(({ path, to }) => paths.has(path) && to?.id === files.get(path)?.id),
  );
  return last?.state === 'undone' ? last.applyId : undefined;
}
