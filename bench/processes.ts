import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { AS_NODE } from '../src/main/process/own-runtime.ts';

const launcher = fileURLToPath(new URL('../bin/fanfold.js', import.meta.url));

interface Timed {
  seconds: number;
  stdout: string;
}

/** Runs a program to its end, with `home` as its HOME and none of this machine's settings. Throws if it fails. */
export function timed(
  file: string,
  args: string[],
  cwd: string,
  home: string,
  more: Record<string, string> = {},
): Timed {
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1', ...more };
  // What the last measurement left for the disk to write would be charged to this one's first fsync.
  execFileSync('sync');
  const began = performance.now();
  const stdout = execFileSync(file, args, { cwd, env, stdio: 'pipe', maxBuffer: 2 ** 28 }).toString();
  return { seconds: (performance.now() - began) / 1000, stdout };
}

/** The built command, from its start to its exit. Its data folder is inside `home`. */
export function timedFanfold(args: string[], cwd: string, home: string, more: Record<string, string> = {}): Timed {
  const env = { FANFOLD_HOME: `${home}/fanfold`, ...AS_NODE, ...more };
  return timed(process.execPath, [launcher, ...args], cwd, home, env);
}
