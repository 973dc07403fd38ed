import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { root, run, say } from './shell.js';

/** Set during that install, so that the `prepare` script leaves the build to the caller. */
export const INSTALLING = 'FANFOLD_INSTALLING';

/**
 * Runs `npm ci` unless this very lock file is already installed.
 * @param {string} dir
 */
export async function ensureDependencies(dir) {
  const lockHash = createHash('sha256')
    .update(readFileSync(join(dir, 'package-lock.json')))
    .digest('hex');
  const stamp = join(dir, 'node_modules', '.installed-lock');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lockHash) return;

  say(`installing ${join(relative(root, dir), 'node_modules')}`);
  // Some tools ask for Node 22 and get Electron's, so npm's engine warnings are only noise here.
  await run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: dir,
    // `npm pack --dry-run` must not make this one a dry run.
    env: { ...process.env, [INSTALLING]: '1', npm_config_dry_run: 'false' },
    shell: process.platform === 'win32',
    stdio: ['ignore', 2, 2],
  });
  writeFileSync(stamp, lockHash);
}
