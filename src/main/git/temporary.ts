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

/** Git spots an edit made in the same second as an index by the index's own time, so a copy must not look newer. */
export function copyIndex(from: string, to: string): void {
  const seconds = Math.floor(statSync(from).mtimeMs / 1000);
  overwrite(to, readFileSync(from));
  utimesSync(to, seconds, seconds);
}
