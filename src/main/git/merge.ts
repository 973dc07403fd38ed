import { createHash } from 'node:crypto';
import { FanfoldError } from '../../shared/problem.ts';
import { commitCache } from './commit-cache.ts';
import { explainingDiskErrors } from './disk.ts';
import { asPathspecs } from './paths.ts';
import { joinSideBySide } from './side-by-side.ts';
import { pin, runRefs, type Store, storeGit } from './store.ts';
import { commitTree, writeBlob } from './trees.ts';

export interface MergedTree {
  /** Holds markers where there are conflicts. */
  tree: string;
  conflicts: string[];
}

/** Git moves a file that clashes with a folder to its path plus this. */
const CLASH_SUFFIX = /~[0-9a-f]{40,64}(_\d+)?$/;

/** Every task asks for the tree of its start, and many share one. */
const cached = commitCache<string>(1000);

/** `commit` is an id, never a ref. */
export function treeOf(store: Store, commit: string): Promise<string> {
  return cached(commit, () => storeGit(store).text(['rev-parse', '--verify', `${commit}^{tree}`]));
}

/** Merges two commits over their common ancestors. */
export async function mergePair(store: Store, ours: string, theirs: string): Promise<MergedTree> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const [tree, ...paths] = await storeGit(store).fields(args, { allow: [1] });
  // An unknown commit has the same exit status as a conflict.
  if (!tree) throw new FanfoldError('git', { message: `The commits ${ours} and ${theirs} could not be merged.` });
  return { tree, conflicts: [...new Set(paths.map((path) => path.replace(CLASH_SUFFIX, '')))] };
}

/** Merges two trees over a given third. Git before 2.40 has no option for that, so this builds the history for it. */
export async function mergeOver(store: Store, base: string, ours: string, theirs: string): Promise<MergedTree> {
  const root = await commitTree(store, base, [], 'Base');
  const [left, right] = await Promise.all([
    commitTree(store, ours, [root], 'Ours'),
    commitTree(store, theirs, [root], 'Theirs'),
  ]);
  return mergePair(store, left, right);
}

/** The change `from` → `to` made again on another commit, with markers where the two conflict. */
export function replayChange(
  store: Store,
  runId: string,
  { from, to }: { from: string; to: string },
  onto: string,
): Promise<{ commit: string; conflicts: string[] }> {
  return explainingDiskErrors(async () => {
    const { tree, conflicts } = await mergeOver(store, from, onto, to);
    const commit = await commitTree(store, tree, [onto], 'The earlier change, merged in');
    for (const each of [to, commit]) await pin(store, runRefs(runId), each);
    return { commit, conflicts };
  });
}

/** Leaves out each commit that is an ancestor of another, since the later one may have resolved its conflicts. */
async function independent(store: Store, commits: string[]): Promise<string[]> {
  const distinct = [...new Set(commits)];
  if (distinct.length < 2) return distinct;
  const tips = new Set((await storeGit(store).text(['merge-base', '--independent', ...distinct])).split('\n'));
  return distinct.filter((commit) => tips.has(commit));
}

interface Merged {
  commit: string;
  conflicts: string[];
}

/** From this many commits on, a merge is worth planning and worth keeping. */
const MANY = 8;

async function foldCommits(store: Store, commits: string[]): Promise<Merged> {
  const tips = await independent(store, commits);
  if (tips[0] === undefined) throw new FanfoldError('internal', { message: 'There is no commit to merge.' });
  if (tips.length === 1) return { commit: tips[0], conflicts: [] };

  // The newest parent's time, not the clock's, keeps the id the same and the history in order.
  const input = tips.join('\n');
  const newest = await storeGit(store).text(['rev-list', '--no-walk', '--timestamp', '--stdin'], { input });
  const date = `@${Number.parseInt(newest, 10)} +0000`;
  const env = { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const join = (tree: string, parents: string[]) => commitTree(store, tree, parents, 'Merge the results of tasks', env);

  const [first = '', ...rest] = tips.length < MANY ? tips : await joinSideBySide(store, tips, join);
  let commit = first;
  const conflicts = new Set<string>();
  for (const next of rest) {
    const merged = await mergePair(store, commit, next);
    for (const path of merged.conflicts) conflicts.add(path);
    commit = await join(merged.tree, [commit, next]);
  }
  return { commit, conflicts: [...conflicts].sort() };
}

/** Merges in the order given. The same commits always give the same commit, which holds the markers of any conflicts. */
export function mergeCommits(store: Store, runId: string, commits: string[]): Promise<Merged> {
  return explainingDiskErrors(async () => {
    const refs = runRefs(runId);
    // The answer is kept as a blob among the run's refs, so it lasts exactly as long as the commit that it names.
    const note = commits.length >= MANY && `merge-${createHash('sha256').update(commits.join()).digest('hex')}`;
    const known = note && (await storeGit(store).text(['cat-file', 'blob', `${refs}/${note}`], { allow: [128] }));
    if (known) return JSON.parse(known) as Merged;

    const merged = await foldCommits(store, commits);
    await pin(store, refs, merged.commit);
    if (note) await pin(store, refs, await writeBlob(store, Buffer.from(JSON.stringify(merged))), note);
    return merged;
  });
}

/** Those of `files` in which a conflict of `mergeCommits` is still unresolved. */
export async function filesWithMarkers(store: Store, commit: string, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const git = storeGit(store);
  // Our markers carry a commit id, which tells them from those in a manual or a test fixture.
  const grep = ['grep', '-z', '-l', '-E', '^(<{7,}|>{7,}) [0-9a-f]{40}', commit, '--', ...(asPathspecs(files) ?? [])];
  const [marked, all] = await Promise.all([
    git.fields(grep, { allow: [1] }),
    git.fields(['ls-tree', '-r', '-z', '--name-only', commit]),
  ]);
  const unresolved = new Set([
    ...marked.map((match) => match.slice(commit.length + 1)),
    ...all.filter((path) => CLASH_SUFFIX.test(path)).map((path) => path.replace(CLASH_SUFFIX, '')),
  ]);
  return files.filter((file) => unresolved.has(file));
}
