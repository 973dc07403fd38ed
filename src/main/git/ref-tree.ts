import { FanfoldError } from '../../shared/problem.ts';
import { isWithin } from './paths.ts';
import { readOnlyGit } from './repository.ts';
import { type Store, storeScratch } from './store.ts';
import { type Blob, diffTrees, editTree, MODE, readBlob, readIndex, writeBlob } from './trees.ts';

/** For each file that the user's git reports as unedited, the blob that it was checked out from. */
async function uneditedFiles(store: Store): Promise<Map<string, Blob>> {
  await using scratch = storeScratch(store);
  const git = await readOnlyGit(store.top, scratch.dir);
  const files = await readIndex(git);
  for (const path of await git.fields(['ls-files', '-z', '--modified'])) files.delete(path);
  return files;
}

/** `committed` with CRLF, if that is how the file on disk ends its lines. Otherwise it would conflict as a whole. */
async function withEndingsOf(store: Store, committed: Blob, live: Blob): Promise<Blob> {
  if (committed.mode === MODE.link) return committed;
  const liveText = (await readBlob(store, live.id)).toString('latin1');
  if (!liveText.includes('\r\n') || /(?<!\r)\n/.test(liveText)) return committed;
  const text = (await readBlob(store, committed.id)).toString('latin1');
  if (/[\r\0]/.test(text)) return committed;
  return { ...committed, id: await writeBlob(store, Buffer.from(text.replaceAll('\n', '\r\n'), 'latin1')) };
}

/**
 * The tree of `commit` in the form that its files take on disk, so that results apply to the working tree.
 * The bytes come from the unedited files there, because a smudge filter may download and write to `.git`.
 */
export async function treeAsCheckedOut(store: Store, commit: string, liveTree: string): Promise<string> {
  const differences = await diffTrees(store, liveTree, commit);
  const unedited = await uneditedFiles(store);
  const submodules = new Set(differences.filter(({ to }) => to?.mode === MODE.submodule).map(({ path }) => path));
  const edits: [string, Blob | undefined][] = [];
  for (const { path, from: live, to: committed } of differences) {
    if (isWithin(submodules, path)) continue;
    const checkedOut = unedited.get(path);
    if (!live || !committed) edits.push([path, committed]);
    else if (checkedOut?.id === committed.id) edits.push([path, { mode: committed.mode, id: live.id }]);
    else edits.push([path, await withEndingsOf(store, committed, live)]);
  }
  return editTree(store, liveTree, edits).catch((cause: unknown) => {
    if (!(cause instanceof FanfoldError && cause.message.includes('invalid object'))) throw cause;
    throw new FanfoldError('git', {
      message: 'This partial clone has not downloaded all the files of that base.',
      next: 'Check that commit out once, or leave `base` out to start from the working tree.',
      cause,
    });
  });
}
