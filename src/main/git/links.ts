import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isInside, realPathIfAny } from '../process/fence-rules.ts';
import { statIfAny } from './disk.ts';
import type { Layout } from './layout.ts';
import { joinFields } from './paths.ts';
import { Git } from './run-git.ts';

/** Points the links that lead into the repository by an absolute path at the clone `dir`. A capture turns them back. */
export async function repointLinks(top: string, dir: string, { links }: Layout): Promise<string[]> {
  const moved = links.filter((path) => {
    const file = join(dir, path);
    const written = statIfAny(file)?.isSymbolicLink() ? readlinkSync(file) : '';
    const target = isAbsolute(written) && !isInside(top, written) ? (realPathIfAny(written) ?? '') : written;
    if (!isInside(top, target) || isInside(dir, target)) return false;
    rmSync(file);
    symlinkSync(dir + target.slice(top.length), file);
    return true;
  });
  if (moved.length === 0) return [];
  // So that the agent's git neither shows them as changed nor puts them back.
  const git = Git.sealed(join(dir, '.git')).inFolder(dir);
  await git.run(['update-index', '--skip-worktree', '-z', '--stdin'], { input: joinFields(moved), allow: [128] });
  return moved;
}
