// What the user's folder has beside the snapshot that a task needs: installed packages, and settings kept out of git.
import { statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { realPathIfAny } from '../process/fence-rules.ts';
import { forEachPaced, namesIn, statIfAny } from './disk.ts';
import { hasPath, layoutOf } from './layout.ts';
import { holdsPackages, type PackageFolder } from './packages.ts';
import { onDisk, parentsOf } from './paths.ts';
import { ignoredAmong } from './repository.ts';
import { Git } from './run-git.ts';
import type { Store } from './store.ts';

/** What a CLI keeps for itself, should its own folder lie in the repository. */
const CLI_STATE = /^(worktrees|node_modules|\.git|projects|sessions|auth\.json|\.credentials\.json|.*\.lock)$/;
const MOST_SETTINGS = 2000;

interface LocalFiles {
  packages: PackageFolder[];
  /** Ignored files with instructions or settings for an agent. */
  settings: string[];
  /** The folders behind tracked links that stand for packages. */
  linked: string[];
}

async function ignoredFilesIn(top: string, roots: string[]): Promise<string[]> {
  const paths = [...roots];
  const files: string[] = [];
  for (const path of paths) {
    if (CLI_STATE.test(posix.basename(path)) || paths.length > MOST_SETTINGS) continue;
    const stats = realPathIfAny(join(top, path)) ? statSync(onDisk(top, path)) : undefined;
    if (stats?.isDirectory()) paths.push(...namesIn(onDisk(top, path)).map((name) => `${path}/${name}`));
    else if (stats?.isFile()) files.push(path);
  }
  // Git answers for a link, and not for what is behind it.
  const askedFor = (file: string): string =>
    parentsOf(file).find((folder) => statIfAny(onDisk(top, folder))?.isSymbolicLink()) ?? file;
  const ignored = new Set(await ignoredAmong(Git.user(top), files.map(askedFor), ['--no-index']));
  return files.filter((file) => ignored.has(askedFor(file)));
}

/** Looks only in the folders that `base` has, and so never inside build output. */
export async function findLocalFiles(
  store: Store,
  base: string,
  settingsNames: ReadonlySet<string>,
): Promise<LocalFiles> {
  const { top } = store;
  const layout = await layoutOf(store, base);
  const has = (path: string): boolean => hasPath(layout, path);
  const packages: PackageFolder[] = [];
  const settings: string[] = [];
  await forEachPaced(['', ...layout.folders], (folder) => {
    for (const name of namesIn(onDisk(top, folder))) {
      const path = folder ? `${folder}/${name}` : name;
      if (has(path)) continue;
      const source = holdsPackages(top, path, has) && realPathIfAny(join(top, path));
      if (source) packages.push({ path, source, isWanted: false });
      else if (path.split('/').some((part) => settingsNames.has(part))) settings.push(path);
    }
  });
  const linked = layout.links.filter((path) => holdsPackages(top, path, has)).map((path) => join(top, path));
  return { packages, settings: await ignoredFilesIn(top, settings), linked };
}
