// With no `setup`, a clone has copies of the user's packages. Before a command runs on changed code, they are brought
// up to date with it, or it would pass on packages that the result no longer describes.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { fieldsOf, parseJson } from '../../shared/json.ts';
import { quoted } from '../../shared/shell-words.ts';
import { listNames } from '../../shared/text.ts';
import { namesIn, readIfAny } from '../git/disk.ts';
import { TOOL_CACHES } from '../git/package-source.ts';
import { isVirtualenv, type PackageFolder } from '../git/packages.ts';
import { parentsOf } from '../git/paths.ts';
import type { Store } from '../git/store.ts';
import { findExecutable } from '../process/environment.ts';
import { changedManifests } from './changed-manifests.ts';

interface Step {
  /** From the top of the clone. */
  folder: string;
  argv: string[];
}

export const NPM = ['npm', 'install', '--no-audit', '--no-fund'];
/** By lock file. None insists on it, since an agent with no network cannot bring it up to date. */
export const JAVASCRIPT: [string, string[]][] = [
  ['pnpm-lock.yaml', ['pnpm', 'install', '--no-frozen-lockfile', '--config.confirmModulesPurge=false']],
  ['yarn.lock', ['yarn', 'install']],
  ['bun.lock', ['bun', 'install']],
  ['bun.lockb', ['bun', 'install']],
  ['package-lock.json', NPM],
  ['npm-shrinkwrap.json', NPM],
];
const OF_JAVASCRIPT =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-.*|(yarn|bun)\.lockb?|\.(npmrc|yarnrc|pnpmfile).*|.*\.patch)$/;
const OF_PYTHON = /^(pyproject\.toml|setup\.(py|cfg)|Pipfile.*|(uv|poetry|pdm)\.lock|.*\.txt)$/;
const OTHERS: [RegExp, string[]][] = [
  [/^composer\./, ['composer', 'install']],
  [/^Gemfile|\.gemspec$/, ['bundle', 'install']],
  [/^mix\./, ['mix', 'deps.get']],
  [/^Podfile/, ['pod', 'install']],
];
/** What a package manager itself keeps at the top of `node_modules`. */
const OF_MANAGER = /^\.(bin|package-lock\.json|pnpm.*|modules\.yaml|yarn-.*|bun|store|ignored)$/;

interface Clone {
  dir: string;
  packages: PackageFolder[];
}

const folderOf = (path: string): string => posix.parse(path).dir;

/** The folder that an install for this file starts in, and the manager that its lock file names. */
function javascriptInstall({ dir, packages }: Clone, file: string): Step | undefined {
  for (const folder of ['', ...parentsOf(file)].reverse()) {
    const isInstalled = folder === '' || packages.some(({ path }) => folderOf(path) === folder);
    const argv = JAVASCRIPT.find(([lock]) => existsSync(join(dir, folder, lock)))?.[1];
    // A lock file that is not beside packages is a fixture's, or an example's.
    if (argv) return isInstalled ? { folder, argv } : undefined;
  }
  const folder = ['', ...parentsOf(file)].find((each) => existsSync(join(dir, each, 'package.json')));
  return folder === undefined ? undefined : { folder, argv: NPM };
}

/** Null if there is no environment of the clone's own to install in. */
function pythonInstall({ dir, packages }: Clone, file: string): Step | null {
  const folder = folderOf(file);
  const environments = packages.filter(({ source }) => isVirtualenv(source));
  const nearest =
    environments.find(({ path }) => folderOf(path) === folder) ??
    environments.find(({ isWanted }) => isWanted) ??
    environments[0];
  if (!nearest) return null;
  const venv = join(dir, nearest.path);
  const has = (name: string): boolean => existsSync(join(dir, folder, name));
  const within = (...argv: string[]): Step => ({ folder, argv: ['env', `VIRTUAL_ENV=${venv}`, ...argv] });
  const isList = file.endsWith('.txt');
  if (!isList && has('uv.lock')) return within('uv', 'sync', '--active', '--inexact');
  if (!isList && has('poetry.lock')) return within('poetry', 'install');
  if (!isList && !has('pyproject.toml') && !has('setup.py')) return null;
  const what = isList ? [file.includes('constraints') ? '-c' : '-r', posix.basename(file)] : ['-e', '.'];
  const pip = join(venv, 'bin', 'pip');
  return existsSync(pip)
    ? { folder, argv: [pip, 'install', '--disable-pip-version-check', ...what] }
    : within('uv', 'pip', 'install', ...what);
}

