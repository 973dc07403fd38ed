// Starts Fanfold's other entries on the current runtime, which may be Electron.

import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import { parse } from 'node:path';
import { type Entry, entryPath } from './package-paths.ts';
import { inheritedDescriptors } from './platform.ts';

/** Makes Electron act as Node. Node ignores it, and no task inherits it. */
export const AS_NODE = { ELECTRON_RUN_AS_NODE: '1' };

/** These processes pass on much output and keep little. By default V8 lets tens of megabytes of it pile up. */
const SMALL_YOUNG_HEAP = '--max-semi-space-size=4';

/** A process that can outlive this one, with a channel for messages and no other tie to it. */
export function spawnDetached(entry: Entry, args: string[], env: NodeJS.ProcessEnv = process.env): ChildProcess {
  const stdio: (number | 'ignore' | 'ipc')[] = ['ignore', 'ignore', 'ignore', 'ipc'];
  // Node cannot close a descriptor in a child, but it can put another in its place.
  const nothing = openSync(devNull, 'r');
  using _nothing = { [Symbol.dispose]: () => closeSync(nothing) };
  for (const fd of inheritedDescriptors()) stdio[fd] ??= nothing;
  return spawn(process.execPath, [SMALL_YOUNG_HEAP, entryPath(entry), ...args], {
    env: { ...env, ...AS_NODE },
    // This process's folder may be removed meanwhile.
    cwd: parse(process.execPath).root,
    // In a session of its own, neither Ctrl-C nor a kill of this process's group reaches it.
    detached: true,
    windowsHide: true,
    stdio: Array.from(stdio, (each) => each ?? 'ignore'),
  });
}
