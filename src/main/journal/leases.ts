import { FanfoldError } from '../../shared/problem.ts';
import type { Db } from './journal.ts';
import { prepared } from './prepared.ts';

export interface Owner {
  pid: number;
  started: string;
}

/** The right to append to a run. It ends on release or death, never by timeout, because laptops sleep. */
export interface Lease {
  runId: string;
  epoch: number;
}

export interface LeaseState extends Lease {
  owner: Owner | undefined;
}

interface Row {
  id: string;
  epoch: number;
  owner_pid: number | null;
  owner_started: string | null;
}

function stateOf({ id, epoch, owner_pid: pid, owner_started: started }: Row): LeaseState {
  return { runId: id, epoch, owner: pid === null || started === null ? undefined : { pid, started } };
}

export function selectLease(db: Db, runId: string): LeaseState {
  const row = prepared<[string], Row>(db, 'SELECT * FROM runs WHERE id = ?').get(runId);
  if (row) return stateOf(row);
  throw new FanfoldError('not_found', { message: `There is no run ${runId}.`, next: '`fanfold runs` lists them.' });
}

/** The leases of runs that have an owner, alive or not, or still hold a slot. */
export function selectUnsettledLeases(db: Db): LeaseState[] {
  return db
    .prepare<[], Row>('SELECT * FROM runs WHERE owner_pid IS NOT NULL OR id IN (SELECT run_id FROM slots)')
    .all()
    .map(stateOf);
}

/** The caller has checked, in this transaction, that the run has no living owner. */
export function takeLease(db: Db, runId: string, { pid, started }: Owner): Lease {
  db.prepare('UPDATE runs SET epoch = epoch + 1, owner_pid = ?, owner_started = ? WHERE id = ?').run(
    pid,
    started,
    runId,
  );
  // They were meant for the previous owner.
  db.prepare('DELETE FROM commands WHERE run_id = ?').run(runId);
  return { runId, epoch: selectLease(db, runId).epoch };
}

export function releaseLease(db: Db, { runId, epoch }: Lease): void {
  db.prepare('UPDATE runs SET owner_pid = NULL, owner_started = NULL WHERE id = ? AND epoch = ?').run(runId, epoch);
}

export function checkLease(db: Db, lease: Lease): void {
  const { epoch, owner } = selectLease(db, lease.runId);
  if (owner && epoch === lease.epoch) return;
  throw new FanfoldError('refused', {
    message: `This process no longer owns run ${lease.runId}.`,
    next: `See where it stands with \`fanfold status ${lease.runId}\`.`,
  });
}
