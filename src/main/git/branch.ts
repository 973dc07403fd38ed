import type { Refusal } from '../../shared/changes.ts';
import { FanfoldError, messageOf } from '../../shared/problem.ts';
import { explainingDiskErrors } from './disk.ts';
import { importHistory } from './history.ts';
import { mergeOver, treeOf } from './merge.ts';
import { addNormalised, uncommittedAmong } from './normalise.ts';
import { isWithin } from './paths.ts';
import { resolveCommit } from './repository.ts';
import { Git } from './run-git.ts';
import { originOfSnapshot } from './snapshot.ts';
import { type Store, storeGit, storePath } from './store.ts';
import { changedPaths, editTree, listTree, MODE } from './trees.ts';

/** A commit to be made. `taskId` is the last task whose work it adds. */
export interface Stage {
  tree: string;
  message: string;
  taskId?: string;
}

interface BranchRequest {
  /** The run's snapshot. */
  base: string;
  name: string;
  /** From `branchStart`. */
  start?: string;
  /** The branch exists, and `start` is its tip. */
  isOnto?: boolean;
  /** What `start` has of the run already, as a tree on `base`. */
  held: string;
  /** The run's work after each commit, as trees on `base`. */
  stages: Stage[];
  /** Files to commit first, as they were in the snapshot. */
  uncommitted: string[];
}

/** Commits that exist only as trees in the store so far. Plain JSON. */
export interface BranchPlan extends Pick<BranchRequest, 'name' | 'start' | 'isOnto'> {
  /** Oldest first. Empty if `start` already has it all, or if there is a refusal. */
  commits: Stage[];
  /** A second parent for the first of them. */
  merges?: string;
  files: string[];
  /** If there is any, the branch cannot be made. */
  refusals: Refusal[];
  /** The refused files whose change builds on uncommitted work. */
  lacking: string[];
}

export async function checkBranchName(top: string, name: string): Promise<void> {
  const odd = /^-|^HEAD$|^@$|\0/.test(name);
  if (odd || (await Git.user(top).run(['check-ref-format', `refs/heads/${name}`], { allow: [1] })).status !== 0) {
    throw new FanfoldError('bad_input', {
      message: `"${name}" cannot be the name of a branch.`,
      next: 'Choose a name such as fanfold/my-change.',
    });
  }
}

async function checkName(top: string, name: string): Promise<void> {
  await checkBranchName(top, name);
  const git = Git.user(top);
  const ref = `refs/heads/${name}`;
  const branches = (await git.text(['for-each-ref', '--format=%(refname)', 'refs/heads'])).split('\n');
  const current = await git.text(['symbolic-ref', '-q', 'HEAD'], { allow: [1] });
  const taken = [...branches, current].find(
    (other) => other && (`${other}/`.startsWith(`${ref}/`) || ref.startsWith(`${other}/`)),
  );
  if (taken) {
    throw new FanfoldError('refused', {
      message: `There already is a branch ${taken.slice('refs/heads/'.length)}.`,
      next: 'Choose another name.',
    });
  }
}

/** The tip of a branch that commits can be added to. Those of a checked-out one would show there as reverted files. */
async function tipOf(top: string, name: string): Promise<string> {
  const ref = `refs/heads/${name}`;
  const git = Git.user(top);
  const refs = await git.text(['for-each-ref', '--format=%(objectname) %(refname) %(worktreepath)', 'refs/heads']);
  const [tip, , ...worktree] =
    refs
      .split('\n')
      .map((line) => line.split(' '))
      .find((fields) => fields[1] === ref) ?? [];
  if (!tip)
    throw new FanfoldError('not_found', {
      message: `There is no branch ${name}.`,
      next: 'Check the name, or make a new branch.',
    });
  if (worktree.join('') === '') return tip;
  throw new FanfoldError('refused', {
    message: `The branch ${name} is checked out in ${worktree.join(' ')}.`,
    next: 'Apply to that working tree and commit there, or switch it to another branch first.',
  });
}

