// Recognises the folders in which a project's packages are installed. They are no part of a snapshot or a patch.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { isWithin, parentsOf } from './paths.ts';

/** Something of the user's that each clone gets its own copy of. */
export interface PackageFolder {
  /** Its place in a clone. */
  path: string;
  /** Its real path, which is elsewhere if the user's is a link. */
  source: string;
  /** It is copied even where `setup` installs: the active virtualenv, or what `copy` names. */
  isWanted: boolean;
  /** The repository's other worktrees, whose paths it may hold too. */
  worktrees?: string[];
}

const ANYWHERE =
  /^(node_modules|bower_components|__pypackages__|\.pnp\.(cjs|loader\.mjs|data\.json)|.+\.egg-info|_version\.py)$/;
/** Names that mean packages only beside the manifest of their tool. */
const BESIDE = new Map([
  ['vendor', ['composer.json', 'Gemfile', 'go.mod']],
  ['.bundle', ['Gemfile']],
  ['.yarn', ['yarn.lock']],
  ['deps', ['mix.exs']],
  ['Pods', ['Podfile']],
  // A library often ignores its lock file, which still says what is installed.
  ['Cargo.lock', ['Cargo.toml']],
  ['Gemfile.lock', ['Gemfile']],
  ['composer.lock', ['composer.json']],
  ['package-lock.json', ['package.json']],
  ['uv.lock', ['pyproject.toml']],
]);
const BY_PATH = /(^|\/)(vendor\/bundle|\.yarn\/(cache|unplugged|install-state\.gz))$/;

export const isVirtualenv = (dir: string): boolean => existsSync(join(dir, 'pyvenv.cfg'));

/** `path` is not in the snapshot, and `has` tells what is. */
export function holdsPackages(top: string, path: string, has: (path: string) => boolean): boolean {
  const { dir, base } = posix.parse(path);
  const isBesideManifest = BESIDE.get(base)?.some((manifest) => has(posix.join(dir, manifest)));
  return ANYWHERE.test(base) || BY_PATH.test(path) || isBesideManifest || isVirtualenv(join(top, path));
}

/** Leaves out the packages that no rule ignores: a rule that ends in a slash does not match a link, for one. */
export function withoutPackages(top: string, untracked: string[], tracked: Iterable<string>): string[] {
  const roots = new Set(
    untracked.flatMap((path) => {
      if (/(^|\/)\.?venv$/.test(path) && isVirtualenv(join(top, path))) return path;
      return /^(.*?(?:^|\/)node_modules)(?:\/|$)/.exec(path)?.[1] ?? /^(.+)\/pyvenv\.cfg$/.exec(path)?.[1] ?? [];
    }),
  );
  if (roots.size === 0) return untracked;
  // A folder with tracked files in it is a fixture.
  for (const path of tracked) for (const folder of parentsOf(path)) roots.delete(folder);
  return untracked.filter((path) => !isWithin(roots, path.replace(/\/$/, '')));
}
