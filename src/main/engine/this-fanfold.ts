// What the compaction hook and its installer, which may not import process/, need to know of this machine.
import { join } from 'node:path';
import { packageRoot } from '../process/package-paths.ts';
import { dataFolder } from './data-folder.ts';

export { isAlive } from '../process/identity.ts';

/** The runtime that is at work now is known to suit the engine, and needs no PATH. */
export function thisFanfold(): Record<'runtime' | 'launcher' | 'pluginTemplate' | 'data', string> {
  return {
    runtime: process.execPath,
    launcher: join(packageRoot, 'bin', 'fanfold.js'),
    pluginTemplate: join(packageRoot, 'resources', 'opencode-plugin.js'),
    data: dataFolder(),
  };
}
