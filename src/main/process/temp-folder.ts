import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new folder under the system's temporary one. Disposing removes it. */
export function tempFolder(purpose: string): Disposable & { dir: string } {
  const dir = mkdtempSync(join(tmpdir(), `fanfold-${purpose}-`));
  return { dir, [Symbol.dispose]: () => rmSync(dir, { recursive: true, force: true }) };
}
