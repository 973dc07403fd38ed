// Git over the network, as the user's own would run it: in their repository, with their environment, credentials and hooks.
// A fetch adds objects there and moves no ref.

import { FanfoldError, fromProblem, STOPPED } from '../../shared/problem.ts';
import { userEnvironment } from '../process/environment.ts';
import { resolveCommit } from './repository.ts';
import { Git } from './run-git.ts';

/** What git prints is read here. */
export const IN_ENGLISH = { LC_ALL: undefined, LANGUAGE: 'en', LC_MESSAGES: 'C' };

async function overNetwork(top: string, args: string[], signal?: AbortSignal) {
  const { execa } = await import('execa');
  // With no terminal, a question for a password would wait for ever.
  const env = {
    ...(await userEnvironment()),
    ...IN_ENGLISH,
    ...(!process.stdin.isTTY && { GIT_TERMINAL_PROMPT: '0' }),
  };
  const options = { cwd: top, env, extendEnv: false, stdin: 'ignore', reject: false, cancelSignal: signal } as const;
  const { failed, stdout, stderr, shortMessage } = await execa('git', args, options);
  if (signal?.aborted) throw fromProblem(STOPPED);
  return { failed, stdout, said: withoutPasswords(stderr.trim() || (shortMessage ?? '')).slice(-3000) };
}

export function withoutPasswords(text: string): string {
  return text.replace(/(\w+:\/\/)[^/\s@]+@/g, '$1');
}

function unreachable(remote: string, said: string): FanfoldError {
  return new FanfoldError('forge', {
    message: `Could not read from ${withoutPasswords(remote)}:\n${said}`,
    next: 'Check that `git fetch` works for it, and try again. Nothing is lost.',
  });
}

export async function listRemotes(top: string): Promise<string[]> {
  return (await Git.user(top).text(['remote'])).split('\n').filter(Boolean);
}

/** As written, and as `insteadOf` rewrites it. */
export async function addressesOf(top: string, remote: string): Promise<string[]> {
  const git = Git.user(top);
  const written = await git.text(['config', '--get-all', `remote.${remote}.url`], { allow: [1] });
  const rewritten = await git.text(['remote', 'get-url', '--', remote], { allow: [2, 128] });
  return [...new Set([written.split('\n', 1).join(), rewritten])].filter(Boolean);
}

export interface RemoteHeads {
  /** Each branch's tip, by its name. */
  tips: Map<string, string>;
  main?: string;
}

/** `remote`, here and below, is a name or an address. */
export async function readHeads(top: string, remote: string, signal?: AbortSignal): Promise<RemoteHeads> {
  const { failed, stdout, said } = await overNetwork(
    top,
    ['ls-remote', '--symref', '--', remote, 'HEAD', 'refs/heads/*'],
    signal,
  );
  if (failed) throw unreachable(remote, said);
  const heads = stdout.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm);
  return {
    tips: new Map([...heads].map(([, id = '', name = '']) => [name, id])),
    main: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(stdout)?.[1],
  };
}

/** Gives the user's repository the commit `tip` of a branch, unless it has that. */
export async function fetchTip(
  top: string,
  remote: string,
  branch: string,
  tip: string,
  signal?: AbortSignal,
): Promise<void> {
  if (await resolveCommit(top, tip)) return;
  const quietly = ['-q', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc', '--refmap='];
  const { failed, said } = await overNetwork(top, ['fetch', ...quietly, '--', remote, `refs/heads/${branch}`], signal);
  if (failed) throw unreachable(remote, said);
  if (!(await resolveCommit(top, tip))) throw unreachable(remote, `The branch ${branch} was rewritten meanwhile.`);
}

/**
 * Moves a remote branch from `last`, which must be an ancestor of `tip`, or makes it if there is no `last`. False if the
 * branch is no longer there, as after a teammate's push.
 */
export async function pushTip(
  top: string,
  remote: string,
  { branch, tip, last = '' }: { branch: string; tip: string; last?: string },
  signal?: AbortSignal,
): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const args = [
    'push',
    '--porcelain',
    '--no-follow-tags',
    `--force-with-lease=${ref}:${last}`,
    '--',
    remote,
    `${tip}:${ref}`,
  ];
  const { failed, stdout, said } = await overNetwork(top, args, signal);
  if (!failed) return true;
  if (((await readHeads(top, remote, signal)).tips.get(branch) ?? '') !== last) return false;
  const isRefused = /^!\t.*\[remote rejected\]/m.test(stdout);
  // A hook's own output comes with the porcelain.
  const printed = stdout.split('\n').filter((line) => !/^(To |Done$|!\t)/.test(line));
  const reason = /^!\t[^\t]*\t(.*)$/m.exec(stdout)?.[1];
  throw new FanfoldError(isRefused ? 'refused' : 'git', {
    message: [
      isRefused ? `The remote refused the push to ${branch}:` : `Could not push to ${branch}:`,
      ...[printed.join('\n').slice(-3000), reason, said].filter(Boolean),
    ].join('\n'),
    next: isRefused
      ? 'The work is kept. If the branch is protected, name another. If it is someone else’s, ask them to allow edits.'
      : 'The work is kept. It pushes as `git push` does, with your credentials and your pre-push hook. Mend that, and try again.',
  });
}
