import { createHash } from 'node:crypto';
import { FanfoldError } from '../../shared/problem.ts';
import { commitCache } from './commit-cache.ts';
import { explainingDiskErrors } from './disk.ts';
import { asPathspecs } from './paths.ts';
import type { Conflicted, Relock } from './resolve-conflicts.ts';
import { resolveConflicts } from './resolve-conflicts.ts';
import { joinSideBySide } from './side-by-side.ts';
import { pin, runRefs, type Store, storeGit } from './store.ts';
import { commitTree, writeBlob } from './trees.ts';

export interface MergedTree {
  /** Holds markers where there are conflicts. */
  tree: string;
  conflicts: string[];
}

export interface MergedPair extends MergedTree {
  /** The versions of each file that has a conflict. */
  sides: Map<string, Conflicted>;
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
export async function mergePair(store: Store, ours: string, theirs: string): Promise<MergedPair> {
  const args = ['merge-tree', '--write-tree', '-z', '--no-messages', ours, theirs];
  const [tree, ...records] = await storeGit(store).fields(args, { allow: [1] });
  // An unknown commit has the same exit status as a conflict.
  if (!tree) throw new FanfoldError('git', { message: `The commits ${ours} and ${theirs} could not be merged.` });
  const sides = new Map<string, Conflicted>();
  for (const record of records) {
    const [, mode = '', id = '', stage, path = ''] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(record) ?? [];
    sides.set(path, { ...sides.get(path), [stage === '1' ? 'base' : stage === '2' ? 'ours' : 'theirs']: { mode, id } });
  }
  return { tree, sides, conflicts: [...new Set([...sides.keys()].map((path) => path.replace(CLASH_SUFFIX, '')))] };
}

/** Merges two trees over a given third. Git before 2.40 has no option for that, so this builds the history for it. */
export async function mergeOver(store: Store, base: string, ours: string, theirs: string): Promise<MergedPair> {
  const root = await commitTree(store, base, [], 'Base');
  const [left, right] = await Promise.all([
    commitTree(store, ours, [root], 'Ours'),
    commitTree(store, theirs, [root], 'Theirs'),
  ]);
  return mergePair(store, left, right);
}

/** The change `from` → `to` made again on another commit, with markers where the two conflict. It is always the same commit. */
export function replayChange(
  store: Store,
  runId: string,
  { from, to }: { from: string; to: string },
  onto: string,
): Promise<{ commit: string; conflicts: string[] }> {
  return explainingDiskErrors(async () => {
    const { tree, conflicts } = await mergeOver(store, from, onto, to);
    const commit = await commitTree(
      store,
      tree,
      [onto],
      'The earlier change, merged in',
      await datesAfter(store, [onto]),
    );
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

export interface Merged {
  commit: string;
  conflicts: string[];
}

/** From this many commits on, a merge is worth planning and worth keeping. */
const MANY = 8;

/** The newest parent's time, not the clock's, keeps a commit's id the same and the history in order. */
async function datesAfter(store: Store, parents: string[]): Promise<Record<string, string>> {
  const newest = await storeGit(store).text(['rev-list', '--no-walk', '--timestamp', '--stdin'], {
    input: parents.join('\n'),
  });
  const date = `@${Number.parseInt(newest, 10)} +0000`;
  return { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
}

async function foldCommits(store: Store, commits: string[], relock: Relock): Promise<Merged> {
  const tips = await independent(store, commits);
  if (tips[0] === undefined) throw new FanfoldError('internal', { message: 'There is no commit to merge.' });
  if (tips.length === 1) return { commit: tips[0], conflicts: [] };

  const env = await datesAfter(store, tips);
  const join = (tree: string, parents: string[]) => commitTree(store, tree, parents, 'Merge the results of tasks', env);

  const [first = '', ...rest] = tips.length < MANY ? tips : await joinSideBySide(store, tips, join);
  let commit = first;
  const conflicts = new Set<string>();
  for (const next of rest) {
    const merged = await resolveConflicts(store, await mergePair(store, commit, next), relock);
    for (const path of merged.conflicts) conflicts.add(path);
    commit = await join(merged.tree, [commit, next]);
  }
  return { commit, conflicts: [...conflicts].sort() };
}

/** Merges in the order given. The same commits always give the same commit, which holds the markers of any conflicts. */
export function mergeCommits(store: Store, runId: string, commits: string[], relock: Relock): Promise<Merged> {
  return explainingDiskErrors(async () => {
    const note = commits.length >= MANY && `merged-${createHash('sha256').update(commits.join()).digest('hex')}`;
    const known = note && (await readNote<Merged>(store, runId, note));
    if (known) return known;
    const merged = await foldCommits(store, commits, relock);
    await pin(store, runRefs(runId), merged.commit);
    if (note) await writeNote(store, runId, note, merged);
    return merged;
  });
}

/** A note is a blob among the run's refs, so it lasts exactly as long as the objects that it names. */
export async function writeNote(store: Store, runId: string, name: string, value: object): Promise<void> {
  await pin(store, runRefs(runId), await writeBlob(store, Buffer.from(JSON.stringify(value))), name);
}

export async function readNote<T>(store: Store, runId: string, name: string): Promise<T | undefined> {
  const text = await storeGit(store).text(['cat-file', 'blob', `${runRefs(runId)}/${name}`], { allow: [128] });
  return text ? JSON.parse(text) : undefined;
}

/** A commit of `tree` on `parent` that the run keeps. The same two always give the same commit. */
export async function keepTree(store: Store, runId: string, tree: string, parent: string): Promise<string> {
  if ((await treeOf(store, tree)) === (await treeOf(store, parent))) return parent;
  const commit = await commitTree(store, tree, [parent], 'The selected work', await datesAfter(store, [parent]));
  await pin(store, runRefs(runId), commit);
  return commit;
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
