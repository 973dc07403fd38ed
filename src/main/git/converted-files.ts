// A clone has files as they are on disk, while history has them as git stores them: an LFS pointer, or LF for CRLF.
// So `git diff main` there would show every such file. These refs make git see the main branches in the disk's form.
import { copyFileSync, existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { readOnlyGit } from './repository.ts';
import { type Store, storeGit, storeScratch } from './store.ts';
import { type Blob, type Difference, diffTrees, editTree, listTree, readIndex } from './trees.ts';

const MAIN_BRANCH = /^(\w+) refs\/(?:heads|remotes\/[^/\n]+)\/(?:main|master|trunk|develop|HEAD)$/gm;
const MOST_COMMITS = 6;

/** The differences from HEAD that come from a filter or from line endings, and not from an edit. */
async function onlyConverted(store: Store, differences: Difference[]): Promise<Difference[]> {
  await using scratch = storeScratch(store);
  const user = await readOnlyGit(store.top, scratch.dir);
  const [own, index] = [
    await user.text(['rev-parse', '--path-format=absolute', '--git-path', 'index']),
    join(scratch.dir, 'index'),
  ];
  if (!existsSync(own)) return [];
  // With an index that is newer than every file, git goes by sizes and times alone, and runs no filter.
  copyFileSync(own, index);
  utimesSync(index, Date.now() / 1000 + 60, Date.now() / 1000 + 60);
  const git = user.withIndex(index);
  const [staged, edited] = await Promise.all([
    readIndex(git),
    git.fields(['diff-files', '-z', '--name-only', '--ignore-submodules']),
  ]);
  for (const path of edited) staged.delete(path);
  return differences.filter(({ path, from }) => staged.get(path)?.id === from?.id);
}

/** Lines for `packed-refs`. `tree` is the snapshot's, `head` the commit under it, and `refs` the user's. */
export async function replacementRefs(store: Store, head: string, tree: string, refs: string): Promise<string> {
  const changed = (await diffTrees(store, head, tree)).filter(({ from, to }) => from && to && from.id !== to.id);
  const converted = changed.length > 0 ? await onlyConverted(store, changed) : [];
  if (converted.length === 0) return '';
  const git = storeGit(store);
  const tips = new Set([head, ...[...refs.matchAll(MAIN_BRANCH)].map(([, id = '']) => id)]);
  let lines = '';
  for (const tip of [...tips].slice(0, MOST_COMMITS)) {
    const files = await listTree(store, tip);
    const edits = converted.flatMap(({ path, from, to }): [string, Blob | undefined][] =>
      files.get(path)?.id === from?.id ? [[path, to]] : [],
    );
    const [original, onDisk] = [await git.bytes(['cat-file', 'commit', tip]), await editTree(store, tip, edits)];
    const input = Buffer.concat([Buffer.from(`tree ${onDisk}`), original.subarray(original.indexOf('\n'))]);
    const replacement = await git.text(['hash-object', '-t', 'commit', '--literally', '-w', '--stdin'], { input });
    if (replacement !== tip) lines += `${replacement} refs/replace/${tip}\n`;
  }
  return lines;
}
