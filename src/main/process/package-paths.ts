import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

// Found by walking up, because this code runs from src/ in tests and from a chunk under out/ otherwise.
function findPackageRoot(dir: string): string {
  return existsSync(join(dir, 'package.json')) || dirname(dir) === dir ? dir : findPackageRoot(dirname(dir));
}

export const packageRoot = findPackageRoot(import.meta.dirname);

/** As named in electron.vite.config.ts. */
export type Entry =
  'supervisor' | 'library' | 'script-host' | 'script-loader' | 'owner' | 'watcher' | 'worker' | 'window-service';

export function entryPath(name: Entry): string {
  return join(packageRoot, 'out', 'main', `${name}.js`);
}
