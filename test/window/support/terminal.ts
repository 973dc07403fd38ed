import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { launcher } from '../../support/launcher.ts';

/** Starts the `fanfold` command beside the window. `output` resolves to its stdout once it has ended. */
export function inTerminal(args: string[], cwd: string, env: Record<string, string>) {
  const child = spawn(process.execPath, [launcher, ...args], { cwd, env, stdio: ['ignore', 'pipe', 'ignore'] });
  const chunks: Buffer[] = [];
  child.stdout.on('data', (chunk) => chunks.push(chunk));
  return { child, output: once(child, 'close').then(() => Buffer.concat(chunks).toString()) };
}
