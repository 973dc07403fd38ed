import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, joinFields } from './paths.ts';
import { EXACT_NAMES, Git } from './run-git.ts';
import { originOfSnapshot } from './snapshot.ts';
import { type Store, storeGit, storePath, storeScratch } from './store.ts';
import type { Blob } from './trees.ts';
import { changedPaths, diffTrees, editIndex, editTree, listTree, MODE, writeOut } from './trees.ts';

const PLAIN_INDEX = {
  ...EXACT_NAMES,
  'core.safecrlf': 'false',
  'core.sparseCheckout': 'false',
  'core.splitIndex': 'false',
  'index.sparse': 'false',
};

/**
 * The tree `onto` (or an empty one) with `paths` as they are in `commit`, in the form that the user's own
 * `git add` would give them: through their clean filters and line-ending rules. New objects go to the store.
 */
export async function addNormalised(
  store: Store,
  onto: string | undefined,
  commit: string,
  paths: string[],
): Promise<string> {
  await using scratch = storeScratch(store);
  const dir = join(scratch.dir, 'files');
  const index = join(scratch.dir, 'index');
  mkdirSync(dir);

  const all = await listTree(store, commit);
  const wanted = new Set(paths);
  // Git reads attributes from the folder, and a filter's command may be a script that the repository holds.
  const filters = await Git.user(store.top).text(['config', '--get-regexp', '^filter\\.'], { allow: [1] });
  const isNeeded = ([path]: [string, Blob]) =>
    wanted.has(path) || /(^|\/)\.gitattributes$/.test(path) || filters.includes(path);
  await writeOut(store, dir, [...all].filter(isNeeded));

  const sealed = storeGit(store).inFolder(dir).withIndex(index);
  if (onto) await sealed.run(['read-tree', onto]);
  await editIndex(
    sealed,
    paths.filter((path) => !all.has(path)).map((path) => [path, undefined]),
  );
  const gitDir = await Git.user(store.top).text(['rev-parse', '--absolute-git-dir']);
  await Git.user(dir)
    .inFolder(dir)
    .withIndex(index)
    .run(['update-index', '-z', '--add', '--replace', '--stdin'], {
      input: joinFields(paths.filter((path) => all.has(path))),
      env: { GIT_DIR: gitDir, GIT_OBJECT_DIRECTORY: storePath(store, 'objects') },
      config: PLAIN_INDEX,
    });
  return await sealed.text(['write-tree']);
}

/** The wanted files that had uncommitted changes at the snapshot. A filter or a line ending is no such change. */
export async function uncommittedAmong(
  store: Store,
  snapshot: string,
  isWanted: (path: string) => boolean,
): Promise<string[]> {
  const { commit, uncommitted } = await originOfSnapshot(store, snapshot);
  const paths = uncommitted.filter(isWanted);
  if (!commit || paths.length === 0) return paths;
  return changedPaths(store, commit, await addNormalised(store, commit, snapshot, paths));
}

/** The tree of the user's `commit`, with each file that is the same as in `like` but for its stored form as it is there. */
export async function asOnDisk(store: Store, commit: string, like: string): Promise<string> {
  const changes = await diffTrees(store, commit, like);
  const submodules = new Set(changes.filter(({ from }) => from?.mode === MODE.submodule).map(({ path }) => path));
  const inBoth = changes.filter(({ from, to }) => from && to).map(({ path }) => path);
  const edited = new Set(await changedPaths(store, commit, await addNormalised(store, commit, like, inBoth)));
  const same = changes.filter(({ path, from, to }) => isWithin(submodules, path) || (from && to && !edited.has(path)));
  return editTree(
    store,
    commit,
    same.map(({ path, to }) => [path, to]),
  );
}