/**
 * The commit that the new ones go on, which the store then has: the branch's tip, or else the commit under the snapshot
 * `fromBase`, or else HEAD. Absent in a repository with no commits.
 */
export async function branchStart(
  store: Store,
  name: string,
  { isOnto, fromBase }: { isOnto?: boolean; fromBase?: string },
): Promise<string | undefined> {
  if (!isOnto) await checkName(store.top, name);
  const tip = isOnto ? await tipOf(store.top, name) : undefined;
  const start = await newBranchStart(store, fromBase);
  return tip ?? start;
}

export async function newBranchStart(store: Store, fromBase?: string): Promise<string | undefined> {
  const head = await resolveCommit(store.top, 'HEAD');
  if (!(await importHistory(store)).complete) {
    throw new FanfoldError('refused', {
      message: 'A branch cannot be made in a partial clone, because some of its history is not on this machine.',
      next: 'Apply to the working tree instead, and commit from there.',
    });
  }
  return fromBase ? (await originOfSnapshot(store, fromBase)).commit : head;
}

async function submodulesOf(store: Store, commits: (string | undefined)[]): Promise<Set<string>> {
  const trees = await Promise.all([...new Set(commits)].flatMap((commit) => (commit ? listTree(store, commit) : [])));
  return new Set(trees.flatMap((tree) => [...tree].filter(([, { mode }]) => mode === MODE.submodule).map(([p]) => p)));
}

/** The user's own name on the commits, if git has one for them. */
async function identityOf(top: string): Promise<Record<string, string>> {
  const ident = await Git.user(top).text(['var', 'GIT_AUTHOR_IDENT'], { allow: [128] });
  const [, name, email = ''] = /^(.+) <(.*)> /.exec(ident) ?? [];
  if (!name) return {};
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

/** Works out the tree of each commit, in the form that the user's `git add` gives. Needs the project's lock. */
export function planBranch(store: Store, request: BranchRequest): Promise<BranchPlan> {
  return explainingDiskErrors(async () => {
    const { base, name, start, isOnto, held, stages, uncommitted } = request;
    const nothing = { name, start, isOnto, commits: [], refusals: [], lacking: [] };
    const refuse = (files: string[], reason: string): BranchPlan => ({
      ...nothing,
      files,
      refusals: files.map((path) => ({ path, reason })),
    });

    const empty = await editTree(store, undefined, []);
    const then = (await originOfSnapshot(store, base)).commit ?? empty;
    const submodules = await submodulesOf(store, [start, then]);
    const inSubmodule = (path: string): boolean => isWithin(submodules, path);
    const inside = (await changedPaths(store, held, stages.at(-1)?.tree ?? held)).filter(inSubmodule);
    if (inside.length > 0) return refuse(inside, 'is in a submodule, which a branch of this repository cannot change');

    const commits: BranchPlan['commits'] = [];
    let first = await treeOf(store, start ?? empty);
    if (uncommitted.length > 0) {
      const { tree, conflicts } = await mergeOver(
        store,
        then,
        first,
        await addNormalised(store, then, base, uncommitted),
      );
      if (conflicts.length > 0) return refuse(conflicts, 'had uncommitted changes that conflict with a later commit');
      if (tree !== first) commits.push({ tree, message: 'Commit the work that the run started from' });
      first = tree;
    }

    // Each stage converts only the files that it changes, so the cost follows the number of tasks and not its square.
    const steps: string[][] = [];
    for (const [at, { tree }] of stages.entries()) {
      steps.push((await changedPaths(store, stages[at - 1]?.tree ?? held, tree)).filter((path) => !inSubmodule(path)));
    }
    const old = await addNormalised(store, first, held, [...new Set(steps.flat())]);
    let [fresh, conflicts, messages]: [string, string[], string[]] = [old, [], []];
    for (const [at, stage] of stages.entries()) {
      const paths = steps[at] ?? [];
      if (paths.length === 0) continue;
      fresh = await addNormalised(store, fresh, stage.tree, paths);
      const merged = old === first ? { tree: fresh, conflicts: [] } : await mergeOver(store, old, first, fresh);
      [conflicts, messages] = [merged.conflicts, [...messages, stage.message]];
      // A later task may undo what conflicts.
      if (conflicts.length > 0) continue;
      if (merged.tree !== (commits.at(-1)?.tree ?? first))
        commits.push({ tree: merged.tree, message: messages.join('\n\n'), taskId: stage.taskId });
      messages = [];
    }
    if (conflicts.length === 0) {
      return { ...nothing, commits, files: await changedPaths(store, start ?? empty, commits.at(-1)?.tree ?? first) };
    }
    const lacking = await uncommittedAmong(
      store,
      base,
      (path) => conflicts.includes(path) && !uncommitted.includes(path),
    );
    const clash = `was changed both ${isOnto ? `on ${name}` : 'in HEAD'} and by the run`;
    const refusals = conflicts.map((path) => ({
      path,
      reason: lacking.includes(path) ? 'builds on work that is not committed' : clash,
    }));
    return { ...nothing, files: conflicts, refusals, lacking };
  });
}

/** Makes the plan's commits in the store, in the user's name. With `maySign`, they are signed if the user's are. */
export async function commitBranch(
  store: Store,
  { start, merges, commits }: Pick<BranchPlan, 'start' | 'merges' | 'commits'>,
  maySign: boolean,
): Promise<string[]> {
  const user = Git.user(store.top);
  const isSigned = maySign && (await user.text(['config', '--bool', 'commit.gpgSign'], { allow: [1] })) === 'true';
  // Only the user's git knows their key.
  const git = isSigned ? user.with({ env: { GIT_OBJECT_DIRECTORY: storePath(store, 'objects') } }) : storeGit(store);
  const env = await identityOf(store.top);
  const ids: string[] = [];
  for (const { tree, message } of commits) {
    const parents = ids.length > 0 ? ids.slice(-1) : [start ?? [], merges ?? []].flat();
    const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent]), ...(isSigned ? ['-S'] : [])];
    const id = await git.text(args, { input: `${message}\n`, env }).catch((cause: unknown) => {
      if (!isSigned) throw cause;
      const next = 'Your commits are signed. Make `git commit` work, for example by unlocking your key, and try again.';
      throw new FanfoldError('git', { message: `No commit was made: ${messageOf(cause)}`, next, cause });
    });
    ids.push(id);
  }
  return ids;
}

