/** Entry n takes a journal from format n to n + 1. A released entry never changes: add another. */
export const MIGRATIONS: readonly string[] = [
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
  // No table changes. A reader of format 2 would lose track of a moved repository, and of what a result keeps.
  '',
];
