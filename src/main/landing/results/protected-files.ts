// What `verify` sees of a merged result: all of it but the changes to protected files.

import { baseOf } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { protectedGlobs } from '../../../shared/run/rules/checks.ts';
import type { TaskCode } from '../../../shared/run/rules/selected-tasks.ts';
import { keepTree, treeOf } from '../../git/merge.ts';
import type { Store } from '../../git/store.ts';
import { changedPaths, diffTrees, editTree, withPathsOf } from '../../git/trees.ts';

/** The files that these tasks changed, though the plan or the task protects them. */
export async function protectedChanges(run: Run, store: Store, codes: readonly TaskCode[]): Promise<string[]> {
  const paths: string[][] = [];
  for (const { task, start, commit } of codes)
    paths.push(await changedPaths(store, start, commit, protectedGlobs(run, task)));
  return [...new Set(paths.flat())];
}

/**
 * The tree of `merged`, which has these tasks' work. A file that a task changed against its own `protect` is as that task
 * received it, and one that the plan protects is as the run found it.
 */
export async function withoutProtectedChanges(
  run: Run,
  store: Store,
  codes: readonly TaskCode[],
  merged: string,
): Promise<string> {
  let tree = merged;
  for (const { task, start, commit } of codes.toReversed()) {
    const changes = await diffTrees(store, start, commit, task.spec.protect ?? []);
    if (changes.length > 0)
      tree = await editTree(
        store,
        tree,
        changes.map(({ path, from }) => [path, from]),
      );
  }
  return treeOf(store, await withPathsOf(store, baseOf(run, store.top), tree, run.info.settings.protect ?? []));
}

/** That as a commit, which is `merged` itself if nothing had to be taken out. */
export async function protectedCommit(
  run: Run,
  store: Store,
  codes: readonly TaskCode[],
  merged: string,
): Promise<string> {
  return keepTree(store, run.info.id, await withoutProtectedChanges(run, store, codes, merged), merged);
}
