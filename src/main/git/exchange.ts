// The exchange: a git repository through which a run's owner and its workers pass commits. Its refs have the names that
// they have in a store. Git runs here with the user's credentials, and none of their hooks.

import { existsSync } from 'node:fs';
import { FanfoldError, toProblem } from '../../shared/problem.ts';
import { userEnvironment } from '../process/environment.ts';
import { IN_ENGLISH, withoutPasswords } from './remote.ts';
import { runRefs, type Store, storePath } from './store.ts';

/** A transfer reports its progress, so one that is silent for this long has lost its connection. */
const SILENCE_MS = 120_000;
const PROGRESS = /^(remote: )?([\w ]+: +\d+|Total \d|Delta compression)/;
const SETTINGS = ['core.hooksPath=/dev/null', 'gc.auto=0', 'maintenance.auto=false', 'push.gpgSign=false'];
const PUSH = ['push', '--porcelain', '--progress', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
const FETCH = ['fetch', '--progress', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];

/** Each method throws a `git` error if the exchange cannot be reached, and `refused` if it turns a push down. */
export interface Exchange extends Disposable {
  url: string;
  /** Each is an id or a ref of the store's, with the ref that it is to be there. */
  push(refs: [source: string, ref: string][]): Promise<void>;
  /** All the refs under these names. None need exist. */
  fetch(names: string[]): Promise<void>;
  /** Deletes a run's refs, or those of them that `isWanted` picks. */
  remove(runId: string, isWanted?: (ref: string) => boolean): Promise<void>;
}

/** `gitDir` is a store's, or none for a look at the refs. */
async function runGit(url: string, args: string[], signal: AbortSignal, gitDir?: string): Promise<string> {
  // Loaded late, since every run's owner has this file.
  const { execa } = await import('execa');
  const env = { ...(await userEnvironment()), ...IN_ENGLISH, GIT_TERMINAL_PROMPT: '0', GIT_DIR: gitDir };
  const options = { cwd: gitDir, env, extendEnv: false, stdin: 'ignore', reject: false, cancelSignal: signal } as const;
  const git = execa('git', [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], options);
  const silence = setTimeout(() => git.kill(), SILENCE_MS);
  git.stderr.on('data', () => silence.refresh());
  const { failed, stdout, stderr } = await git.finally(() => clearTimeout(silence));
  if (!failed) return stdout;

  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim() && !PROGRESS.test(line));
  const said = withoutPasswords(lines.slice(0, 4).join(' ').slice(0, 400)) || 'It did not answer.';
  const where = `The exchange ${withoutPasswords(url)}`;
  const rejection =
    /^!\t.*\[remote rejected\] \((.*)\)/m.exec(stdout)?.[1] ?? /exceeds maximum allowed size/.exec(stderr)?.[0];
  if (!rejection) throw new FanfoldError('git', { message: `${where} cannot be reached: ${said}` });
  throw new FanfoldError('refused', {
    message: `${where} refused a push (${rejection}): ${said}`,
    next: rejection.includes('shallow')
      ? 'This is a shallow clone. Run `git config receive.shallowUpdate true` in the exchange, or `git fetch --unshallow` here. Then resume the run.'
      : 'Let it take refs under refs/fanfold/, and resume the run.',
  });
}

/** Runs one call at a time, with all that was asked for while the one before ran. Many small transfers would each send the history. */
function batched(run: (items: string[]) => Promise<unknown>): (items: string[]) => Promise<void> {
  let last: Promise<unknown> = Promise.resolve();
  let next: { items: Set<string>; done: Promise<unknown> } | undefined;
  return async (items) => {
    if (!next) {
      const gathered = new Set<string>();
      const done = last.then(() => {
        next = undefined;
        return run([...gathered]);
      });
      [next, last] = [{ items: gathered, done }, done.catch(() => undefined)];
    }
    for (const item of items) next.items.add(item);
    await next.done;
  };
}

export function openExchange(store: Store, url: string): Exchange {
  const closed = new AbortController();
  const git = (args: string[], refs: string[]): Promise<string> =>
    runGit(url, [...args, '--', url, ...refs], closed.signal, storePath(store));
  const [push, fetch] = [
    batched((refs) => git(PUSH, refs)),
    batched((refs) => git([...FETCH, '--update-shallow'], refs)),
  ];
  return {
    url,
    async push(refs) {
      const own = refs.map(([source, ref]) => `+${source}:${ref}`);
      await push(own).catch((error: unknown) => {
        // The refusal may have been for something else in the same push.
        if (toProblem(error).code !== 'refused') throw error;
        return git(PUSH, own);
      });
    },
    fetch: (names) => fetch(names.map((name) => `+${name}/*:${name}/*`)),
    async remove(runId, isWanted = () => true) {
      if (!existsSync(storePath(store))) return;
      const refs = ((await git(['ls-remote', '--refs'], [`${runRefs(runId)}/*`])).match(/(?<=\t).+/g) ?? []).filter(
        isWanted,
      );
      // In parts, since a command line has its limit.
      while (refs.length > 0) await push(refs.splice(0, 500).map((ref) => `:${ref}`));
    },
    [Symbol.dispose]: () => closed.abort(),
  };
}

export async function reachExchange(url: string, signal: AbortSignal): Promise<void> {
  await runGit(url, ['ls-remote', '--', url, 'HEAD'], signal);
}
