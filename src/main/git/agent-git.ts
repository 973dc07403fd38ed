// What an agent did with git in its clone, beyond committing on the branch that it was given.
// The anchor is the commit at which that branch began.
import { dirname, join, relative } from 'node:path';
import type { Kept } from '../../shared/run/model/events.ts';
import { BRANCH, HEAD } from './clone-git-dir.ts';
import { commitFiles } from './commit-files.ts';
import { namesIn, readIfAny, statIfAny } from './disk.ts';
import { walk } from './inventory.ts';
import { Git } from './run-git.ts';
import { readSourceNotes } from './source-notes.ts';
import { type Store, storePath } from './store.ts';
import { editTree, listTree, presentObjects, writeOut } from './trees.ts';

/** The entries of `.git` that hold commits, refs, the index and an unfinished merge or rebase. */
const STATE = /^(objects|refs|logs|packed-refs|index|\w*HEAD|MERGE_\w+|rebase-\w+|sequencer)$/;
/** Those that can be restored even if the clone's files are not the ones that the agent left. */
const INDEPENDENT_OF_FILES = new RegExp(`^(objects/|packed-refs$|(logs/)?refs/(?!heads/${BRANCH}$))`);
const MOST_OWN_COMMITS = '1000';

export interface AgentGit {
  /** Present if its HEAD does not come from the anchor: the commit or tree that its own work starts from instead. */
  movedTo?: string;
  /** For work that is in no file of the clone. */
  warnings: string[];
}

/** The newest commit of its history that it did not make itself, as the clone shows that commit. */
async function startOfOwnWork(store: Store, git: Git, head: string, inherited: string): Promise<string> {
  const history = head ? await git.text(['rev-list', '--first-parent', '-n', MOST_OWN_COMMITS, head]) : '';
  const [commit] = await presentObjects(store, history.split('\n'));
  if (!commit) return editTree(store, undefined, []);
  return new RegExp(`^(\\w+) refs/replace/${commit}$`, 'm').exec(inherited)?.[1] ?? commit;
}

function warnOfWorktrees(dir: string): string[] {
  const worktrees = join(dir, '.git', 'worktrees');
  return namesIn(worktrees)
    .map((name) => readIfAny(join(worktrees, name, 'gitdir'))?.trim() ?? '')
    .filter((link) => statIfAny(link))
    .map(
      (link) => `The agent left a linked worktree at ${relative(dir, dirname(link))}. Its files are not in the patch.`,
    );
}

/** Nothing if there is nothing to tell or to keep, or if the clone's `.git` is no longer the one that it was given. */
export async function readAgentGit(
  store: Store,
  dir: string,
  runId: string,
  anchor: string,
): Promise<AgentGit | undefined> {
  const gitDir = join(dir, '.git');
  const read = (name: string): string | undefined => readIfAny(join(gitDir, name));
  if (!statIfAny(gitDir)?.isDirectory() || !read('objects/info/alternates')) return undefined;
  const hasOwnRefs =
    read('HEAD') !== HEAD ||
    namesIn(join(gitDir, 'refs', 'heads')).join() !== BRANCH ||
    ['refs/stash', 'worktrees'].some((name) => statIfAny(join(gitDir, name)));
  if (!hasOwnRefs && read(`refs/heads/${BRANCH}`) === `${anchor}\n`) return undefined;

  const git = Git.sealed(gitDir).with({ allow: [1, 128, 129] });
  const { status: ancestry } = await git.run(['merge-base', '--is-ancestor', anchor, 'HEAD']);
  // Amending also makes HEAD no descendant of the anchor, but it checks out no other files, so it is not a move.
  const onlyCommitted = read('logs/HEAD')
    ?.split('\n')
    .every((line) => !line || line.includes('\tcommit'));
  const hasMoved = ancestry !== 0 && !(onlyCommitted && read('HEAD') === HEAD);
  if (!hasOwnRefs && !hasMoved) return undefined;
  if ((await git.run(['cat-file', '-e', anchor])).status !== 0) return undefined;

  const { refs } = readSourceNotes(store, runId);
  const inherited = new Set([...refs.split('\n'), `${anchor} refs/heads/${BRANCH}`]);
  const head = await git.text(['rev-parse', '-q', '--verify', 'HEAD^{commit}']);
  const format = '--format=%(objectname) %(refname)';
  const unmerged = await git.text(['for-each-ref', format, '--no-merged=HEAD', 'refs/heads', 'refs/stash']);
  const warnings = unmerged
    .split('\n')
    .filter((line) => line && !inherited.has(line))
    .map((line) => line.slice(line.indexOf(' ') + 1))
    .map((ref) => (ref === 'refs/stash' ? 'a stash' : `the branch ${ref.slice('refs/heads/'.length)}`))
    .map((place) => `The agent left work in ${place}. Only the files in its workspace are in the patch.`);
  return {
    movedTo: hasMoved ? await startOfOwnWork(store, git, head, refs) : undefined,
    warnings: [...warnings, ...warnOfWorktrees(dir)],
  };
}

/** Commits the files of the clone's `.git`. It has few objects, since it reads the rest from the store. */
export async function keepAgentGit(store: Store, dir: string, runId: string): Promise<string> {
  const gitDir = join(dir, '.git');
  const paths = new Map<string, undefined>();
  const roots = namesIn(gitDir).filter((name) => STATE.test(name));
  await walk(gitDir, roots, (path, stats) => {
    if (stats.isFile() && !path.endsWith('.lock')) paths.set(path, undefined);
    return path !== 'objects/info';
  });
  return commitFiles(store, { runId, message: 'Git folder of a task', dir: gitDir, paths });
}

/** `isWhole`: the clone has the very files that the agent left, so that HEAD and the index can be put back too. */
export async function restoreAgentGit(
  store: Store,
  dir: string,
  git: NonNullable<Kept['git']>,
  isWhole: boolean,
): Promise<void> {
  const files = [...(await listTree(store, git.dir))].filter(([path]) => isWhole || INDEPENDENT_OF_FILES.test(path));
  await writeOut(store, join(dir, '.git'), files);
}

/** The paths in the agent's index, or none if it is unreadable. */
export function agentsTrackedPaths(store: Store, dir: string): Promise<string[]> {
  const index = join(dir, '.git', 'index');
  if (!statIfAny(index)?.isFile()) return Promise.resolve([]);
  return Git.sealed(storePath(store))
    .withIndex(index)
    .fields(['ls-files', '-z'])
    .catch(() => []);
}
