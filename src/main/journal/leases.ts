// A lease is the sole right to add to a run. Its owner holds a lock on a file that is named after it, and the system frees
// that lock however the owner ends. So a lease ends on release or death and never by timeout, because laptops sleep.

import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FanfoldError, fromProblem, refused } from '../../shared/problem.ts';
import { remedy } from '../../shared/remedy.ts';
import { holdLock, isLocked } from './file-lock.ts';
import type { Db } from './journal.ts';
import { prepared } from './prepared.ts';

/** Disposal frees the lock. */
export interface Lease extends Disposable {
  runId: string;
  /** Counts the run's owners. */
  epoch: number;
}

export interface Ownership {
  runId: string;
  epoch: number;
  /** `dead`: it ended without releasing the lease, so it may have left work to recover. */
  owner: 'none' | 'alive' | 'dead';
}

interface Row {
  id: string;
  epoch: number;
  owner_pid: number | null;
}

function lockOf(db: Db, runId: string, epoch: number): string {
  return join(dirname(db.name), 'owners', `${runId}-${epoch}`);
}

function ownershipOf(db: Db, { id, epoch, owner_pid: pid }: Row): Ownership {
  return { runId: id, epoch, owner: pid === null ? 'none' : isLocked(lockOf(db, id, epoch)) ? 'alive' : 'dead' };
}

function selectRow(db: Db, runId: string): Row {
  const row = prepared<[string], Row>(db, 'SELECT * FROM runs WHERE id = ?').get(runId);
  if (row) return row;
  throw new FanfoldError('not_found', { message: `There is no run ${runId}.`, ...remedy({ kind: 'list_runs' }) });
}

/** Within a read, `dead` can also be an owner that has ended in good order since the read began. */
export function selectOwnership(db: Db, runId: string): Ownership {
  return ownershipOf(db, selectRow(db, runId));
}

/** Of the runs that have an owner, alive or not, or still hold a slot. */
export function selectUnsettled(db: Db): Ownership[] {
  return db
    .prepare<[], Row>('SELECT * FROM runs WHERE owner_pid IS NOT NULL OR id IN (SELECT run_id FROM slots)')
    .all()
    .map((row) => ownershipOf(db, row));
}

/** The caller has checked, in this transaction, that the run has no living owner. */
export function takeLease(db: Db, runId: string): Lease {
  const epoch = selectRow(db, runId).epoch + 1;
  db.prepare('UPDATE runs SET epoch = ?, owner_pid = ? WHERE id = ?').run(epoch, process.pid, runId);
  // A sender that is still waiting sends its command again.
  db.prepare('DELETE FROM commands WHERE run_id = ? AND receipt IS NULL').run(runId);
  const file = lockOf(db, runId, epoch);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  rmSync(lockOf(db, runId, epoch - 1), { force: true });
  const lock = holdLock(file);
  return {
    runId,
    epoch,
    [Symbol.dispose]() {
      lock[Symbol.dispose]();
      rmSync(file, { force: true });
    },
  };
}

export function releaseLease(db: Db, { runId, epoch }: Lease): void {
  db.prepare('UPDATE runs SET owner_pid = NULL WHERE id = ? AND epoch = ?').run(runId, epoch);
}

export function checkLease(db: Db, { runId, epoch }: Lease): void {
  const row = selectRow(db, runId);
  if (row.owner_pid === null || row.epoch !== epoch)
    throw fromProblem(refused(`This process no longer owns run ${runId}.`));
}
