// Brings a journal of any earlier format up to the current one. No other code reads an earlier format.

import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { FanfoldError } from '../../shared/problem.ts';
import { crashPoint } from '../process/crash-point.ts';
import { toFormat3 } from './format-3.ts';
import type { Db } from './journal.ts';

/** Entry n takes a journal from format n to n + 1. A released entry never changes: add another. */
const MIGRATIONS: readonly (string | ((db: Db) => void))[] = [
  `
  CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    owner_pid INTEGER,
    owner_started TEXT
  ) STRICT;
  CREATE INDEX runs_by_project ON runs (project, number);

  CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    type TEXT NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX events_by_run ON events (run_id, number);

  CREATE TABLE commands (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    body TEXT NOT NULL
  ) STRICT;

  CREATE TABLE slots (
    number INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE
  ) STRICT;

  CREATE TABLE intents (
    project TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    body TEXT NOT NULL
  ) STRICT;
  `,
  // No table changes. Format 2 has kinds of event and of leaf that a reader of format 1 would misread.
  '',
  toFormat3,
];

export const FORMAT = MIGRATIONS.length;

/** Throws if it is one that this Fanfold does not know. */
export function formatOf(db: Db): number {
  const found = Number(db.pragma('user_version', { simple: true }));
  if (found <= FORMAT) return found;
  throw new FanfoldError('journal', {
    message: `${db.name} was written by a newer Fanfold (format ${found}; this one reads up to ${FORMAT}).`,
    next: 'Update Fanfold, or set FANFOLD_HOME to another folder. The journal was left as it is.',
  });
}

/** One transaction, so a kill leaves the old journal or the new one. The caller keeps other migrations out. */
export function migrate(db: Db): void {
  const from = formatOf(db);
  if (from === FORMAT) return;
  if (from > 0) keepBackup(db);
  crashPoint('migration', 'copied');
  db.transaction(() => {
    for (const step of MIGRATIONS.slice(from)) typeof step === 'string' ? db.exec(step) : step(db);
    db.pragma(`user_version = ${FORMAT}`);
    crashPoint('migration', 'rewritten');
  }).immediate();
  crashPoint('migration', 'committed');
  dropBackup(db);
}

const backupOf = (db: Db): string => `${db.name}.before-format-${FORMAT}`;

function keepBackup(db: Db): void {
  const draft = `${backupOf(db)}.new`;
  writeFileSync(draft, '', { mode: 0o600 });
  try {
    db.prepare('VACUUM INTO ?').run(draft);
    renameSync(draft, backupOf(db));
  } finally {
    for (const file of [draft, `${draft}-journal`]) rmSync(file, { force: true });
  }
}

/** For a journal that is known to be current. A kill may have come between its migration and this. */
export function dropBackup(db: Db): void {
  if (existsSync(backupOf(db))) rmSync(backupOf(db), { force: true });
}
