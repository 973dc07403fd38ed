import type Database from 'better-sqlite3';

const statements = new WeakMap<Database.Database, Map<string, Database.Statement>>();

/** For SQL that a run needs for every event. Compiling it costs more than running it. */
export function prepared<Parameters extends unknown[] = unknown[], Row = unknown>(
  db: Database.Database,
  sql: string,
): Database.Statement<Parameters, Row> {
  const known = statements.get(db) ?? new Map<string, Database.Statement>();
  const statement = known.get(sql) ?? db.prepare(sql);
  statements.set(db, known.set(sql, statement));
  return statement as Database.Statement<Parameters, Row>;
}
