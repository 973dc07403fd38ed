import { spawnSync } from 'node:child_process';
import { isOnPath, run, SetupError, say } from './shell.js';

const ELECTRON_LIBRARIES = ['libgtk-3-0', 'libnss3', 'libasound2', 'libgbm1'];

export function hasDisplay() {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

/**
 * Electron links against GTK even when it runs as plain Node.
 * @param {string} executable
 */
export async function ensureElectronLibraries(executable) {
  if (process.platform !== 'linux') return;
  const { stdout } = spawnSync('ldd', [executable], { encoding: 'utf8' });
  if (stdout?.includes('not found')) await install(ELECTRON_LIBRARIES, 'Electron needs system libraries');
}

/** Fanfold runs without it, and says what that costs, so its absence stops nothing here. */
export async function ensureBubblewrap() {
  if (process.platform !== 'linux' || isOnPath('bwrap')) return;
  await install(['bubblewrap'], 'The fence around tasks needs bubblewrap').catch((error) => say(error.message));
}

/** The tests make virtualenvs with the system's Python, and mount a file system that ignores case. */
export async function ensureTestTools() {
  if (process.platform !== 'linux') return;
  if (spawnSync('/usr/bin/python3', ['-c', 'import ensurepip, fusepy']).status === 0 && isOnPath('openssl')) return;
  await install(
    ['python3-venv', 'python3-fusepy', 'openssl'],
    'The tests need OpenSSL, and Python with venv and fusepy',
  );
}

export async function ensureXvfb() {
  if (isOnPath('xvfb-run') && isOnPath('xauth')) return;
  await install(['xvfb', 'xauth'], 'There is no display, so the window needs Xvfb');
}

/**
 * @param {string[]} packages
 * @param {string} reason
 */
async function install(packages, reason) {
  if (process.getuid?.() !== 0 || !isOnPath('apt-get')) {
    throw new SetupError(`${reason}. On Debian or Ubuntu, run:\n  sudo apt-get install ${packages.join(' ')}`);
  }
  say(`installing ${packages.join(' ')}`);
  /** @type {import('node:child_process').SpawnOptions} */
  const quietly = {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    stdio: ['ignore', 'ignore', 2],
  };
  await run('apt-get', ['update', '-qq'], quietly);
  await run('apt-get', ['install', '-y', '-qq', ...packages], quietly);
}
