// The fence stops writes, not reads. A variable that still led to the user's files would have them tested in place
// of the clone's.
import { delimiter, isAbsolute } from 'node:path';
import { isInside, realPathIfAny } from '../process/fence-rules.ts';
import { repointer } from '../process/repoint.ts';
import type { CloneSource } from './call.ts';
import { STATE_VARIABLES } from './vendors.ts';

/** They say where things are kept that no clone has, even if that is inside the repository. */
const LEFT_ALONE = new Set(['HOME', 'SHELL', 'TMPDIR', 'FANFOLD_HOME', ...STATE_VARIABLES]);
/** Cargo tells its builds apart by file times, so clones that shared a folder would run each other's code. */
const SHARED_BUILDS = new Set(['CARGO_TARGET_DIR', 'CARGO_BUILD_TARGET_DIR', 'CARGO_BUILD_BUILD_DIR']);

export function cloneEnvironment(
  env: Record<string, string>,
  { top, moves, pythonPath }: CloneSource,
): Record<string, string> {
  const repoint = repointer(moves);
  // In a repository of dotfiles, most of what a variable names is ignored, and so in no clone.
  const holdsHome = env.HOME !== undefined && isInside(top, realPathIfAny(env.HOME) ?? env.HOME);

  function movedEntry(entry: string): string {
    const real = isAbsolute(entry) && repoint(entry) === entry ? realPathIfAny(entry) : undefined;
    const moved = repoint(real !== undefined && repoint(real) !== real ? real : entry);
    return holdsHome && !realPathIfAny(moved) ? entry : moved;
  }
  const movedValue = (value: string): string => value.split(delimiter).map(movedEntry).join(delimiter);

  const imports = [env.PYTHONPATH, ...pythonPath].filter(Boolean).join(delimiter);
  return Object.fromEntries(
    Object.entries({ ...env, ...(imports && { PYTHONPATH: imports }) })
      .map(([name, value]) => [name, LEFT_ALONE.has(name) ? value : movedValue(value), value] as const)
      .filter(([name, moved, value]) => moved !== value || !SHARED_BUILDS.has(name) || !isAbsolute(value))
      .map(([name, moved]) => [name, moved]),
  );
}