/** Nothing for a tool that fetches what it needs by itself, as Cargo and Go do. */
function installFor(clone: Clone, file: string): Step | null | undefined {
  const { dir: folder, base: name } = posix.parse(file);
  if (OF_JAVASCRIPT.test(name)) return javascriptInstall(clone, file);
  if (OF_PYTHON.test(name)) return pythonInstall(clone, file);
  if (name.endsWith('.prisma')) {
    const hasPrisma = (each: string): boolean => existsSync(join(clone.dir, each, 'node_modules/.bin/prisma'));
    const root = ['', ...parentsOf(file)].findLast(hasPrisma);
    return root === undefined ? undefined : { folder: root, argv: ['npx', '--no', 'prisma', 'generate'] };
  }
  const argv = OTHERS.find(([pattern]) => pattern.test(name))?.[1];
  return argv && { folder, argv };
}

/** The project's own install scripts, which may have written code from the old files into the packages. */
function ownScripts(clone: Clone): Step[] {
  return clone.packages.flatMap(({ path, source }) => {
    if (posix.basename(path) !== 'node_modules') return [];
    const manifest = posix.join(folderOf(path), 'package.json');
    const scripts = fieldsOf(fieldsOf(parseJson(readIfAny(join(clone.dir, manifest)) ?? '')).scripts);
    // `prepare` mostly builds, or installs hooks, and none of that is copied.
    const generates =
      /generate|patch-package|node_modules/.test(String(scripts.prepare)) ||
      namesIn(source).some((name) => name.startsWith('.') && !OF_MANAGER.test(name) && !TOOL_CACHES.has(name));
    const manager = javascriptInstall(clone, manifest)?.argv[0] ?? 'npm';
    return ['install', 'postinstall', ...(generates ? ['prepare'] : [])]
      .filter((name) => name in scripts)
      .map((name) => ({ folder: folderOf(path), argv: [manager, 'run', name] }));
  });
}

/** What to run in the clone `dir` of `commit` first, if anything, and a warning of what cannot be installed. */
export async function installFirst(
  store: Store,
  clone: Clone,
  { base, commit }: { base: string; commit: string },
): Promise<{ command?: string; warnings: string[] }> {
  const installs: Step[] = [];
  const lacking = new Map<string, string[]>();
  for (const file of await changedManifests(store, base, commit)) {
    const step = installFor(clone, file);
    if (step === undefined) continue;
    const program = step?.argv.find((word) => word !== 'env' && !word.startsWith('VIRTUAL_ENV=')) ?? '';
    const why = step
      ? !(await findExecutable(program)) && `${program} was not found`
      : 'there is no virtualenv to install in';
    // With copies of the user's packages there, the install has to fail, or a check would pass on those.
    const hasCopies = step && clone.packages.some(({ path }) => folderOf(path) === step.folder);
    if (why && !hasCopies) lacking.set(why, [...(lacking.get(why) ?? []), file]);
    else if (step) installs.push(step);
  }
  const warnings = [...lacking].map(
    ([why, files]) =>
      `${listNames(files)} changed, and the packages could not be installed again: ${why}. So this ran with what your system has. A \`setup\` in the plan can install them.`,
  );
  // An install runs those scripts itself.
  const isInstalled = ({ folder, argv }: Step): boolean =>
    installs.some((step) => step.folder === folder && step.argv[0] === argv[0]);
  const steps = [...installs, ...(commit === base ? [] : ownScripts(clone).filter((step) => !isInstalled(step)))];
  const lines = new Set(
    steps.map(({ folder, argv }) => `(cd ${quoted(join(clone.dir, folder))} && ${argv.map(quoted).join(' ')})`),
  );
  return { command: [...lines].join(' && ') || undefined, warnings };
}
