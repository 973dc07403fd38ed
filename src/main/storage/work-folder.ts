// A space in the path of a clone breaks Makefiles, node-gyp and more, and macOS has one in "Application Support".
import { cpSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { hasCode } from '../../shared/problem.ts';
import { namesIn } from '../git/disk.ts';
import { digest } from './hash.ts';

/** The folder for clones and checkouts: the data folder `home` itself, unless its path has a space. */
export function openWorkFolder(home: string): string {
  if (!/\s/.test(home)) return home;
  const uid = process.getuid?.();
  const parents = [join(homedir(), '.fanfold'), ...(uid === undefined ? [] : [`/var/tmp/fanfold-${uid}`])];
  const parent = parents.find((path) => !/\s/.test(path));
  if (!parent) return home;
  const work = join(parent, digest(home).slice(0, 12));
  mkdirSync(work, { recursive: true, mode: 0o700 });
  if (uid !== undefined && statSync(parent).uid !== uid) throw new Error(`${parent} belongs to another user`);
  for (const project of namesIn(join(home, 'projects'))) {
    moveClones(join(home, 'projects', project, 'workspaces'), join(work, 'workspaces'), project);
  }
  return realpathSync(work);
}

/** Clones that an earlier release left in the data folder may hold the only copy of a crashed run's work. */
function moveClones(from: string, parent: string, name: string): void {
  if (!existsSync(from)) return;
  mkdirSync(parent, { recursive: true });
  try {
    renameSync(from, join(parent, name));
  } catch (error) {
    // Another process has just moved them.
    if (hasCode(error, 'ENOENT')) return;
    cpSync(from, join(parent, name), { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    rmSync(from, { recursive: true });
  }
}
