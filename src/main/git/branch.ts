import type { Refusal } from '../../shared/changes.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { explainingDiskErrors } from './disk.ts';
import { importHistory } from './history.ts';
import { mergeCommits, mergeOver, treeOf } from './merge.ts';
import { addNormalised } from './normalise.ts';
import { isWithin } from './paths.ts';
import { resolveCommit } from './repository.ts';
import { Git } from './run-git.ts';
import { uncommittedOver } from './snapshot.ts';
import { type Store, storeGit } from './store.ts';
import { changedPaths, commitTree, editTree, listTree, MODE } from './trees.ts';

interface BranchRequest {
  runId: string;
  /** The run's snapshot. */
  base: string;
  name: string;
  /** Each task's result and commit message, dependencies first. */
  tasks: { result: string; message: string }[];
  /** First commit the work that was uncommitted when the run began. */
  withUncommitted?: boolean;
}

/** A branch that exists only in the store so far. Plain JSON. */
export interface BranchPlan {
  name: string;
  /** The user's HEAD, absent in a repository with no commits. */
  head?: string;
  /** Oldest first. Empty if HEAD already has it all, or if there is a refusal. */
  commits: { commit: string; message: string }[];
  files: string[];
  /** If there is any, the branch cannot be made. */
  refusals: Refusal[];
  /** Whether some refusal is of a change that builds on uncommitted work. */
  needsUncommitted: boolean;
}

interface Stage {
  /** The merge of all tasks so far. */
  commit: string;
  message: string;
  conflicts: string[];
}

async function checkName(top: string, name: string): Promise<void> {
  const git = Git.user(top);
  const ref = `refs/heads/${name}`;
  const odd = /^-|^HEAD$|^@$|\0/.test(name);
  if (odd || (await git.run(['check-ref-format', ref], { allow: [1] })).status !== 0) {
    throw new FanfoldError('bad_input', {
      message: `"${name}" cannot be the name of a branch.`,
      next: 'Choose a name such as fanfold/my-change.',
    });
  }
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

/** The code after each task. A task that conflicts with an earlier one shares a commit with the one that resolves it. */
async function stagesOf(store: Store, { runId, base, tasks }: BranchRequest): Promise<Stage[]> {
  const stages: Stage[] = [];
  let pending: BranchRequest['tasks'] = [];
  for (const [at, task] of tasks.entries()) {
    pending.push(task);
    const last = stages.at(-1)?.commit ?? base;
    const { commit, conflicts } = await mergeCommits(store, runId, [last, ...pending.map(({ result }) => result)]);
    if (conflicts.length > 0 && at < tasks.length - 1) continue;
    stages.push({ commit, conflicts, message: pending.map(({ message }) => message).join('\n\n') });
    pending = [];
  }
  return stages;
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

/** Builds one commit a task on top of the user's HEAD, in the store. Needs the project's lock. */
export function planBranch(store: Store, request: BranchRequest): Promise<BranchPlan> {
  return explainingDiskErrors(async () => {
    const { base, name, withUncommitted } = request;
    await checkName(store.top, name);
    const head = await resolveCommit(store.top, 'HEAD');
    if (!(await importHistory(store)).complete) {
      throw new FanfoldError('refused', {
        message: 'A branch cannot be made in a partial clone, because some of its history is not on this machine.',
        next: 'Apply to the working tree instead, and commit from there.',
      });
    }
    const refuse = (paths: string[], reason: string): BranchPlan => {
      const refusals = paths.map((path) => ({ path, reason }));
      return { name, head, commits: [], files: paths, refusals, needsUncommitted: false };
    };
    const stages = await stagesOf(store, request);
    const last = stages.at(-1);
    if (last?.conflicts.length) return refuse(last.conflicts, 'was changed by two tasks in ways that conflict');

    const empty = await editTree(store, undefined, []);
    const uncommitted = await uncommittedOver(store, base);
    const submodules = await submodulesOf(store, [head, uncommitted?.head]);
    const inSubmodule = (path: string) => isWithin(submodules, path);
    const inside = (await changedPaths(store, base, last?.commit ?? base)).filter(inSubmodule);
    if (inside.length > 0) return refuse(inside, 'is in a submodule, which a branch of this repository cannot change');

    const identity = await identityOf(store.top);
    const commits: BranchPlan['commits'] = [];
    const tip = () => commits.at(-1)?.commit ?? head;
    const tipTree = () => treeOf(store, tip() ?? empty);
    const add = async (tree: string, message: string) => {
      if (tree === (await tipTree())) return;
      const parents = [tip() ?? []].flat();
      commits.push({ commit: await commitTree(store, tree, parents, message, identity), message });
    };

    // What was on disk and not in a commit, as the user's git would record it.
    const then = uncommitted?.head ?? empty;
    const dirty = uncommitted ? (await changedPaths(store, then, base)).filter((path) => !inSubmodule(path)) : [];
    const withDirty = (paths: string[]) => addNormalised(store, then, base, paths);
    if (withUncommitted && dirty.length > 0) {
      const { tree, conflicts } = await mergeOver(store, then, head ?? empty, await withDirty(dirty));
      if (conflicts.length > 0) return refuse(conflicts, 'had uncommitted changes that conflict with a later commit');
      await add(tree, 'Commit the work that the run started from');
    }

    const start = await tipTree();
    for (const { commit, message } of stages) {
      const paths = (await changedPaths(store, base, commit)).filter((path) => !inSubmodule(path));
      const [old, fresh] = await Promise.all([
        addNormalised(store, start, base, paths),
        addNormalised(store, start, commit, paths),
      ]);
      const { tree, conflicts } = await mergeOver(store, old, start, fresh);
      if (conflicts.length === 0) {
        await add(tree, message);
        continue;
      }
      const suspects = withUncommitted ? [] : conflicts.filter((path) => dirty.includes(path));
      const built = new Set(await changedPaths(store, then, await withDirty(suspects)));
      const refusals = conflicts.map((path) => ({
        path,
        reason: built.has(path) ? 'builds on work that is not committed' : 'was changed both in HEAD and by the run',
      }));
      return { ...refuse(conflicts, ''), refusals, needsUncommitted: conflicts.some((path) => built.has(path)) };
    }
    const files = await changedPaths(store, head ?? empty, await tipTree());
    return { name, head, commits, files, refusals: [], needsUncommitted: false };
  });
}

/** Adds the plan's objects and its branch to the user's repository. HEAD, the index and the files stay as they are. */
export async function writeBranch(store: Store, { name, head, commits }: BranchPlan): Promise<void> {
  const tip = commits.at(-1)?.commit;
  if (!tip) return;
  await checkName(store.top, name);
  const git = Git.user(store.top);
  const input = `${tip}\n${head ? `^${head}\n` : ''}`;
  await git.run(['unpack-objects', '-q'], {
    input: storeGit(store).stream(['pack-objects', '-q', '--revs', '--stdout'], { input }),
    config: { 'core.fsync': 'objects', 'core.fsyncMethod': 'batch' },
  });
  // The empty old value makes git refuse a branch that appeared meanwhile.
  await git.run(['update-ref', '-m', 'fanfold: apply', `refs/heads/${name}`, tip, '']);
}

/** The remote that a new branch most likely goes to. */
export async function pushRemote(top: string): Promise<string> {
  const git = Git.user(top);
  const preferred = await git.text(['config', 'remote.pushDefault'], { allow: [1] });
  const remotes = (await git.text(['remote'])).split('\n');
  return preferred || (remotes.includes('origin') ? undefined : remotes[0]) || 'origin';
}
