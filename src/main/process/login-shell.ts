import { spawn } from 'node:child_process';
import { basename, delimiter } from 'node:path';
import { ignoringErrors } from '../../shared/problem.ts';

const TIMEOUT_MS = 8000;
const [BEGIN, END] = ['FANFOLD_ENV_BEGIN', 'FANFOLD_ENV_END'];
// The same words work in sh, bash, zsh, fish and csh.
const QUESTION = `echo ${BEGIN}; /usr/bin/env -0; echo ${END}`;
const ANSWER = new RegExp(`${BEGIN}\\r?\\n(.*)\\0${END}`, 's');

type Variables = Record<string, string>;

async function ask(shell: string, flags: string[], env: Variables): Promise<Variables> {
  const subprocess = spawn(shell, [...flags, '-c', QUESTION], {
    env,
    // An interactive shell would otherwise take over the terminal.
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  }).on('error', () => {});
  const { pid } = subprocess;
  if (pid === undefined) return {};
  // Killing the group also ends whatever the rc file is stuck in, but not a daemon such as ssh-agent.
  const endShell = (): void => void ignoringErrors(() => process.kill(-pid, 'SIGKILL'));
  process.once('exit', endShell);

  const answer = Promise.withResolvers<string | undefined>();
  const timer = setTimeout(answer.resolve, TIMEOUT_MS);
  let printed = '';
  subprocess.stdout.setEncoding('utf8').on('data', (text: string) => {
    printed = printed.slice(-2 * 2 ** 20) + text;
    const listing = ANSWER.exec(printed)?.[1];
    if (listing !== undefined) answer.resolve(listing);
  });
  subprocess.on('close', () => answer.resolve(undefined));

  const listing = await answer.promise;
  clearTimeout(timer);
  endShell();
  process.off('exit', endShell);
  subprocess.stdout.destroy();
  const pairs = (listing ?? '').split('\0').map((entry) => /^([^=]+)=(.*)$/s.exec(entry)?.slice(1));
  return Object.fromEntries(pairs.filter((pair) => pair !== undefined));
}

/** The variables of the user's terminal. None if the shell fails or hangs. */
export async function askLoginShell(shell: string, env: Variables): Promise<Variables> {
  const name = basename(shell);
  // csh takes -l only on its own, and bash as a login shell does not read .bashrc.
  const modes = name.endsWith('csh') ? [['-i']] : name === 'bash' ? [['-i'], ['-i', '-l']] : [['-i', '-l']];
  const answers = await Promise.all(modes.map((flags) => ask(shell, flags, env)));
  return Object.assign({}, ...answers, { PATH: mergedPath(answers.map(({ PATH }) => PATH?.split(delimiter) ?? [])) });
}

/** Merges lists of folders. One that the first list lacks goes before the folder that follows it in its own list. */
function mergedPath([merged = [], ...others]: string[][]): string {
  for (const folders of others) {
    for (const [index, folder] of folders.entries()) {
      if (merged.includes(folder)) continue;
      const next = folders.slice(index).find((later) => merged.includes(later));
      merged.splice(next === undefined ? merged.length : merged.indexOf(next), 0, folder);
    }
  }
  return merged.join(delimiter);
}
