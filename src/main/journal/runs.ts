import type { Db } from './journal.ts';

export function insertRun(db: Db, id: string, project: string): void {
  db.prepare('INSERT INTO runs (id, project, epoch) VALUES (?, ?, 0)').run(id, project);
}

/** Newest first. */
export function selectRunIds(
  db: Db,
  filter: { project?: string; prefix?: string; limit?: number; drafting?: boolean },
): string[] {
  const { project = null, prefix = '', limit = -1, drafting } = filter;
  return db
    .prepare<object, string>(
      `SELECT id FROM runs
       WHERE (:project IS NULL OR project = :project) AND substr(id, 1, length(:prefix)) = :prefix
         AND (:drafting IS NULL OR :drafting = (
           SELECT body -> '$.info.drafting' IS NOT NULL FROM events WHERE run_id = runs.id ORDER BY number LIMIT 1))
       ORDER BY number DESC LIMIT :limit`,
    )
    .pluck()
    .all({ project, prefix, limit, drafting: drafting === undefined ? null : Number(drafting) });
}

/** With its events, commands and slots. */
export function deleteRun(db: Db, id: string): void {
  db.prepare('DELETE FROM runs WHERE id = ?').run(id);
}
