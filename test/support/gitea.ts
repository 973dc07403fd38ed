// A real Gitea on loopback, with the public repository owner/repo. The user `dev` may write to it and is no administrator.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, copyFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { forgeTool, type TestForge } from './forge.ts';
import { makeScratch } from './scratch.ts';

const NOBODY = 65534;
const PASSWORD = 'a-test-password';

const settings = (port: number) => `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1000$50
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
[indexer]
ISSUE_INDEXER_TYPE = db
[api]
; So that a few items make several pages.
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

export async function startGitea(): Promise<
  TestForge & { api: (by: string, method: string, path: string, body?: object) => Promise<any> }
> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const url = `http://127.0.0.1:${port}`;
  const scratch = makeScratch('gitea');
  const [program, config] = [scratch.path('gitea'), scratch.path('app.ini')];
  copyFileSync(forgeTool('gitea'), program);
  chmodSync(program, 0o755);
  writeFileSync(config, settings(port));
  // Gitea refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  if (isRoot) for (const path of [scratch.dir, config]) chownSync(path, NOBODY, NOBODY);
  const env = { PATH: '/usr/bin:/bin', HOME: scratch.dir, USER: isRoot ? 'nobody' : userInfo().username };
  const options = { cwd: scratch.dir, env, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  const where = ['--work-path', scratch.dir, '--config', config];
  const server = spawn(program, [...where, 'web'], { ...options, stdio: 'ignore' });
  const exited = once(server, 'exit');
  // A test that times out disposes of nothing.
  process.once('exit', () => server.kill('SIGKILL'));
  while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error('Gitea did not start.');
    await sleep(100);
  }
  const owner = ['--username', 'owner', '--email', 'owner@example.com', '--password', PASSWORD];
  execFileSync(
    program,
    [...where, 'admin', 'user', 'create', '--admin', ...owner, '--must-change-password=false'],
    options,
  );

  async function api(by: string, method: string, path: string, body?: object): Promise<any> {
    const headers = { authorization: `Basic ${btoa(`${by}:${PASSWORD}`)}`, 'content-type': 'application/json' };
    const full = path.startsWith('/') ? `repos/owner/repo${path}` : path;
    const reply = await fetch(`${url}/api/v1/${full}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${text}`);
    return text && JSON.parse(text);
  }
  await api('owner', 'POST', 'user/repos', { name: 'repo', default_branch: 'main' });
  for (const username of ['dev', 'mate', 'stranger']) {
    const email = `${username}@example.com`;
    await api('owner', 'POST', 'admin/users', { username, email, password: PASSWORD, must_change_password: false });
    await api('owner', 'PUT', `/collaborators/${username}`, { permission: username === 'stranger' ? 'read' : 'write' });
  }
  const { sha1: token } = await api('dev', 'POST', 'users/dev/tokens', {
    name: 'test',
    scopes: ['write:repository', 'write:issue'],
  });
  return {
    api,
    address: `${url}/owner/repo.git`,
    cloneUrl: `http://dev:${PASSWORD}@127.0.0.1:${port}/owner/repo.git`,
    env: { MY_FORGE_KEY: token },
    config: { forges: [{ url, kind: 'gitea', token_env: 'MY_FORGE_KEY' }] },
    issue: async (by, title, body) => (await api(by, 'POST', '/issues', { title, body })).number,
    comment: (by, number, body) => api(by, 'POST', `/issues/${number}/comments`, { body }),
    review: (by, number, notes, body = '') =>
      api(by, 'POST', `/pulls/${number}/reviews`, {
        event: 'COMMENT',
        body,
        comments: notes.map(({ line, ...note }) => ({ ...note, new_position: line })),
      }),
    check: (commit, context, passed, description = '') =>
      api('owner', 'POST', `/statuses/${commit}`, { context, description, state: passed ? 'success' : 'failure' }),
    pulls: () => api('dev', 'GET', '/pulls?state=all'),
    close: (number) => api('owner', 'PATCH', `/pulls/${number}`, { state: 'closed' }),
    async [Symbol.asyncDispose]() {
      server.kill('SIGKILL');
      await exited;
      scratch.remove();
    },
  };
}
