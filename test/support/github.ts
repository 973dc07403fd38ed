// A stand-in for GitHub on a local socket, for the real `gh`. Every request and reply of a REST call is checked against
// GitHub's description, and a GraphQL query runs on GitHub's schema. Its git side is a bare repository.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readAll } from 'node:stream/consumers';
import { schema as published } from '@octokit/graphql-schema';
import { buildClientSchema, graphql } from 'graphql';
import type { TestForge } from './forge.ts';
import { checkAgainst, filled, findOperation } from './github-api.ts';
import { git, makeRepo, writeFiles } from './repo.ts';
import { makeScratch } from './scratch.ts';

/** So that a few items make several pages. */
const PAGE = 2;
const schema = buildClientSchema((published.json as any).data ?? published.json, { assumeValid: true });

interface Fault {
  when: RegExp;
  status: number;
  headers?: Record<string, string>;
  message?: string;
  times?: number;
  /** The request takes effect, and only its answer is lost. */
  isLate?: boolean;
}

export async function startGitHub() {
  const scratch = makeScratch('github');
  const bare = makeRepo(scratch.path('repo.git'), null, ['--bare']);
  const socket = scratch.path('api.sock');
  writeFiles(scratch.dir, { 'gh/config.yml': `version: "1"\nhttp_unix_socket: ${socket}\n` });
  const [topics, talk, reviews, notes, checks]: any[][] = [[], [], [], [], []];
  const [faults, requests, misfits]: [Fault[], string[], unknown[]] = [[], [], []];
  const resolved = new Set<number>();
  // Past 32 bits, as GitHub's are.
  let lastId = 5_000_000_000;
  const made = (by: string, body: string) => ({
    id: ++lastId,
    user: { login: by },
    body,
    html_url: `https://github.com/owner/repo#${lastId}`,
  });
  const of = (list: any[], number: string | number) =>
    list.filter((each) => each.on === Number(number)).map(({ on, ...rest }) => rest);
  const pulls = () => topics.filter(({ head }) => head);
  const runsOf = (commit: string) => checks.filter((each) => each.commit === commit);
  const named = ({ id, name, conclusion }: any) => ({ id, name, conclusion, status: 'completed' });

  const handlers: Record<string, (params: any, query: URLSearchParams, body: any) => any> = {
    'pulls/list': (_, query) =>
      pulls().filter(({ state, head }) => state === query.get('state') && `owner:${head.ref}` === query.get('head')),
    'pulls/get': ({ pull_number }) => pulls().find(({ number }) => number === Number(pull_number)),
    'pulls/create'(_, __, { title, body, head, base, draft }) {
      git(bare, 'rev-parse', '--verify', `refs/heads/${head}`);
      if (body.length > 65_536) throw new Error('The body is too long.');
      const number = topics.length + 1;
      const sides = { head: { ref: head, repo: { full_name: 'owner/repo' } }, base: { ref: base } };
      topics.push({
        ...made('dev', body),
        number,
        title,
        draft,
        state: 'open',
        html_url: `https://github.com/owner/repo/pull/${number}`,
        ...sides,
      });
      return topics.at(-1);
    },
    'pulls/update': ({ pull_number }, _, body) => Object.assign(topics[pull_number - 1], body),
    'pulls/list-reviews': ({ pull_number }) => of(reviews, pull_number),
    'pulls/list-review-comments': ({ pull_number }) => of(notes, pull_number),
    'issues/get'({ issue_number }) {
      const { head, base, ...issue } = topics[issue_number - 1] ?? {};
      return issue.id && { ...issue, ...(head && { pull_request: {} }) };
    },
    'issues/list-comments': ({ issue_number }) => of(talk, issue_number),
    'repos/get-combined-status-for-ref': () => ({ state: 'pending', statuses: [] }),
    'repos/get-collaborator-permission-level': ({ username }) => ({
      permission: username === 'stranger' ? 'read' : 'write',
    }),
    'checks/list-for-ref': ({ ref }) => ({ check_runs: runsOf(ref).map(named) }),
    'actions/list-workflow-runs-for-repo': (_, query) => ({
      workflow_runs: runsOf(query.get('head_sha')!).map(({ id }) => ({ id })),
    }),
    'actions/list-jobs-for-workflow-run': ({ run_id }) => ({
      jobs: checks.filter(({ id }) => id === Number(run_id)).map(named),
    }),
  };

  function threads({ number }: any) {
    const all = of(notes, number).map(({ id }) => ({
      isResolved: resolved.has(id),
      comments: { nodes: [{ fullDatabaseId: String(id) }] },
    }));
    return {
      reviewThreads({ after }: any) {
        const end = Number(after ?? 0) + PAGE;
        return {
          nodes: all.slice(end - PAGE, end),
          pageInfo: { hasNextPage: end < all.length, endCursor: String(end) },
        };
      },
    };
  }

  async function answer(method: string, url: URL, sent: any): Promise<[number, any, Record<string, string>?]> {
    if (url.pathname.startsWith('/log/')) return [200, checks.find(({ id }) => url.pathname.endsWith(id)).log];
    if (url.pathname === '/graphql') {
      const result = await graphql({
        schema,
        source: sent.query,
        variableValues: sent.variables,
        rootValue: { repository: { pullRequest: threads } },
      });
      if (result.errors) throw result.errors[0];
      return [200, result];
    }
    const { id, params, query, body, status, reply } = findOperation(method, url.pathname);
    for (const key of url.searchParams.keys()) if (!query.includes(key)) throw new Error(`${id} takes no ${key}`);
    if (body) checkAgainst(id, 'body', { ...filled(body, sent), ...sent });
    if (status === 302) return [302, '', { location: `https://api.github.com/log/${params.job_id}` }];
    let value = handlers[id](params, url.searchParams, sent);
    if (!value) return [404, { message: 'Not Found' }];
    const key = ['check_runs', 'workflow_runs', 'jobs'].find((each) => each in value);
    const [all, page] = [key ? value[key] : value, Number(url.searchParams.get('page') ?? 1)];
    if (Array.isArray(all)) {
      const shown = all.slice((page - 1) * PAGE, page * PAGE);
      value = key ? { [key]: shown } : shown;
    }
    const whole = filled(reply, value);
    checkAgainst(id, 'reply', whole);
    url.searchParams.set('page', String(page + 1));
    return [status, whole, all.length > page * PAGE ? { link: `<${url}>; rel="next"` } : {}];
  }

  const server = createServer(async (request, response) => {
    const [line, sent] = [`${request.method} ${request.url}`, await readAll(request)];
    requests.push(line);
    const fault = faults.find(({ when, times = 1 }) => times > 0 && when.test(line));
    let reply: Awaited<ReturnType<typeof answer>> = [400, { message: 'It does not conform.' }];
    try {
      if (!fault || fault.isLate)
        reply = await answer(
          request.method!,
          new URL(request.url!, 'https://api.github.com'),
          sent && JSON.parse(sent),
        );
    } catch (error) {
      misfits.push(error);
    }
    if (fault) {
      fault.times = (fault.times ?? 1) - 1;
      reply = [fault.status, { message: fault.message ?? 'Server Error' }, fault.headers];
    }
    const [status, body, headers] = reply;
    response.writeHead(status, {
      'content-type': typeof body === 'string' ? 'text/plain' : 'application/json',
      ...headers,
    });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  }).listen(socket);
  await once(server, 'listening');

  const forge: TestForge = {
    address: 'https://github.com/owner/repo.git',
    cloneUrl: bare,
    env: {
      GH_TOKEN: 'a-dummy-github-token',
      GH_CONFIG_DIR: scratch.path('gh'),
      GH_TELEMETRY: 'false',
      CLICOLOR_FORCE: '1',
    },
    config: {},
    issue: async (by, title, body) =>
      topics.push({ ...made(by, body), number: topics.length + 1, title, state: 'open' }),
    comment: async (by, on, body) => void talk.push({ on, ...made(by, body) }),
    async review(by, on, lines, body = '') {
      const commit_id = git(bare, 'rev-parse', `refs/heads/${topics[on - 1].head.ref}`);
      const review = { on, ...made(by, body), state: 'COMMENTED', commit_id };
      reviews.push(review);
      for (const { path, line, body } of lines)
        notes.push({
          on,
          ...made(by, body),
          path,
          original_line: line,
          side: 'RIGHT',
          original_commit_id: commit_id,
          pull_request_review_id: review.id,
        });
    },
    async check(commit, name, passed, output = '') {
      const log = output.replace(/^.*$/gm, '2026-01-01T00:00:00.0000000Z \x1b[31m$&\x1b[0m');
      checks.push({ id: ++lastId, commit, name, conclusion: passed ? 'success' : 'failure', log });
    },
    pulls: async () => pulls(),
    close: async (number) => void Object.assign(topics[number - 1], { state: 'closed' }),
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await once(server.close(), 'close');
      scratch.remove();
      if (misfits.length > 0) throw misfits[0];
    },
  };
  const resolve = (body: string) => resolved.add(notes.find((note) => note.body === body).id);
  return { ...forge, bare, faults, requests, resolve };
}
