// Gitea and Forgejo, with a token from the user's environment.

import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { ForgeSettings } from '../../shared/agents/forges.ts';
import { messageOf } from '../../shared/problem.ts';
import { userEnvironment } from '../process/environment.ts';
import type { Method, Reply, Transport } from './api.ts';
import { Api, ForgeError, notReached, unless } from './api.ts';
import {
  asComment,
  CommentReply,
  isFrom,
  loginOf,
  PullReply,
  ReviewReply,
  readJobLogs,
  readPermission,
  readStatuses,
  reviewTexts,
} from './common.ts';
import type { Forge, ForgePull } from './forge.ts';

const TIMEOUT_MS = 120_000;
const OPENING_TRIES = 5;

function giteaTransport({ url, token_env: variable = '' }: ForgeSettings, signal?: AbortSignal): Transport {
  const { host } = new URL(url);
  const login = `Set ${variable} to a token of ${host} that may read and write repositories and issues. Nothing is lost.`;
  async function send(method: Method, path: string, body?: object): Promise<Reply> {
    const token = (await userEnvironment())[variable]?.trim() ?? '';
    // An error about a malformed header would quote it.
    if (!/^[!-~]+$/.test(token)) throw new ForgeError(401, `The variable ${variable} holds no token.`, login);
    try {
      const reply = await fetch(`${url.replace(/\/+$/, '')}/api/v1/${path}`, {
        method,
        headers: { authorization: `token ${token}`, 'content-type': 'application/json' },
        body: body && JSON.stringify(body),
        signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
      });
      return { status: reply.status, headers: reply.headers, text: await reply.text() };
    } catch (error) {
      throw notReached(host, messageOf((error instanceof Error && error.cause) || error));
    }
  }
  return { host, login, hasLinks: false, pageSize: 'limit=50', send };
}

const LineComment = CommentReply.extend({
  path: z.string(),
  /** The line on the new side, or else 0 and the one on the old. */
  position: z.int(),
  original_position: z.int(),
  resolver: loginOf,
});
const User = z.object({ id: z.number(), login: z.string() });
const Team = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});

/** The assignees are the writers, and the teams that may read pull requests. */
async function readWriters(api: Api): Promise<Set<string>> {
  const assignees = await api.list(User, '/assignees').catch(unless([403, 404], []));
  const teams = await api
    .list(Team, '/teams')
    .catch(unless([405], []))
    .catch(unless([403, 404], undefined));
  if (!teams) return new Set();
  const writing = teams.filter(({ permission, units_map }) =>
    ['owner', 'admin', 'write'].includes(units_map ? (units_map['repo.code'] ?? '') : permission),
  );
  if (writing.length === teams.length) return new Set(assignees.map(({ login }) => login));
  const writers = new Set<string>();
  for (const { id } of writing) {
    const members = await api.list(User, `teams/${id}/members`).catch((error: unknown) => {
      // Only its members and the owners are told. A token without the scope would make everyone a stranger.
      if (messageOf(error).includes('scope')) throw error;
      return unless([403, 404], [])(error);
    });
    for (const { login } of members) writers.add(login);
  }
  return writers;
}

export function gitea(settings: ForgeSettings, repo: string, signal?: AbortSignal): Forge {
  const api = new Api(giteaTransport(settings, signal), repo, signal);
  let writers: Set<string> | undefined;
  return {
    api,
    repo,

    // It ignores `head`.
    findPull: async (from, branch) =>
      (await api.list(PullReply, '/pulls?state=open')).find((pull) => isFrom(pull, from, branch)),

    async openPull({ draft, title, ...pull }) {
      const open = (): Promise<ForgePull> =>
        api.json(PullReply, 'POST', '/pulls', { ...pull, title: draft ? `WIP: ${title}` : title });
      // It learns of a new branch a moment after the push.
      for (let tried = 1; tried < OPENING_TRIES; tried += 1) {
        const opened = await open().catch(unless([404], undefined));
        if (opened) return opened;
        await sleep(500 * tried);
      }
      return open();
    },

    async reviewComments(number) {
      const reviews = await api.list(ReviewReply, `/pulls/${number}/reviews`);
      const comments = reviewTexts(reviews);
      for (const review of reviews.filter(({ state, comments_count }) => state !== 'PENDING' && comments_count !== 0)) {
        const own = await api.json(z.array(LineComment), 'GET', `/pulls/${number}/reviews/${review.id}/comments`);
        for (const { path, position, original_position: old, ...comment } of own) {
          // Only the first comment of a conversation is marked.
          const conversation = own.filter(
            (each) => each.path === path && each.position === position && each.original_position === old,
          );
          comments.push({
            ...asComment('line', comment),
            place: { path, line: position || old || undefined, isOld: position === 0, commit: review.commit_id },
            isResolved: review.dismissed || conversation.some(({ resolver }) => resolver !== ''),
          });
        }
      }
      return comments;
    },

    async checks(commit) {
      return (await readStatuses(api, commit)).map((status) => ({
        ...status,
        // Actions name a status "workflow / job (event)".
        readLog: () => readJobLogs(api, commit, ({ name }) => status.name.includes(` / ${name} (`)),
      }));
    },

    async mayWrite(user) {
      // Only an administrator is told this, and it says `read` of someone who writes through a team.
      if (await readPermission(api, user).catch(unless([403, 404], false))) return true;
      writers ??= await readWriters(api);
      return writers.has(user);
    },
  };
}
