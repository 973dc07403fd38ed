import type { RunEvent } from '../../shared/run/events.ts';
import type { Db } from './journal.ts';

export function insertEvents(db: Db, runId: string, events: readonly RunEvent[]): void {
  const insert = db.prepare('INSERT INTO events (run_id, type, body) VALUES (?, ?, ?)');
  for (const event of events) insert.run(runId, event.type, JSON.stringify(event));
}

/** A run's events after the position `after`, and the position to ask from next. */
export function selectEvents(db: Db, runId: string, after = 0): { events: RunEvent[]; position: number } {
  const rows = db
    .prepare<[string, number], { number: number; body: string }>(
      'SELECT number, body FROM events WHERE run_id = ? AND number > ? ORDER BY number',
    )
    .all(runId, after);
  return { events: rows.map((row) => JSON.parse(row.body)), position: rows.at(-1)?.number ?? after };
}

/** The latest events of some types across a project's runs, oldest first. */
export function selectRecentEvents(db: Db, project: string, types: RunEvent['type'][], limit: number): RunEvent[] {
  return db
    .prepare<[string, string, number], string>(
      `SELECT body FROM runs JOIN events ON events.run_id = runs.id
       WHERE project = ? AND type IN (SELECT value FROM json_each(?))
       ORDER BY runs.number DESC, events.number DESC LIMIT ?`,
    )
    .pluck()
    .all(project, JSON.stringify(types), limit)
    .map((body): RunEvent => JSON.parse(body))
    .reverse();
}
