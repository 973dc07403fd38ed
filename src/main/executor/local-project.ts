// All that a clone takes from the user's folder besides the snapshot.

import { join, posix, relative, sep } from 'node:path';
import { SETTINGS_NAMES } from '../../shared/agents/harnesses.ts';
import type { RunSettings } from '../../shared/plan/plan.ts';
import { listCopies } from '../git/copy.ts';
import { hasPath, layoutOf } from '../git/layout.ts';
import { findLocalFiles } from '../git/local-files.ts';
import { isVirtualenv, type PackageFolder } from '../git/packages.ts';
import { isWithin, parentsOf } from '../git/paths.ts';
import { foldersOfRepository } from '../git/repository.ts';
import type { Store } from '../git/store.ts';
import type { CloneSource, Env } from '../harness/common/call.ts';
import { taskEnvironment } from '../process/environment.ts';
import { isInside, realPathIfAny } from '../process/fence-rules.ts';
import type { Moves } from '../process/repoint.ts';
import type { Engine } from '../storage/engine.ts';
import { variablesInCopies } from './copied-secrets.ts';
import { pythonImportPaths } from './python-imports.ts';

const PYTHON_MANIFEST = /(^|\/)(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Pipfile)$/;

export interface LocalProject {
  /** The run's snapshot, which the packages were installed for. */
  base: string;
  /** Every worktree of the repository, the main one first. */
  worktrees: string[];
  /** Fanfold's own folders, whose paths stay as they are even inside the repository. */
  own: string[];
  packages: PackageFolder[];
  /** Package folders that a clone shares with the user, through a link that git tracks. */
  linked: string[];
  /** What `copy` and `.worktreeinclude` name, less the packages. */
  copies: string[];
  /** What those hold, for masking. */
  secrets: Env[];
  /** Ignored files with instructions or settings for an agent. */
  settings: string[];
  pythonPath: string[];
}

/** The Python environment that the terminal has activated, if it is this project's. */
function activeEnvironment(top: string, env: Record<string, string>, isPython: boolean): string | undefined {
  const [virtualenv, conda] = [env.VIRTUAL_ENV, env.CONDA_PREFIX].map((path) => path && realPathIfAny(path));
  // Even one outside the repository is copied, or `pip install -e .` in a clone would change the user's own
  // environment.
  if (virtualenv && isVirtualenv(virtualenv) && (isPython || isInside(top, virtualenv))) return virtualenv;
  return conda && isInside(top, conda) ? conda : undefined;
}

export async function readLocalProject(
  { home, work }: Engine,
  store: Store,
  base: string,
  { copy }: Pick<RunSettings, 'copy'>,
): Promise<LocalProject> {
  const { top } = store;
  const [found, { files }, { worktrees }, layout, env] = await Promise.all([
    findLocalFiles(store, base, SETTINGS_NAMES),
    listCopies(store, copy),
    foldersOfRepository(top),
    layoutOf(store, base),
    taskEnvironment(),
  ]);
  const isPython = [...layout.files.keys()].some((path) => PYTHON_MANIFEST.test(path));
  const active = activeEnvironment(top, env, isPython);
  const { packages } = found;
  if (active && active !== top && !packages.some(({ source }) => source === active)) {
    const isFree = (path: string): boolean => !hasPath(layout, path) && !packages.some((each) => each.path === path);
    const inside = isInside(top, active) && relative(top, active).replaceAll(sep, '/');
    packages.push({ path: inside || (isFree('.venv') ? '.venv' : '.fanfold-venv'), source: active, isWanted: true });
  }
  const isNamed = (path: string): boolean =>
    copy.some((glob) =>
      [...parentsOf(path), path].some((part) =>
        posix.matchesGlob(part, posix.normalize(glob).replace(/\/(\*\*)?$/, '')),
      ),
    );
  const marked = packages.map((folder) => ({
    ...folder,
    isWanted: folder.source === active || isNamed(folder.path),
    worktrees,
  }));

  const imports = isPython ? await pythonImportPaths(env) : [];
  const isLeftOver = (path: string, real: string): boolean =>
    worktrees.some((dir) => isInside(dir, real)) &&
    !packages.some(({ source }) => isInside(source, real)) &&
    // The clone has a copy of the active environment, in which this exact path already points at the clone.
    !(active && path === real);
  const whole = new Set(marked.flatMap(({ path, isWanted }) => (isWanted ? path : [])));
  const copies = files.filter((path) => !isWithin(whole, path));
  return {
    base,
    worktrees,
    own: [home, work],
    packages: marked,
    linked: found.linked,
    copies,
    secrets: variablesInCopies(top, copies),
    settings: found.settings,
    pythonPath: imports.flatMap((path) => {
      const real = realPathIfAny(path);
      return real && isLeftOver(path, real) ? real : [];
    }),
  };
}

/**
 * The package folders to copy into a clone of `commit`. With a `setup`, only those that were asked for: it installs the
 * rest.
 */
export async function packagesFor(
  store: Store,
  local: LocalProject,
  commit: string,
  hasSetup: boolean,
): Promise<PackageFolder[]> {
  const layout = await layoutOf(store, commit);
  return local.packages.filter(({ path, isWanted }) => {
    const parents = parentsOf(path);
    if (hasPath(layout, path) || parents.some((folder) => layout.files.has(folder))) return false;
    return isWanted || (!hasSetup && parents.every((folder) => layout.folders.has(folder)));
  });
}

/** The copied files, less those that come with the packages. */
export function copiesBeside({ copies }: LocalProject, packages: PackageFolder[]): string[] {
  const roots = new Set(packages.map(({ path }) => path));
  return copies.filter((path) => !isWithin(roots, path));
}

export function cloneSource({ top }: Store, local: LocalProject, packages: PackageFolder[], dir: string): CloneSource {
  const moves: Moves = [
    ...local.own.map((folder): Moves[number] => [folder, folder]),
    ...local.worktrees.map((folder): Moves[number] => [folder, dir]),
    ...packages.map(({ source, path }): Moves[number] => [source, join(dir, path)]),
  ];
  return { top, main: local.worktrees[0] ?? top, moves, pythonPath: local.pythonPath };
}
