// Scans one of the user's package folders for what a copy must adjust. One scan serves all clones.
import { createHash } from 'node:crypto';
import { readlinkSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { isInside, realPathIfAny } from '../process/fence-rules.ts';
import { hasSystemShell } from '../process/platform.ts';
import { runTool } from '../process/run-program.ts';
import { stampOf, walk } from './inventory.ts';
import type { PackageFolder } from './packages.ts';
import { splitFields } from './paths.ts';

/** What tools keep in `node_modules` of the project's own code. It is build output, and can be large. */
export const TOOL_CACHES: ReadonlySet<string> = new Set(['.cache', '.tmp', '.vite', '.vite-temp', '.vitest']);

/** Paths are as in a clone. */
export interface PackageSource {
  /** Changes when anything in the folder does. */
  digest: string;
  /** The links that would lead somewhere else in a copy, each with the absolute path that it leads to. */
  links: Map<string, string>;
  /** The folders outside the repository that those lead to. */
  outside: string[];
  /** The text files that hold the repository's path, or the folder's own. */
  filesWithPaths(): Promise<string[]>;
}

async function readSource(top: string, { path: root, source, worktrees = [] }: PackageFolder): Promise<PackageSource> {
  const [parent, name] = [dirname(source), basename(source)];
  const inClone = (path: string): string => root + path.slice(name.length);
  const hash = createHash('sha256').update(source);
  const links = new Map<string, string>();
  const isInPlace = source === join(top, root);
  await walk(parent, [name], (path, stats) => {
    if (TOOL_CACHES.has(path.slice(name.length + 1))) return false;
    // Python writes these whenever it runs, and checks them against their sources.
    if (path.endsWith('/__pycache__')) return false;
    hash.update(`${path}\0${stampOf(stats)}\0`);
    if (!stats.isSymbolicLink()) return true;
    const written = readlinkSync(join(parent, path));
    const target = resolve(parent, dirname(path), written);
    const staysRight = !isAbsolute(written) && (isInside(source, target) || (isInPlace && isInside(top, target)));
    // By another name, as `npm link` gives one, it may still lead into the repository.
    const real = staysRight ? undefined : realPathIfAny(target);
    if (!staysRight) links.set(inClone(path), real && isInside(top, real) ? real : target);
    return false;
  });
  const isOutsideFolder = (path: string): boolean =>
    !isInside(top, path) &&
    !isInside(source, path) &&
    realPathIfAny(path) !== undefined &&
    statSync(path).isDirectory();

  async function search(): Promise<string[]> {
    if (!hasSystemShell) return [];
    // Grep is many times quicker for one text than for several.
    const paths = [...new Set([top, source, ...worktrees])].filter((path) => path === top || !isInside(top, path));
    const found = await runTool(
      'grep',
      ['-rIlF', '--null', ...paths.flatMap((path) => ['-e', path]), '--', `./${name}`],
      parent,
      [1],
    );
    return splitFields(found).map((path) => inClone(path.slice('./'.length)));
  }
  let searching: Promise<string[]> | undefined;
  return {
    digest: hash.digest('hex'),
    links,
    outside: [...new Set(links.values())].filter(isOutsideFolder),
    filesWithPaths() {
      searching ??= search();
      return searching;
    },
  };
}

const known = new WeakMap<PackageFolder, Promise<PackageSource>>();

export function sourceOf(top: string, folder: PackageFolder): Promise<PackageSource> {
  const source = known.get(folder) ?? readSource(top, folder);
  known.set(folder, source);
  return source;
}
