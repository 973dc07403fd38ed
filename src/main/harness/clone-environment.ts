// Rewrites paths in environment variables from the user's repository to the clone. The fence does not block reads,
// so a task could otherwise test the user's files in place of its own.
import { delimiter, isAbsolute } from 'node:path';
import { HARNESSES } from '../../shared/agents/harnesses.ts';
import { isInside, realPathIfAny } from '../process/fence-rules.ts';
import { repointer } from '../process/repoint.ts';
import type { CloneSource, Env } from './common/call.ts';

const STATE_VARIABLES = Object.values(HARNESSES).flatMap((info) => info.stateVariables);
/** Never rewritten, even if they point into the repository: a clone has no copy of what they name. */
const NOT_REWRITTEN = new Set(['HOME', 'SHELL', 'TMPDIR', 'FANFOLD_HOME', ...STATE_VARIABLES]);
/** Cargo tells its builds apart by file times, so clones that shared a folder would run each other's code. */
const SHARED_BUILDS = new Set(['CARGO_TARGET_DIR', 'CARGO_BUILD_TARGET_DIR', 'CARGO_BUILD_BUILD_DIR']);

export function cloneEnvironment(env: Env, { top, moves, pythonPath }: CloneSource): Env {
  const repoint = repointer(moves);
  // If the repository contains the home folder, most paths in variables are git-ignored and missing from the clone.
  const containsHome = env.HOME !== undefined && isInside(top, realPathIfAny(env.HOME) ?? env.HOME);

  function movedEntry(entry: string): string {
    const real = isAbsolute(entry) && repoint(entry) === entry ? realPathIfAny(entry) : undefined;
    const moved = repoint(real !== undefined && repoint(real) !== real ? real : entry);
    return containsHome && !realPathIfAny(moved) ? entry : moved;
  }
  const movedValue = (value: string): string => value.split(delimiter).map(movedEntry).join(delimiter);

  const imports = [env.PYTHONPATH, ...pythonPath].filter(Boolean).join(delimiter);
  return Object.fromEntries(
    Object.entries({ ...env, ...(imports && { PYTHONPATH: imports }) })
      .map(([name, value]) => [name, NOT_REWRITTEN.has(name) ? value : movedValue(value), value] as const)
      .filter(([name, moved, value]) => moved !== value || !SHARED_BUILDS.has(name) || !isAbsolute(value))
      .map(([name, moved]) => [name, moved]),
  );
}
