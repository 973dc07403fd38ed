// The programs that the tests run beside git: Gitea, `gh`, Git LFS and Temporal, as conda-forge builds them.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isOnPath, run, SetupError, say } from './shell.js';

const PACKAGES = ['gitea=1.25.5', 'gh=2.102.0', 'git-lfs=3.7.1', 'temporalio-cli=1.7.0'];

/** @returns {Promise<string>} The folder that holds them. */
export async function ensureCondaTools() {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const folder = join(cache, 'fanfold', PACKAGES.join('-').replaceAll('=', '-'));
  if (existsSync(folder)) return join(folder, 'bin');
  if (!isOnPath('micromamba'))
    throw new SetupError(
      `The tests need ${PACKAGES.join(', ')} from conda-forge. Put micromamba on PATH, and try again.`,
    );
  say(`fetching ${PACKAGES.join(', ')} from conda-forge`);
  mkdirSync(dirname(folder), { recursive: true });
  const scratch = mkdtempSync(`${folder}-`);
  try {
    const prefix = join(scratch, 'packages');
    // Each is one program that needs only the system's git.
    const args = ['create', '-qy', '--no-deps', '--override-channels', '-c', 'conda-forge', '-p', prefix, ...PACKAGES];
    await run('micromamba', args, { stdio: ['ignore', 'ignore', 2] });
    if (!existsSync(folder)) renameSync(prefix, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return join(folder, 'bin');
}
