// A new file that git ignores is in no patch. It may still be the task's work, as source under a `lib/` that some
// other part of the project ignores, so it is kept beside the result.
import { posix } from 'node:path';
import { listNames } from '../../shared/text.ts';
import { commitFiles } from './commit-files.ts';
import { isDependencyFile } from './dependency-files.ts';
import { blockingParent, isFileOrLink, statIfAny } from './disk.ts';
import { walk } from './inventory.ts';
import type { Layout } from './layout.ts';
import { isNoise } from './noise.ts';
import { isWithin, onDisk, parentsOf, RESERVED_NAME } from './paths.ts';
import type { Store } from './store.ts';
import { listTree, writeOut } from './trees.ts';

const MOST_BYTES = 10 * 2 ** 20;
const MOST_FILES = 1000;
const MOST_NAMED = 8;

const CACHE_OR_OUTPUT = new RegExp(
  `^(${[
    '\\..*cache.*|\\.(next|nuxt|output|svelte-kit|astro|angular|docusaurus|expo|vite|nx|build|cxx|dart_tool|terraform)',
    '\\.(nox|hypothesis|benchmarks|eggs|coverage(\\..*)?|pnpm-store|yarn|pnp\\..*|bundle|wireit|husky|stack-work)',
    'htmlcov|test-results|playwright-report|storybook-static|cmake-build-.*|bazel-.*|DerivedData|(coverage|junit)\\.xml|lcov\\.info',
    '.*\\.(log|py[cod]|o|obj|a|so|dylib|dll|exe|class|beam|map|tsbuildinfo|egg-info|profraw|gc(da|no)|pid|swp|tmp|lock)|.*-lock\\.(json|yaml)',
  ].join('|')})$`,
);
/** Source folders have these names too, so they count only at the top of a package. */
const AT_TOP_OF_PACKAGE = /^(dist.*|_?build|out|target|bin|obj|coverage|cache|logs?|te?mp|_site|vendor|deps|Pods)$/;
const BUILD_FILE = /(^|\/)(Makefile|CMakeLists\.txt|meson\.build|tsconfig\.json|conf\.py)$/;

interface Search {
  runId: string;
  dir: string;
  layout: Layout;
  /** What git reports as ignored: files, and whole folders. */
  ignored: string[];
  /** What Fanfold or `setup` put there, and what is in the patch after all. */
  known: ReadonlySet<string>;
}

function isDerived({ dir, layout }: Search, path: string, isFolder: boolean): boolean {
  const { dir: parent, base: name } = posix.parse(path);
  if (CACHE_OR_OUTPUT.test(name) || isNoise(layout, path)) return true;
  if (!isFolder) return false;
  if (['CACHEDIR.TAG', 'pyvenv.cfg', '.git'].some((mark) => statIfAny(onDisk(dir, `${path}/${mark}`)))) return true;
  const isManifest = (file: string): boolean =>
    posix.dirname(file) === parent && (isDependencyFile(file) || BUILD_FILE.test(file));
  return AT_TOP_OF_PACKAGE.test(name) && (parent === '' || [...layout.files.keys()].some(isManifest));
}

/** Commits the new ignored files that are neither a cache nor build output, smallest first, as far as they fit. */
export async function keepIgnoredFiles(store: Store, search: Search): Promise<{ commit?: string; warnings: string[] }> {
  const found: { root: string; files: string[]; bytes: number }[] = [];
  for (const root of search.ignored) {
    // Git lists the files of a folder one by one if the rule is for their names.
    if (parentsOf(root).some((path) => !search.layout.folders.has(path) && isDerived(search, path, true))) continue;
    const group = { root, files: [] as string[], bytes: 0 };
    await walk(search.dir, [root], (path, stats) => {
      const isSkipped = isWithin(search.known, path) || RESERVED_NAME.test(path) || group.files.length > MOST_FILES;
      if (isSkipped || isDerived(search, path, stats.isDirectory())) return false;
      if (isFileOrLink(stats) && group.files.push(path)) group.bytes += stats.size;
      return true;
    });
    if (group.files.length > 0) found.push(group);
  }

  const [kept, dropped]: [string[], string[]] = [[], []];
  let bytes = 0;
  for (const group of found.sort((a, b) => a.bytes - b.bytes)) {
    if (bytes + group.bytes > MOST_BYTES || kept.length + group.files.length > MOST_FILES) dropped.push(group.root);
    else {
      kept.push(...group.files);
      bytes += group.bytes;
    }
  }
  const warnings = [
    kept.length > 0 &&
      `Git ignores ${listNames(kept.toSorted(), MOST_NAMED)}, so the patch, its checks and later tasks lack that. It is kept, and a checkout of the result has it. If it is source, have the agent add it with \`git add --force\`.`,
    dropped.length > 0 &&
      `Git ignores ${listNames(dropped.sort(), MOST_NAMED)}, which is not kept: the limit for ignored files is 10 MiB and 1,000 files.`,
  ].filter((warning) => warning !== false);
  if (kept.length === 0) return { warnings };
  const { runId, dir } = search;
  const paths = new Map(kept.map((path) => [path, undefined]));
  return { commit: await commitFiles(store, { runId, message: 'Ignored files of a task', dir, paths }), warnings };
}

/** Writes them into `dir`, but never over a file that is there. */
export async function restoreIgnoredFiles(store: Store, dir: string, commit: string | undefined): Promise<void> {
  if (!commit) return;
  const files = [...(await listTree(store, commit))];
  await writeOut(
    store,
    dir,
    files.filter(([path]) => !blockingParent(dir, path) && !statIfAny(onDisk(dir, path))),
  );
}
