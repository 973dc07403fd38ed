// A worker has none of the user's packages to copy. Where the plan has no `setup`, the lock files give one.

import { posix } from 'node:path';
import { quoted } from '../../shared/shell-words.ts';
import { JAVASCRIPT, NPM } from '../executor/install-first.ts';
import type { Layout } from '../git/layout.ts';

/** For each language, by lock file. Cargo, Go and their like fetch what they need by themselves. */
const INSTALLS: [lock: string, argv: string[]][][] = [
  JAVASCRIPT,
  [
    ['uv.lock', ['uv', 'sync']],
    ['poetry.lock', ['env', 'POETRY_VIRTUALENVS_IN_PROJECT=true', 'poetry', 'install']],
    ['pdm.lock', ['pdm', 'install']],
    ['Pipfile.lock', ['env', 'PIPENV_VENV_IN_PROJECT=1', 'pipenv', 'sync', '--dev']],
  ],
  [['Gemfile.lock', ['bundle', 'install']]],
  [['composer.lock', ['composer', 'install']]],
  [['mix.lock', ['mix', 'deps.get']]],
];

/** It looks at the top, in the opened folder and where the user has packages. A lock file elsewhere is a fixture's. */
export function installsFor(
  { files }: Layout,
  opened: string,
  installed: string[],
): { folder: string; argv: string[] }[] {
  const locked = [...new Set(['', opened, ...installed])].flatMap((folder) =>
    INSTALLS.flatMap((kinds) => {
      const argv = kinds.find(([lock]) => files.has(posix.join(folder, lock)))?.[1];
      return argv ? { folder, argv } : [];
    }),
  );
  // A library may commit no lock file, and still have its packages at the user's.
  const isUnlocked =
    files.has('package.json') && installed.includes('') && !JAVASCRIPT.some(([lock]) => files.has(lock));
  return isUnlocked ? [{ folder: '', argv: NPM }, ...locked] : locked;
}

/** `setup` starts in `from`, the folder that was opened. */
export function asSetup(installs: { folder: string; argv: string[] }[], from: string): string | undefined {
  const steps = installs.map(({ folder, argv }) => {
    const [path, line] = [posix.relative(`/${from}`, `/${folder}`), argv.map(quoted).join(' ')];
    return path ? `(cd ${quoted(`./${path}`)} && ${line})` : line;
  });
  return steps.join(' && ') || undefined;
}
