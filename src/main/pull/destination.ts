// Where a run's work goes: the remote, the branch, its base and the forge.

import { join } from 'node:path';
import { FanfoldError, fromProblem, refused } from '../../shared/problem.ts';
import type { PullLink } from '../../shared/run/model/pull.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { firstCharacters, listNames } from '../../shared/text.ts';
import { findForge } from '../forge/find-forge.ts';
import type { Forge, ForgePull } from '../forge/forge.ts';
import { checkBranchName, pushRemote } from '../git/branch.ts';
import { importHistory } from '../git/history.ts';
import { addressesOf, fetchTip, listRemotes, readHeads } from '../git/remote.ts';
import { Git } from '../git/run-git.ts';
import type { Store } from '../git/store.ts';
import { ensureStore } from '../git/store.ts';
import { loadForges } from '../project/agents/config.ts';
import { USER_FILE } from '../storage/data-folder.ts';
import type { Engine } from '../storage/engine.ts';
import { lockProject } from '../storage/project-store.ts';

const WORDS_IN_A_NAME = 6;

export interface Named {
  branch?: string;
  /** A branch, or `REMOTE/BRANCH`. */
  base?: string;
}

/** The remote that new branches go to, and the one and the branch that the user's current branch follows. */
export async function remotesOf(
  top: string,
): Promise<{ all: string[]; remote: string; baseRemote: string; followed?: string }> {
  const all = await listRemotes(top);
  if (all.length === 0) {
    throw fromProblem(
      refused(`${top} has no remote.`, 'Add one with `git remote add origin URL`, and try again. Nothing is lost.'),
    );
  }
  const git = Git.user(top);
  const current = await git.text(['symbolic-ref', '-q', '--short', 'HEAD'], { allow: [1] });
  const setting = (key: string): Promise<string> => git.text(['config', `branch.${current}.${key}`], { allow: [1] });
  const [own = '', tracked = '', merge = ''] = current
    ? await Promise.all(['pushRemote', 'remote', 'merge'].map(setting))
    : [];
  const remote = all.includes(own) ? own : await pushRemote(top);
  return all.includes(tracked)
    ? { all, remote, baseRemote: tracked, followed: merge.replace(/^refs\/heads\//, '') }
    : { all, remote, baseRemote: remote, followed: current };
}

function branchNameOf({ info }: Run): string {
  const words = info.name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return `fanfold/${[...words.slice(0, WORDS_IN_A_NAME).map((word) => firstCharacters(word, 20)), info.id].join('-')}`;
}

export async function newLink(top: string, run: Run, named: Named, signal?: AbortSignal): Promise<PullLink> {
  const { all, remote, followed, ...usual } = await remotesOf(top);
  const branch = named.branch ?? branchNameOf(run);
  await checkBranchName(top, branch);
  const wanted = named.base ?? run.info.settings.base;
  const prefix = all.find((name) => wanted?.startsWith(`${name}/`));
  const baseRemote = prefix ?? usual.baseRemote;
  const asked = prefix ? wanted?.slice(prefix.length + 1) : wanted;
  const { tips, main } = await readHeads(top, baseRemote, signal);
  const base = (named.base === undefined ? [asked, followed, main] : [asked]).find((name) => name && tips.has(name));
  if (base === undefined) {
    throw new FanfoldError('not_found', {
      message:
        named.base === undefined
          ? `${baseRemote} has no branch for the pull request to go into.`
          : `${baseRemote} has no branch ${asked}.`,
      next:
        tips.size > 0 ? `Name one as the base: ${listNames([...tips.keys()], 10)}.` : 'Push your main branch first.',
    });
  }
  if (remote === baseRemote && (branch === base || branch === main)) {
    throw new FanfoldError('bad_input', {
      message: `${branch} is a branch that pull requests go into, and Fanfold never pushes to one.`,
      next: 'Name another branch, or leave the name out.',
    });
  }
  return { remote, branch, baseRemote, base };
}

/** The remote's name or, for a fork, its address in the form that the user has for that host. */
export async function pushTarget(top: string, { remote, fork }: PullLink): Promise<string> {
  if (fork === undefined) return remote;
  const [address = ''] = await addressesOf(top, remote);
  return address.replace(/[^/:]+\/[^/]+?(\.git)?\/*$/, (_, suffix = '') => fork + suffix);
}

export async function forgeOf(
  { home }: Engine,
  top: string,
  remote: string,
  signal?: AbortSignal,
): Promise<Forge | undefined> {
  return findForge(await loadForges(home), top, remote, signal);
}

export async function requireForge(engine: Engine, top: string, remote: string, signal?: AbortSignal): Promise<Forge> {
  const forge = await forgeOf(engine, top, remote, signal);
  if (forge) return forge;
  const next = `For GitHub Enterprise, log in with \`gh auth login\`. For Gitea or Forgejo, add it to \`forges\` in ${join(engine.home, USER_FILE)}.`;
  throw fromProblem(refused(`The remote ${remote} is on no forge that Fanfold knows.`, next));
}

export interface Tips {
  /** Absent if the remote has no such branch. */
  tip?: string;
  baseTip?: string;
  /** The tips of all branches there, which are public already. */
  known: string[];
}

/** Reads where the branch and its base stand, and brings both into the store. */
export async function fetchTips(store: Store, link: PullLink, signal?: AbortSignal): Promise<Tips> {
  const { top } = store;
  const target = await pushTarget(top, link);
  const own = await readHeads(top, target, signal);
  const ofBase = target === link.baseRemote ? own : await readHeads(top, link.baseRemote, signal);
  const [tip, baseTip] = [own.tips.get(link.branch), ofBase.tips.get(link.base)];
  if (tip) await fetchTip(top, target, link.branch, tip, signal);
  if (baseTip) await fetchTip(top, link.baseRemote, link.base, baseTip, signal);
  using _lock = await lockProject(store);
  await ensureStore(store, tip ?? baseTip);
  await importHistory(store);
  return { tip, baseTip, known: [...new Set([...own.tips.values(), ...ofBase.tips.values()])] };
}

export function notOpen({ number, state }: ForgePull, next: string): FanfoldError {
  return fromProblem(refused(`Pull request #${number} is ${state}.`, state === 'closed' ? `Reopen it. ${next}` : next));
}
