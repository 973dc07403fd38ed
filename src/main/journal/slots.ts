// A slot is a number that one attempt holds at a time, across all runs. It names the attempt's clone, and tasks get it
// as FANFOLD_SLOT to choose ports by. This table is the executor's.
import type { Db } from './journal.ts';
import { prepared } from './prepared.ts';

export interface HeldSlot {
  number: number;
  /** Null while it is held only to be tidied. */
  attempt: string | null;
  /** Null until the call is launched. Then the commit that its clone began with, or empty if it has no clone. */
  launchedFrom: string | null;
}

const COLUMNS = 'number, attempt, launched_from AS launchedFrom';

export function claimLowestSlot(db: Db, runId: string, attempt: string): number {
  let slot = 0;
  while (!claimSlot(db, runId, slot, attempt)) slot += 1;
  return slot;
}

/** False if it is taken. */
export function claimSlot(db: Db, runId: string, slot: number, attempt?: string): boolean {
  const insert = prepared(db, 'INSERT INTO slots VALUES (?, ?, ?, NULL) ON CONFLICT (number) DO NOTHING');
  return insert.run(slot, runId, attempt ?? null).changes > 0;
}

export function markLaunched(db: Db, attempt: string, from: string): void {
  prepared(db, 'UPDATE slots SET launched_from = ? WHERE attempt = ?').run(from, attempt);
}

export function releaseSlotOf(db: Db, attempt: string): void {
  prepared(db, 'DELETE FROM slots WHERE attempt = ?').run(attempt);
}

export function releaseSlots(db: Db, runId: string, except: readonly string[] = []): void {
  db.prepare(
    "DELETE FROM slots WHERE run_id = ? AND coalesce(attempt, '') NOT IN (SELECT value FROM json_each(?))",
  ).run(runId, JSON.stringify(except));
}

export function selectSlotOf(db: Db, attempt: string): HeldSlot | undefined {
  return db.prepare<[string], HeldSlot>(`SELECT ${COLUMNS} FROM slots WHERE attempt = ?`).get(attempt);
}

export function selectSlots(db: Db, runId: string): HeldSlot[] {
  return db.prepare<[string], HeldSlot>(`SELECT ${COLUMNS} FROM slots WHERE run_id = ?`).all(runId);
}
