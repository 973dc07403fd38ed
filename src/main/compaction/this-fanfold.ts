// How a chat's host is to start this Fanfold.

import { join } from 'node:path';
import { AS_NODE } from '../process/own-runtime.ts';
import { packageRoot } from '../process/package-paths.ts';
import { dataFolder } from '../storage/data-folder.ts';

/** The runtime that is at work now is known to suit the engine, and needs no PATH. */
export function thisFanfold(): Record<'runtime' | 'launcher' | 'pluginSource' | 'data', string> & {
  runtimeEnv: Record<string, string>;
} {
  return {
    runtime: process.execPath,
    runtimeEnv: AS_NODE,
    launcher: join(packageRoot, 'bin', 'fanfold.js'),
    pluginSource: join(packageRoot, 'resources', 'opencode-plugin.js'),
    data: dataFolder(),
  };
}
