import Database from 'better-sqlite3';
import { retryWhileLocked } from './journal.ts';

/**
 * A lock across processes, as a transaction on an empty database. The system frees it when its
 * holder dies, which a lock file cannot offer.
 */
export async function lockFile(file: string): Promise<Disposable> {
  const db = new Database(file, { timeout: 0 });
  try {
    await retryWhileLocked(() => {
      // Nothing on disk, so that the lock can be had on a full one, in order to free room.
      db.pragma('journal_mode = MEMORY');
      db.exec('BEGIN IMMEDIATE');
    });
  } catch (error) {
    db.close();
    throw error;
  }
  return { [Symbol.dispose]: () => db.close() };
}
