import { spawn } from 'node:child_process';
import { basename, delimiter } from 'node:path';

const PATIENCE_MS = 8000;
const [BEGIN, END] = ['FANFOLD_PATH_BEGIN', 'FANFOLD_PATH_END'];
// The same words work in sh, bash, zsh, fish and csh.
const QUESTION = `echo ${BEGIN}; /usr/bin/env printenv PATH; echo ${END}`;
const ANSWER = new RegExp(`${BEGIN}\\r?\\n(.*)\\r?\\n${END}`);

async function ask(shell: string, flags: string[], env: Record<string, string>): Promise<string[]> {
  const subprocess = spawn(shell, [...flags, '-c', QUESTION], {
    env,
    // An interactive shell would otherwise take over the terminal.
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  }).on('error', () => {});
  const { pid } = subprocess;
  if (pid === undefined) return [];
  const endShell = (): void => {
    try {
      // The group takes along what the rc file hangs on, and spares a daemon such as ssh-agent.
      process.kill(-pid, 'SIGKILL');
    } catch {
      // It has ended by itself.
    }
  };
  process.once('exit', endShell);

  const answer = Promise.withResolvers<string | undefined>();
  const timer = setTimeout(answer.resolve, PATIENCE_MS);
  let printed = '';
  subprocess.stdout.setEncoding('utf8').on('data', (text: string) => {
    printed = printed.slice(-256 * 1024) + text;
    const path = ANSWER.exec(printed)?.[1];
    if (path !== undefined) answer.resolve(path);
  });
  subprocess.on('close', () => answer.resolve(undefined));

  const path = await answer.promise;
  clearTimeout(timer);
  endShell();
  process.off('exit', endShell);
  subprocess.stdout.destroy();
  return path?.split(delimiter) ?? [];
}

/** The folders on the PATH of the user's terminal. None if the shell fails or hangs. */
export async function askLoginPath(shell: string, env: Record<string, string>): Promise<string[]> {
  const name = basename(shell);
  // csh takes -l only on its own, and bash as a login shell does not read .bashrc.
  const modes = name.endsWith('csh') ? [['-i']] : name === 'bash' ? [['-i'], ['-i', '-l']] : [['-i', '-l']];
  const answers = await Promise.all(modes.map((flags) => ask(shell, flags, env)));
  return answers.flat();
}
