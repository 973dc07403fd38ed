// The scripts run before anything is installed, so they use Node's own modules only.
import { spawn, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

export const compileCache = join(root, 'node_modules', '.cache', 'fanfold', 'compiled');

/** A failure that the message explains in full, so no stack is printed. */
export class SetupError extends Error {}

/** @param {string} message */
export function say(message) {
  process.stderr.write(`fanfold: ${message}\n`);
}

/** @param {string} program */
export function isOnPath(program) {
  return spawnSync('sh', ['-c', 'command -v "$0"', program], { stdio: 'ignore' }).status === 0;
}

/**
 * Runs a program to its end, passing on the signals that this process gets.
 * @param {string} file
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 * @returns {Promise<number>} its exit status, as a shell would report it
 */
export function exitStatusOf(file, args, options = {}) {
  const child = spawn(file, args, { stdio: 'inherit', ...options });
  /** @type {NodeJS.Signals[]} */
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => child.kill(signal);
  for (const signal of signals) process.on(signal, forward);
  return new Promise((resolve, reject) => {
    child.on('error', (error) => reject(new SetupError(`Could not start ${file}: ${error.message}`)));
    child.on('exit', (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
  }).finally(() => {
    for (const signal of signals) process.off(signal, forward);
  });
}

/**
 * @param {string} file
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 */
export async function run(file, args, options = {}) {
  const status = await exitStatusOf(file, args, { cwd: root, ...options });
  if (status !== 0) throw new SetupError(`\`${[file, ...args].join(' ')}\` exited with status ${status}.`);
}

/**
 * The script behind an installed package's command.
 * @param {string} name
 * @param {string} [command]
 */
export function binOf(name, command = name) {
  const dir = join(root, 'node_modules', name);
  const { bin } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
  return join(dir, typeof bin === 'string' ? bin : bin[command]);
}

/** @param {() => Promise<unknown>} script resolves to an exit status, or to nothing for success */
export async function main(script) {
  try {
    const status = await script();
    if (typeof status === 'number') process.exitCode = status;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(error.message);
    process.exitCode = 1;
  }
}
