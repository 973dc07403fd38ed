// What `setup` made is kept for another task only if nothing that it could have read differs. Any command could read
// any file, so that is the whole tree, unless the plan says otherwise or the command is an install that runs none of
// the project's code.
import { createHash } from 'node:crypto';
import { sep } from 'node:path';
import { isDependencyFile } from './dependency-files.ts';
import { layoutOf } from './layout.ts';
import { treeOf } from './merge.ts';
import { encode, globPathspecs } from './paths.ts';
import { hashNameOf, type Store, storeGit } from './store.ts';

const FLAGS = '( --?[\\w-]+(=[\\w./,:-]+)?)*';
const PIP = '([\\w./-]*python[\\d.]* -m pip|[\\w./-]*pip3?|uv pip) install';
/** Lines of the project's files that make an install run its code, or copy it. */
type Signs = [files: string[], pattern: string][];
const OF_JAVASCRIPT: Signs = [
  [
    ['**/package.json'],
    '"((pre|post)?(install|prepare)|prepublish|dependenciesMeta)"[[:space:]]*:|"(file:|\\.\\.?/[^"]*\\.tgz)',
  ],
  [['**/binding.gyp'], '.'],
  [['**/.npmrc', '**/pnpm-workspace.yaml'], 'inject|install-links'],
];
const OF_PYTHON: Signs = [
  [['**/*requirements*.txt', '**/requirements/*'], '^(-e|--editable|\\./|\\.\\.|\\.$|\\.\\[)|file:'],
];
const OF_PYTHON_PROJECT: Signs = [
  [['**/setup.py'], '.'],
  [
    ['**/pyproject.toml'],
    'maturin|scikit|meson|[Cc]ython|rust|hooks|ext-modules|cmdclass|backend-path|(path|build|script) *=',
  ],
];
const PLAIN_STEPS: [step: string, signs: Signs][] = [
  ['cd [\\w./-]+|corepack enable|python[\\d.]* -m venv [\\w./-]+|uv venv|(\\.|source) [\\w./-]+/activate', []],
  [`(cargo fetch|go mod download)${FLAGS}`, []],
  [`(npm (ci|i|install)|(pnpm|bun) (i|install)|yarn( install)?)${FLAGS}`, OF_JAVASCRIPT],
  [`${PIP}(${FLAGS} -r [\\w./-]+)+${FLAGS}`, OF_PYTHON],
  [`(uv sync|poetry install|${PIP}${FLAGS} -e ['"]?\\.(\\[[\\w,-]+\\])?['"]?)${FLAGS}`, OF_PYTHON_PROJECT],
];

async function isPlainInstall(store: Store, commit: string, command: string): Promise<boolean> {
  if (command.includes('--no-editable')) return false;
  for (const step of command.trim().split(/\s*(?:&&|;|\n)\s*/)) {
    const signs = PLAIN_STEPS.find(([pattern]) => new RegExp(`^(${pattern})$`).test(step))?.[1];
    if (!signs) return false;
    for (const [files, pattern] of signs) {
      const search = ['grep', '-q', '-E', '-e', pattern, commit, '--', ...files.map((file) => `:(glob)${file}`)];
      if ((await storeGit(store).run(search, { allow: [1] })).status === 0) return false;
    }
  }
  return true;
}

function filesMatching(store: Store, commit: string, globs: string[]): Promise<string[]> {
  const emptyTree = createHash(hashNameOf(commit)).update('tree 0\0').digest('hex');
  const pathspecs = globs.flatMap(globPathspecs);
  return storeGit(store).fields(['diff-tree', '-r', '-z', '--name-only', emptyTree, commit, '--', ...pathspecs]);
}

interface Setup {
  command: string;
  /** Globs from the top. */
  inputs?: string[];
  /** Where it runs. */
  subfolder?: string;
}

/** A key for `beginSetup` and `keepSetup`. */
export async function setupKey(
  store: Store,
  commit: string,
  { command, inputs, subfolder = '' }: Setup,
): Promise<string> {
  const hash = createHash('sha256').update(`${subfolder}\0${command}`);
  const declared = new Set(inputs?.length ? await filesMatching(store, commit, inputs) : []);
  // Globs that match nothing are probably misspelt, so they are not trusted.
  const isKnown =
    declared.size > 0 || inputs?.length === 0 || (!inputs && (await isPlainInstall(store, commit, command)));
  if (!isKnown) return hash.update(await treeOf(store, commit)).digest('hex');

  const prefix = subfolder && `${subfolder.replaceAll(sep, '/')}/`;
  const isNamed = (path: string) => command.includes(path.startsWith(prefix) ? path.slice(prefix.length) : path);
  for (const [path, { id }] of (await layoutOf(store, commit)).files) {
    if (declared.has(path) || isDependencyFile(path) || isNamed(path)) hash.update(encode(`\0${path}\0${id}`));
  }
  return hash.digest('hex');
}
