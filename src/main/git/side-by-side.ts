// Most results of a wide run branch off one commit and touch different files. Merging those is only a matter of
// laying their changes side by side, which takes a few git calls for all of them instead of two for each.
import { parentsOf } from './paths.ts';
import { type Store, storeGit } from './store.ts';
import { type Difference, editTree, parseRaw } from './trees.ts';

/** For fewer, merging them one by one is as quick. */
const SMALLEST_BUNDLE = 4;

/** Commits that change no path in common since `fork`, the merge base of any two of them. */
interface Bundle {
  fork: string;
  commits: string[];
  changes: Difference[];
  files: Set<string>;
  folders: Set<string>;
}

/** For each tip, the first commit behind it that is a merge or that another tip has too. */
async function forksOf(store: Store, tips: string[]): Promise<Map<string, string>> {
  const git = storeGit(store);
  const common = await git.text(['merge-base', '--octopus', ...tips], { allow: [1] });
  const input = [...tips, ...(common ? [`^${common}`] : [])].join('\n');
  const lines = (await git.text(['rev-list', '--parents', '--stdin'], { input })).split('\n');
  const parents = new Map(lines.map((line) => line.split(' ')).map(([commit = '', ...above]) => [commit, above]));
  const children = Map.groupBy([...parents.values()].flat(), (parent) => parent);

  const forks = new Map<string, string>();
  for (const tip of tips) {
    let commit = tip;
    for (let above = parents.get(commit); above?.length === 1; above = parents.get(commit)) {
      commit = above[0] ?? '';
      if (children.get(commit)?.length !== 1) break;
    }
    forks.set(tip, commit);
  }
  return forks;
}

async function changesSince(store: Store, forks: Map<string, string>): Promise<Map<string, Difference[]>> {
  // Given a second commit on a line, git takes it for the parent of the first.
  const input = [...forks].map(([tip, fork]) => `${tip} ${fork}\n`).join('');
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--always', '--stdin'];
  const fields = await storeGit(store).fields(args, { input });
  const changes = new Map<string, Difference[]>();
  for (let at = 0; at < fields.length; ) {
    const { changes: own, end } = parseRaw(fields, at + 1);
    changes.set(fields[at] ?? '', own);
    at = end;
  }
  return changes;
}

function touches({ files, folders }: Bundle, path: string): boolean {
  return files.has(path) || folders.has(path) || parentsOf(path).some((parent) => files.has(parent));
}

/**
 * Fewer commits with the same merge as `tips`, none of which may be an ancestor of another. `join` commits the tree of several
 * that cannot conflict, and that commit takes the place of the first of them.
 */
export async function joinSideBySide(
  store: Store,
  tips: string[],
  join: (tree: string, parents: string[]) => Promise<string>,
): Promise<string[]> {
  const forks = await forksOf(store, tips);
  const changesOf = await changesSince(store, forks);
  const bundles: Bundle[] = [];
  for (const [tip, fork] of forks) {
    const changes = changesOf.get(tip) ?? [];
    let bundle = bundles.find((each) => each.fork === fork && !changes.some(({ path }) => touches(each, path)));
    if (!bundle) {
      bundle = { fork, commits: [], changes: [], files: new Set(), folders: new Set() };
      bundles.push(bundle);
    }
    bundle.commits.push(tip);
    for (const change of changes) {
      bundle.changes.push(change);
      bundle.files.add(change.path);
      for (const parent of parentsOf(change.path)) bundle.folders.add(parent);
    }
  }

  const joined: string[] = [];
  for (const { fork, commits, changes } of bundles) {
    const edits = new Map(changes.map(({ path, to }) => [path, to]));
    if (commits.length < SMALLEST_BUNDLE) joined.push(...commits);
    else joined.push(await join(await editTree(store, fork, edits), commits));
  }
  return joined;
}
