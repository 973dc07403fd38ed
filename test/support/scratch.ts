import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Scratch extends Disposable {
  /** The real path of the folder. */
  dir: string;
  path(...parts: string[]): string;
  remove(): void;
}

/** A new empty folder, removed by `using` or by `remove()`. */
export function makeScratch(name = 'test'): Scratch {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), `fanfold-${name}-`)));
  const remove = () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  return { dir, path: (...parts) => join(dir, ...parts), remove, [Symbol.dispose]: remove };
}
