import type { Db } from './journal.ts';
import { releaseSlots } from './slots.ts';

export function insertRun(db: Db, id: string, project: string): void {
  db.prepare('INSERT INTO runs (id, project, epoch) VALUES (?, ?, 0)').run(id, project);
}

/** The runs of a project or of all, newest first, each with the position of its last event. */
export function selectRunPositions(
  db: Db,
  project: string | undefined,
  limit = -1,
): { id: string; position: number }[] {
  return db
    .prepare<object, { id: string; position: number }>(
      `SELECT id, (SELECT max(number) FROM events WHERE run_id = runs.id) AS position
       FROM runs WHERE :project IS NULL OR project = :project ORDER BY number DESC LIMIT :limit`,
    )
    .all({ project: project ?? null, limit });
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

/** The runs of a chain of follow-ups, oldest first. `thread` is the id of its first. */
export function selectThread(db: Db, project: string, thread: string): string[] {
  return db
    .prepare<object, string>(
      `SELECT id FROM runs WHERE project = :project AND (id = :thread OR :thread = (
         SELECT body ->> '$.info.follows.thread' FROM events WHERE run_id = runs.id ORDER BY number LIMIT 1))
       ORDER BY number`,
    )
    .pluck()
    .all({ project, thread });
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
