// A look at the journal that never creates, migrates or writes it.

import Database from 'better-sqlite3';
import type { Db } from './journal.ts';
import { FORMAT } from './migrations.ts';

const LOCK_WAIT_MS = 1000;

/** Undefined for a journal that has no tables yet. */
export function peekJournal<T>(file: string, query: (db: Db) => T): T | undefined {
  const db = new Database(file, { readonly: true, fileMustExist: true, timeout: LOCK_WAIT_MS });
  try {
    const format = Number(db.pragma('user_version', { simple: true }));
    if (format === 0) return undefined;
    if (format > FORMAT) throw new Error(`it was written by a newer Fanfold (format ${format})`);
    if (format < FORMAT)
      throw new Error('it is from an earlier Fanfold, and any other command will bring it up to date');
    return db.transaction(query).deferred(db);
  } finally {
    db.close();
  }
}

/** A project's runs: those with an owner, then other unfinished ones, then the rest, each by its latest event. */
export function selectLiveliestRunIds(db: Db, project: string, limit: number): string[] {
  return db
    .prepare<[string, number], string>(
      `SELECT id FROM runs WHERE project = ?
       ORDER BY owner_pid IS NULL,
         coalesce((SELECT body ->> 'outcome' FROM events WHERE run_id = runs.id AND type = 'run.ended'
                   ORDER BY number DESC LIMIT 1), 'interrupted') NOT IN ('interrupted', 'waiting'),
         (SELECT max(number) FROM events WHERE run_id = runs.id) DESC
       LIMIT ?`,
    )
    .pluck()
    .all(project, limit);
}
