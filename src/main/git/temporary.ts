import { mkdirSync, mkdtempSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { overwrite, removeAll } from './disk.ts';

interface TemporaryFolder extends AsyncDisposable {
  dir: string;
}

export function temporaryFolder(parent: string): TemporaryFolder {
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const dir = mkdtempSync(join(parent, 'fanfold-'));
  return { dir, [Symbol.asyncDispose]: () => removeAll(dir) };
}

/** Keeps the index's time. Git rereads the files that are no older than it, so a newer copy could hide an edit. */
export function copyIndex(from: string, to: string): void {
  const seconds = Math.floor(statSync(from).mtimeMs / 1000);
  overwrite(to, readFileSync(from));
  utimesSync(to, seconds, seconds);
}
