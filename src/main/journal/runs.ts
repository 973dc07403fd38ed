import type { Db } from './journal.ts';
import { releaseSlots } from './slots.ts';

export function insertRun(db: Db, id: string, project: string): void {
  db.prepare('INSERT INTO runs (id, project, epoch) VALUES (?, ?, 0)').run(id, project);
}

/** A project's runs, newest first, each with the position of its last event. */
export function selectRunPositions(db: Db, project: string, limit = -1): { id: string; position: number }[] {
  return db
    .prepare<[string, number], { id: string; position: number }>(
      `SELECT id, (SELECT max(number) FROM events WHERE run_id = runs.id) AS position
       FROM runs WHERE project = ? ORDER BY number DESC LIMIT ?`,
    )
    .all(project, limit);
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
  releaseSlots(db, id);
  db.prepare('DELETE FROM runs WHERE id = ?').run(id);
}

export function selectProjects(db: Db): string[] {
  return db.prepare<[], string>('SELECT DISTINCT project FROM runs').pluck().all();
}

/** Gives the ids of the runs that it moved. */
export function moveProject(db: Db, from: string, to: string): string[] {
  db.prepare('UPDATE OR REPLACE intents SET project = ? WHERE project = ?').run(to, from);
  return db
    .prepare<[string, string], string>('UPDATE runs SET project = ? WHERE project = ? RETURNING id')
    .pluck()
    .all(to, from);
}
