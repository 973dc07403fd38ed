import { execSync } from 'node:child_process';
import { root } from './shell.js';

/**
 * The files of the last build that `npm pack` would take, relative to the root.
 * @returns {string[]}
 */
export function packedFiles() {
  const listing = execSync('npm pack --dry-run --json --ignore-scripts', { cwd: root, encoding: 'utf8' });
  /** @type {{ files: { path: string }[] }[]} */
  const packages = Object.values(JSON.parse(listing));
  return packages.flatMap(({ files }) => files.map(({ path }) => path));
}
