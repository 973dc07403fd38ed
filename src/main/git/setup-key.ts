import { createHash } from 'node:crypto';
import { sep } from 'node:path';
import { encode } from './paths.ts';
import type { Store } from './store.ts';
import { listTree } from './trees.ts';

/** Lock files and manifests, at any depth: what decides the dependencies that `setup` installs. */
const DEPENDENCY_FILE = new RegExp(
  `(^|/)(${[
    '[^/]*[.-]lock(b|file|\\.json|\\.yaml|\\.toml)?',
    'package\\.json|npm-shrinkwrap\\.json|pnpm-workspace\\.yaml|\\.npmrc|\\.yarnrc(\\.yml)?|deno\\.jsonc?',
    'pyproject\\.toml|setup\\.(py|cfg)|Pipfile|(requirements|constraints)[^/]*\\.txt|requirements/[^/]+|environment\\.ya?ml',
    'Cargo\\.toml|go\\.(mod|sum|work)|Gemfile|composer\\.json|mix\\.exs|pubspec\\.yaml|Package\\.(swift|resolved)',
    'pom\\.xml|[^/]*\\.gradle(\\.kts)?|[^/]*\\.(cs|fs)proj|patches/[^/]+\\.patch',
    '\\.nvmrc|\\.tool-versions|\\.(node|python|ruby)-version',
  ].join('|')})$`,
);

export function isDependencyFile(path: string): boolean {
  return DEPENDENCY_FILE.test(path);
}

/**
 * A key for `beginSetup` and `keepSetup`. It changes with the command, with a lock file or a manifest,
 * and with any file that the command names, such as its script. `subfolder` is where it runs.
 */
export async function setupKey(store: Store, commit: string, command: string, subfolder = ''): Promise<string> {
  const hash = createHash('sha256').update(`${subfolder}\0${command}`);
  const prefix = subfolder && `${subfolder.replaceAll(sep, '/')}/`;
  const isNamed = (path: string) => command.includes(path.startsWith(prefix) ? path.slice(prefix.length) : path);
  for (const [path, { id }] of await listTree(store, commit)) {
    if (isDependencyFile(path) || isNamed(path)) hash.update(encode(`\0${path}\0${id}`));
  }
  return hash.digest('hex');
}
