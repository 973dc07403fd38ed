import type { RunEvent } from '../../shared/run/model/events.ts';
import type { Db } from './journal.ts';
import { prepared } from './prepared.ts';

export function insertEvents(db: Db, runId: string, events: readonly RunEvent[]): void {
  const insert = prepared(db, 'INSERT INTO events (run_id, type, body) VALUES (?, ?, ?)');
  for (const event of events) insert.run(runId, event.type, JSON.stringify(event));
}

/** A run's events after the position `after`, and the position to ask from next. It stops early past `enough` characters. */
export function selectEvents(
  db: Db,
  runId: string,
  after = 0,
  enough = Infinity,
): { events: RunEvent[]; position: number; more: boolean } {
  const rows = prepared<[string, number], { number: number; body: string }>(
    db,
    'SELECT number, body FROM events WHERE run_id = ? AND number > ? ORDER BY number',
  ).iterate(runId, after);
  const events: RunEvent[] = [];
  let [position, length] = [after, 0];
  for (const { number, body } of rows) {
    if (length > enough) return { events, position, more: true };
    events.push(JSON.parse(body));
    position = number;
    length += body.length;
  }
  return { events, position, more: false };
}

/** The position of the last event of any run. */
export function selectLastPosition(db: Db): number {
  return db.prepare<[], number | null>('SELECT max(number) FROM events').pluck().get() ?? 0;
}

/** Events of some types, of any run, after a position. */
export function selectEventsOfTypes(
  db: Db,
  types: RunEvent['type'][],
  after: number,
): { runId: string; event: RunEvent }[] {
  return db
    .prepare<[number, string], { run_id: string; body: string }>(
      'SELECT run_id, body FROM events WHERE number > ? AND type IN (SELECT value FROM json_each(?)) ORDER BY number',
    )
    .all(after, JSON.stringify(types))
    .map((row) => ({ runId: row.run_id, event: JSON.parse(row.body) }));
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
