import type { Db } from './journal.ts';

export function insertRun(db: Db, id: string, project: string): void {
  db.prepare('INSERT INTO runs (id, project, epoch) VALUES (?, ?, 0)').run(id, project);
}

/** Newest first. */
export function selectRunIds(db: Db, filter: { project?: string; prefix?: string; limit?: number }): string[] {
  const { project = null, prefix = '', limit = -1 } = filter;
  return db
    .prepare<object, string>(
      `SELECT id FROM runs
       WHERE (:project IS NULL OR project = :project) AND substr(id, 1, length(:prefix)) = :prefix
       ORDER BY number DESC LIMIT :limit`,
    )
    .pluck()
    .all({ project, prefix, limit });
}

/** With its events, commands and slots. */
export function deleteRun(db: Db, id: string): void {
  db.prepare('DELETE FROM runs WHERE id = ?').run(id);
}
