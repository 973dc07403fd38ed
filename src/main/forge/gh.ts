// GitHub's API through the user's own `gh`, so that their token never enters this process.

import { homedir } from 'node:os';
import { execa } from 'execa';
import { FanfoldError } from '../../shared/problem.ts';
import { abbreviate, oneLine } from '../../shared/text.ts';
import { userEnvironment } from '../process/environment.ts';
import type { Method, Reply, Transport } from './api.ts';
import { ForgeError, notReached } from './api.ts';

const TIMEOUT_MS = 120_000;
const LOGGED_OUT = 4;
/** The first two would colour the JSON, and the third print the request. */
const QUIET = {
  CLICOLOR_FORCE: undefined,
  GH_FORCE_TTY: undefined,
  GH_DEBUG: undefined,
  NO_COLOR: '1',
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
};

async function gh(args: string[], input = '', cancelSignal?: AbortSignal) {
  const env = { ...(await userEnvironment()), ...QUIET };
  return execa('gh', args, {
    cwd: homedir(),
    env,
    extendEnv: false,
    input,
    reject: false,
    timeout: TIMEOUT_MS,
    cancelSignal,
  });
}

/** Asked of its own files. `gh` sends an Enterprise token to any host that it is given, so it gets no other. */
export async function isKnownToGh(host: string): Promise<boolean> {
  if (host === 'github.com' || host === (await userEnvironment()).GH_HOST?.toLowerCase()) return true;
  const { failed, stdout } = await gh(['config', 'get', '-h', host, 'user']);
  return !failed && stdout !== '';
}

export function ghTransport(host: string, signal?: AbortSignal): Transport {
  const login = `Log in with \`gh auth login --hostname ${host}\`, and try again. Nothing is lost.`;
  async function send(method: Method, path: string, body?: object): Promise<Reply> {
    const args = ['api', '--hostname', host, '-i', '-X', method, path, ...(body ? ['--input', '-'] : [])];
    let ended = await gh(args, body && JSON.stringify(body), signal);
    // Newer versions hold back a coloured log, and older ones do not know the option.
    if (ended.failed && ended.stderr.includes('--allow-escape-sequences') && method === 'GET')
      ended = await gh([...args, '--allow-escape-sequences'], '', signal);
    const { code, exitCode, stdout, stderr, shortMessage } = ended;
    if (code === 'ENOENT') {
      const next = `Install it from cli.github.com. ${login}`;
      throw new FanfoldError('forge', {
        message: `Fanfold reaches ${host} through \`gh\`, which was not found on PATH.`,
        next,
      });
    }
    if (exitCode === LOGGED_OUT) throw new ForgeError(401, `\`gh\` is not logged in to ${host}.`, login);
    const [head = '', status] = /^HTTP\/\S+ (\d+).*?(?:\r?\n\r?\n|$)/s.exec(stdout) ?? [];
    if (status === undefined) throw notReached(host, abbreviate(oneLine(stderr || (shortMessage ?? '')), 400));
    const fields = [...head.matchAll(/^([\w-]+): ([ -~]*)/gm)].map(([, name = '', value = '']): [string, string] => [
      name,
      value,
    ]);
    return { status: Number(status), headers: new Headers(fields), text: stdout.slice(head.length) };
  }
  return { host, login, hasLinks: true, pageSize: 'per_page=100', send };
}
