// The calls and the replies that GitHub and Gitea have in common.

import { z } from 'zod';
import { FanfoldError } from '../../shared/problem.ts';
import type { PullCheck } from '../../shared/run/model/pull.ts';
import { isWebLink } from '../../shared/web-link.ts';
import { type Api, unless } from './api.ts';
import type { Forge, ForgeComment, ForgePull } from './forge.ts';

export const anyText = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
/** Empty for an account that was deleted. */
export const loginOf = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? '');
/** Anything but a page on the web is dropped. */
export const webAddress = anyText.transform((url) => (isWebLink(url) ? url : undefined));
export const commitId = anyText.transform((id) => (/^[0-9a-f]{40,64}$/.test(id) ? id : undefined));

export const PullReply = z
  .object({
    id: z.number(),
    number: z.int(),
    html_url: webAddress,
    state: z.string(),
    merged_at: z.string().nullish(),
    title: z.string(),
    body: anyText,
    user: loginOf,
    head: z.object({
      ref: z.string(),
      repo: z.object({ full_name: z.string().regex(/^[\w.-]+\/[\w.-]+$/) }).nullish(),
    }),
    base: z.object({ ref: z.string() }),
  })
  .transform(
    ({ id, number, html_url, state, merged_at, title, body, user, head, base }): ForgePull & { id: number } => ({
      id,
      number,
      url: html_url ?? '',
      state: merged_at ? 'merged' : state === 'open' ? 'open' : 'closed',
      title,
      body,
      author: user,
      head: { branch: head.ref, repo: head.repo?.full_name },
      base: base.ref,
    }),
  );

export function isFrom({ head }: ForgePull, repo: string, branch: string): boolean {
  return head.branch === branch && head.repo?.toLowerCase() === repo.toLowerCase();
}

function noSuch(what: string, { api, repo }: Forge): FanfoldError {
  return new FanfoldError('not_found', {
    message: `There is no ${what} in ${repo} on ${api.host}.`,
    next: 'Check the number, and that your account may see that repository.',
  });
}

export async function readPull(forge: Forge, number: number): Promise<ForgePull> {
  const pull = await forge.api.json(PullReply, 'GET', `/pulls/${number}`).catch(unless([404], undefined));
  if (pull) return pull;
  throw noSuch(`pull request #${number}`, forge);
}

export async function describePull({ api }: Forge, number: number, body: string): Promise<void> {
  await api.call('PATCH', `/pulls/${number}`, { body });
}

const IssueReply = z.object({ title: z.string(), body: anyText, user: loginOf, pull_request: z.unknown().optional() });

export async function readIssue(forge: Forge, number: number): Promise<Pick<ForgePull, 'title' | 'body' | 'author'>> {
  const issue = await forge.api.json(IssueReply, 'GET', `/issues/${number}`).catch(unless([404, 410], undefined));
  if (!issue) throw noSuch(`issue #${number}`, forge);
  if (!issue.pull_request) return { title: issue.title, body: issue.body, author: issue.user };
  throw new FanfoldError('bad_input', {
    message: `#${number} is a pull request, not an issue.`,
    next: `To work on its branch: fanfold do --pr ${number} "PROMPT"`,
  });
}

export const CommentReply = z.object({ id: z.number(), user: loginOf, body: anyText, html_url: webAddress });

export function asComment(kind: string, { id, user, body, html_url }: z.output<typeof CommentReply>): ForgeComment {
  return { id: `${kind}-${id}`, author: user, body, url: html_url };
}

/** Of an issue, or of a pull request outside its reviews. */
export async function readConversation({ api }: Forge, number: number): Promise<ForgeComment[]> {
  return (await api.list(CommentReply, `/issues/${number}/comments`)).map((each) => asComment('talk', each));
}

export const ReviewReply = CommentReply.extend({
  state: z.string(),
  commit_id: commitId,
  dismissed: z.boolean().optional(),
  comments_count: z.number().optional(),
});

/** What reviewers said of the whole. An approval asks for nothing, and settles what its author had said before. */
export function reviewTexts(reviews: z.output<typeof ReviewReply>[]): ForgeComment[] {
  return reviews.flatMap((review, at) => {
    if (review.state === 'PENDING' || review.body.trim() === '') return [];
    const isApproved = reviews.slice(at).some(({ user, state }) => user === review.user && state === 'APPROVED');
    return {
      ...asComment('review', review),
      isResolved: isApproved || review.dismissed || review.state === 'DISMISSED',
    };
  });
}

const StatusReply = z.object({
  id: z.number(),
  context: z.string(),
  // GitHub's word, and Gitea's.
  state: z.string().optional(),
  status: z.string().optional(),
  description: anyText,
  target_url: webAddress,
});

/** The latest status of each name. The reply's own verdict covers only its page. */
export async function readStatuses(api: Api, commit: string): Promise<PullCheck[]> {
  const statuses = await api.list(StatusReply, `/commits/${commit}/status`, 'statuses');
  return statuses.map(({ context, state, status = state, description, target_url }) => ({
    name: context,
    state: status === 'pending' ? 'pending' : status === 'failure' || status === 'error' ? 'failed' : 'passed',
    summary: description,
    url: target_url,
  }));
}

const Job = z.object({ id: z.number(), name: z.string(), conclusion: anyText });

/** The logs of the failed jobs of this commit whose names fit. Empty where there are no Actions, or the logs have expired. */
export async function readJobLogs(
  api: Api,
  commit: string,
  fits: (job: z.output<typeof Job>) => boolean,
): Promise<string> {
  const absent = [403, 404, 410];
  const runs = await api
    .list(z.object({ id: z.number() }), `/actions/runs?head_sha=${commit}`, 'workflow_runs')
    .catch(unless(absent, []));
  const logs: string[] = [];
  for (const { id } of runs) {
    for (const job of await api.list(Job, `/actions/runs/${id}/jobs`, 'jobs').catch(unless(absent, []))) {
      if (job.conclusion === 'success' || !fits(job)) continue;
      logs.push((await api.call('GET', `/actions/jobs/${job.id}/logs`).catch(unless(absent, { text: '' }))).text);
    }
  }
  return logs.join('\n');
}

/** Whether the forge says that the user may push. */
export async function readPermission(api: Api, user: string): Promise<boolean> {
  const path = `/collaborators/${encodeURIComponent(user)}/permission`;
  const { permission } = await api.json(z.object({ permission: z.string() }), 'GET', path);
  return ['owner', 'admin', 'maintain', 'write'].includes(permission);
}
