import { rm } from 'node:fs/promises';
import { type ApplyRecord, isOpen, readRecords, recordPath, writeRecord } from './apply-record.ts';
import { explainingDiskErrors } from './disk.ts';
import { rollBack } from './rewrite.ts';
import { applyRefs, type Store, unpin } from './store.ts';

export interface Recovery {
  applyId: string;
  /** What was cut short, and has been taken back. */
  action: 'apply' | 'undo';
  /** Files that someone edited after they were written. They are left as they are. */
  kept: string[];
}

/** Gives up the means to undo an apply. */
export async function forgetApply(store: Store, applyId: string): Promise<void> {
  await rm(recordPath(store, applyId), { force: true });
  await unpin(store, applyRefs(applyId));
}

export async function takeBack(store: Store, record: ApplyRecord): Promise<Recovery> {
  const { applyId, apply, undo } = record;
  const kept = await rollBack(store, undo ?? apply);
  if (undo) await writeRecord(store, { ...record, state: 'applied', undo: undefined });
  else await forgetApply(store, applyId);
  return { applyId, action: undo ? 'undo' : 'apply', kept };
}

/** Takes back each apply or undo that a crash cut short. Needs the project's lock; starts no process if there is none. */
export function recoverApplies(store: Store): Promise<Recovery[]> {
  return explainingDiskErrors(async () => {
    const recoveries: Recovery[] = [];
    for (const record of readRecords(store).reverse()) {
      if (isOpen(record)) recoveries.push(await takeBack(store, record));
    }
    return recoveries;
  });
}

/** What became of each apply, oldest first. After a crash this is the truth about the working tree. */
export function listApplies(store: Store): (Pick<ApplyRecord, 'applyId' | 'at' | 'state'> & { files: string[] })[] {
  return readRecords(store).map(({ applyId, at, state, apply }) => ({
    applyId,
    at,
    state,
    files: apply.steps.map(({ path }) => path),
  }));
}
