// Locks across processes, each a transaction on an empty database. The system frees one when its holder dies, which a
// lock file cannot offer.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';

/** Throws if it is taken. `EXCLUSIVE` also keeps out readers, which is how `isLocked` sees it. */
export function holdLock(file: string, mode: 'IMMEDIATE' | 'EXCLUSIVE' = 'EXCLUSIVE'): Disposable {
  const db = new Database(file, { timeout: 0 });
  try {
    // Nothing on disk, so that the lock can be had on a full one, in order to free room.
    db.pragma('journal_mode = MEMORY');
    db.exec(`BEGIN ${mode}`);
  } catch (error) {
    db.close();
    throw error;
  }
  return { [Symbol.dispose]: () => db.close() };
}

/** Waits for its turn. */
export function lockFile(file: string): Promise<Disposable> {
  return retryWhileLocked(() => holdLock(file, 'IMMEDIATE'));
}

/** It only reads, so any number of processes can ask at once, also from behind the fence. */
export function isLocked(file: string): boolean {
  let db: Database.Database | undefined;
  try {
    db = new Database(file, { readonly: true, timeout: 0 });
    db.pragma('user_version');
    return false;
  } catch (error) {
    if (!isBusy(error) && existsSync(file)) throw error;
    return isBusy(error);
  } finally {
    db?.close();
  }
}

function isBusy(error: unknown): boolean {
  return error instanceof Database.SqliteError && /^SQLITE_(BUSY|LOCKED|PROTOCOL)/.test(error.code);
}

/** Waits for as long as it takes: the holder may be on a laptop that fell asleep. */
export async function retryWhileLocked<T>(action: () => T): Promise<T> {
  for (let delay = 2; ; delay = Math.min(delay * 2, 50)) {
    try {
      return action();
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
    await sleep(delay * (0.5 + Math.random()));
  }
}