/** Adds the objects of the commits from `start` up to `tip` to the user's repository. No ref names them. */
export async function copyCommits(store: Store, tip: string, start: string | undefined): Promise<void> {
  // The user may have pruned the commit of an old base.
  const input = `${tip}\n${start && (await resolveCommit(store.top, start)) ? `^${start}\n` : ''}`;
  await Git.user(store.top).run(['unpack-objects', '-q'], {
    input: storeGit(store).stream(['pack-objects', '-q', '--revs', '--stdout'], { input }),
    config: { 'core.fsync': 'objects', 'core.fsyncMethod': 'batch' },
  });
}

/** Adds the commits up to `tip`, and the branch, to the user's repository. HEAD, the index and the files stay as they are. */
export async function writeBranch(store: Store, { name, start, isOnto }: BranchPlan, tip: string): Promise<void> {
  await (isOnto ? tipOf : checkName)(store.top, name);
  await copyCommits(store, tip, start);
  // The old value makes git refuse a branch that appeared or moved meanwhile.
  await Git.user(store.top).run([
    'update-ref',
    '-m',
    'fanfold: apply',
    `refs/heads/${name}`,
    tip,
    (isOnto && start) || '',
  ]);
}

/** The remote that a new branch most likely goes to. */
export async function pushRemote(top: string): Promise<string> {
  const git = Git.user(top);
  const preferred = await git.text(['config', 'remote.pushDefault'], { allow: [1] });
  const remotes = (await git.text(['remote'])).split('\n');
  return preferred || (remotes.includes('origin') ? undefined : remotes[0]) || 'origin';
}
