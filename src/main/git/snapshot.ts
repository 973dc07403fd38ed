import { FanfoldError } from '../../shared/problem.ts';
import { replacementRefs } from './converted-files.ts';
import { explainingDiskErrors } from './disk.ts';
import { importHistory } from './history.ts';
import { layoutOf } from './layout.ts';
import { readLiveTree } from './live-tree.ts';
import { treeOf } from './merge.ts';
import { isWithin } from './paths.ts';
import { treeAsCheckedOut } from './ref-tree.ts';
import { listRefs, resolveCommit } from './repository.ts';
import { IDENTITY } from './run-git.ts';
import { readSourceNotes, readUserSettings, writeSourceNotes } from './source-notes.ts';
import { ensureStore, pin, runRefs, type Store, storeGit } from './store.ts';
import { commitTree, diffTrees, editTree, MODE } from './trees.ts';

const CHECKOUT_MESSAGE = 'Checkout of ';
const WORKING_TREE_MESSAGE = 'Working tree at the start of the run';

/**
 * Records what a run starts from: the working tree as it is, or the ref `base`.
 * Where that equals the user's own commit, it is that commit, and clones see an unchanged history.
 */
export function takeSnapshot(
  store: Store,
  { runId, base }: { runId: string; base?: string },
): Promise<{ commit: string; warnings: string[] }> {
  return explainingDiskErrors(async () => {
    // Refs are read before objects are imported, so that the store has every object that they reach.
    const [head, refs, settings] = await Promise.all([
      resolveCommit(store.top, base ?? 'HEAD'),
      listRefs(store.top),
      readUserSettings(store.top),
    ]);
    if (base !== undefined && !head) {
      throw new FanfoldError('bad_input', {
        message: `The base "${base}" names no commit in ${store.top}.`,
        next: 'Name a branch, a tag or a commit, or leave `base` out to start from the working tree.',
      });
    }
    await ensureStore(store, head);
    const { complete } = await importHistory(store);
    const parent = complete ? head : undefined;
    const [{ tree: liveTree, warnings }, parentTree] = await Promise.all([
      readLiveTree(store),
      parent && treeOf(store, parent),
    ]);
    if (!complete) warnings.push('This is a partial clone, so tasks see the files on disk but no history.');

    const fromRef = base !== undefined && head;
    const tree = fromRef ? await treeAsCheckedOut(store, fromRef, liveTree) : liveTree;
    const commit =
      parent && tree === parentTree
        ? parent
        : await commitTree(
            store,
            tree,
            parent ? [parent] : [],
            fromRef ? CHECKOUT_MESSAGE + base : WORKING_TREE_MESSAGE,
          );
    const replacements = parent && commit !== parent ? await replacementRefs(store, parent, tree, refs) : '';
    const notes = { refs: complete ? refs + replacements : '', ...settings };
    // The first clone needs the layout, and git can list it while these wait for the disk.
    await Promise.all([
      layoutOf(store, commit),
      pin(store, runRefs(runId), commit),
      writeSourceNotes(store, runId, notes),
    ]);
    return { commit, warnings };
  });
}

/** Lets the run `runId` start from the snapshot `commit` of the run `from`, even after that run is deleted. */
export function shareSnapshot(
  store: Store,
  { runId, from, commit }: { runId: string; from: string; commit: string },
): Promise<void> {
  return explainingDiskErrors(async () => {
    await pin(store, runRefs(runId), commit);
    await writeSourceNotes(store, runId, readSourceNotes(store, from));
  });
}

/** The user's commit that a snapshot is or lies on, absent in a new repository, and the files that were not committed. */
export async function originOfSnapshot(
  store: Store,
  snapshot: string,
): Promise<{ commit?: string; uncommitted: string[] }> {
  const [email, subject, head] = (
    await storeGit(store).text(['log', '-1', '--format=%ce%n%s%n%P', snapshot, '--'])
  ).split('\n');
  const isOfWorkingTree = subject === WORKING_TREE_MESSAGE;
  if (email !== IDENTITY.email || !(isOfWorkingTree || subject?.startsWith(CHECKOUT_MESSAGE)))
    return { commit: snapshot, uncommitted: [] };
  const changes = isOfWorkingTree
    ? await diffTrees(store, head || (await editTree(store, undefined, [])), snapshot)
    : [];
  const submodules = new Set(changes.filter(({ from }) => from?.mode === MODE.submodule).map(({ path }) => path));
  return {
    commit: head || undefined,
    uncommitted: changes.map(({ path }) => path).filter((path) => !isWithin(submodules, path)),
  };
}
