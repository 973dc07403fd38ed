// A slot is a number that one attempt holds at a time, across all runs. It names the attempt's
// workspace, and tasks get it as FANFOLD_SLOT to choose ports by.
import type { Db } from './journal.ts';
import { prepared } from './prepared.ts';

export function claimLowestSlot(db: Db, runId: string): number {
  let slot = 0;
  while (!claimSlot(db, runId, slot)) slot += 1;
  return slot;
}

/** False if it is taken. */
export function claimSlot(db: Db, runId: string, slot: number): boolean {
  return prepared(db, 'INSERT OR IGNORE INTO slots (number, run_id) VALUES (?, ?)').run(slot, runId).changes > 0;
}

export function releaseSlot(db: Db, runId: string, slot: number): void {
  prepared(db, 'DELETE FROM slots WHERE number = ? AND run_id = ?').run(slot, runId);
}

export function selectSlots(db: Db, runId: string): number[] {
  return db.prepare<[string], number>('SELECT number FROM slots WHERE run_id = ?').pluck().all(runId);
}
