import { closeSync, existsSync, openSync } from 'node:fs';
import Database from 'better-sqlite3';
import { FanfoldError } from '../../shared/problem.ts';
import { lockFile, retryWhileLocked } from './file-lock.ts';
import { dropBackup, FORMAT, formatOf, migrate } from './migrations.ts';
import { keepReserve, spendReserveIfFull } from './reserve.ts';

export type Db = Database.Database;

/** The database that every Fanfold process of a user shares. The other files here hold its SQL. */
export interface Journal extends Disposable {
  read<T>(query: (db: Db) => T): Promise<T>;
  /** One transaction, on disk when the promise resolves. */
  write<T>(change: (db: Db) => T): Promise<T>;
  /** Survives the death of the process, but a power cut only once a later `write` has resolved. */
  writeUnsynced<T>(change: (db: Db) => T): Promise<T>;
}

export async function openJournal(file: string): Promise<Journal> {
  const reserve = `${file}.reserve`;
  spendReserveIfFull(reserve);
  // SQLite gives its side files this mode. Only when new: closing a file drops the process's locks on it.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
  // No busy timeout: SQLite would wait by blocking the thread, and with it the window.
  const db = new Database(file, { timeout: 0 });
  const guarded = async <T>(action: () => T): Promise<T> => {
    try {
      return await retryWhileLocked(action);
    } catch (error) {
      if (isJournalError(error)) throw explain(error, file);
      // Rows hold JSON, and SQLite cannot tell when the bytes inside one have been spoilt.
      throw error instanceof SyntaxError ? damaged(error, file) : error;
    }
  };
  try {
    // Before any pragma that writes, so that a newer Fanfold's journal stays as it is.
    const isCurrent = await guarded(() => formatOf(db) === FORMAT);
    await guarded(() => {
      db.pragma('journal_mode = WAL');
      db.pragma('synchronous = FULL');
      db.pragma('foreign_keys = ON');
    });
    if (isCurrent) dropBackup(db);
    else {
      using _turn = await lockFile(`${file}.migrating`).catch((error) => Promise.reject(explain(error, file)));
      await guarded(() => migrate(db));
    }
  } catch (error) {
    db.close();
    throw error;
  }
  keepReserve(reserve);
  return {
    read: (query) => guarded(() => db.transaction(query).deferred(db)),
    write: (change) =>
      guarded(() => {
        spendReserveIfFull(reserve);
        return db.transaction(change).immediate(db);
      }),
    [Symbol.dispose]: () => db.close(),
    writeUnsynced: (change) =>
      guarded(() => {
        db.pragma('synchronous = NORMAL');
        try {
          return db.transaction(change).immediate(db);
        } finally {
          db.pragma('synchronous = FULL');
        }
      }),
  };
}

export function isJournalError(error: unknown): error is InstanceType<Database.SqliteError> {
  return error instanceof Database.SqliteError;
}

function explain(cause: InstanceType<Database.SqliteError>, file: string): FanfoldError {
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(cause.code)) return damaged(cause, file);
  return new FanfoldError('journal', {
    message: `Could not use ${file}: ${cause.message}.`,
    next: 'Check that its disk has room and that you may write to it, then try again.',
    cause,
  });
}

function damaged(cause: Error, file: string): FanfoldError {
  return new FanfoldError('journal', {
    message: `${file} is damaged (${cause.message}). It was left as it is.`,
    next: 'Restore it from a backup, or move it away to start a new one. Patches stay in the runs folder beside it.',
    cause,
  });
}
