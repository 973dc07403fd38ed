// Starts Fanfold's other entries on the runtime that is at work now, which may be Electron.
import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { parse } from 'node:path';
import { type Entry, entryPath } from './package-paths.ts';

/** Makes Electron act as Node. Node ignores it, and no task inherits it. */
export const AS_NODE = { ELECTRON_RUN_AS_NODE: '1' };

/** A process that can outlive this one, with a channel for messages and no other tie to it. */
export function spawnDetached(
  entry: Entry,
  args: string[],
  { env = process.env, serialization }: Pick<SpawnOptions, 'env' | 'serialization'> = {},
): ChildProcess {
  return spawn(process.execPath, [entryPath(entry), ...args], {
    env: { ...env, ...AS_NODE },
    // This process's folder may be removed meanwhile.
    cwd: parse(process.execPath).root,
    // In a session of its own, neither Ctrl-C nor a kill of this process's group reaches it.
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization,
  });
}
