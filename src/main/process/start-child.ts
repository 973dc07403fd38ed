import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { startsScripts } from './platform.ts';

type StartOptions = Pick<SpawnOptions, 'cwd' | 'env' | 'detached'> & { stdio: (number | 'pipe' | 'ignore')[] };

// Windows needs execa to start a .cmd file or a script. Elsewhere it would only slow the supervisor down.
const windows = startsScripts ? undefined : await import('execa');

/** As `spawn`: some failures are thrown, and others come as an `error` event. */
export function startChild(file: string, args: string[], options: StartOptions): ChildProcess {
  if (!windows) return spawn(file, args, options);
  // execa's types list only the first few descriptors.
  const stdio = options.stdio as ['pipe', 'pipe', 'pipe'];
  return windows.execa(file, args, { ...options, stdio, extendEnv: false, buffer: false, reject: false })
    .nodeChildProcess;
}
