import { z } from 'zod';
import { Api, ForgeError, rateLimited, unless } from './api.ts';
import {
  anyText,
  asComment,
  CommentReply,
  commitId,
  isFrom,
  PullReply,
  ReviewReply,
  readJobLogs,
  readPermission,
  readStatuses,
  reviewTexts,
  webAddress,
} from './common.ts';
import type { Forge, ForgeCheck } from './forge.ts';
import { ghTransport } from './gh.ts';

/** Only GraphQL says which threads are resolved. */
const THREADS_QUERY = `query ($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`;

const Threads = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }),
  nodes: z.array(
    z.object({
      isResolved: z.boolean(),
      comments: z.object({ nodes: z.array(z.object({ fullDatabaseId: z.coerce.number() })) }),
    }),
  ),
});
const ThreadsReply = z.object({
  data: z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads: Threads }) }) }),
});
const Errors = z.object({ errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).optional() });

const LineComment = CommentReply.extend({
  path: z.string(),
  original_line: z.int().nullish(),
  original_commit_id: commitId,
  side: z.string().nullish(),
  in_reply_to_id: z.number().nullish(),
  pull_request_review_id: z.number().nullish(),
});

const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: anyText,
  html_url: webAddress,
  output: z.object({ title: anyText, summary: anyText, text: anyText }),
});

/** The ids of the comments that begin a resolved thread. */
async function resolvedThreads(api: Api, repo: string, number: number): Promise<Set<number>> {
  const [owner, name] = repo.split('/');
  const resolved = new Set<number>();
  for (let after: string | undefined; ; ) {
    const reply = await api.call('POST', 'graphql', {
      query: THREADS_QUERY,
      variables: { owner, name, number, after },
    });
    const [error] = api.parse(Errors, 'graphql', reply).errors ?? [];
    if (error?.type?.startsWith('RATE_LIMIT')) throw rateLimited(api.host, reply.headers);
    if (error)
      throw new ForgeError(
        200,
        `${api.host} would not list the review threads: ${error.message}`,
        'Check your access to the repository.',
      );
    const { nodes, pageInfo } = api.parse(ThreadsReply, 'graphql', reply).data.repository.pullRequest.reviewThreads;
    for (const { isResolved, comments } of nodes)
      if (isResolved && comments.nodes[0]) resolved.add(comments.nodes[0].fullDatabaseId);
    if (!pageInfo.hasNextPage || !pageInfo.endCursor || pageInfo.endCursor === after) return resolved;
    after = pageInfo.endCursor;
  }
}

export function github(host: string, repo: string, signal?: AbortSignal): Forge {
  const api = new Api(ghTransport(host, signal), repo, signal);
  return {
    api,
    repo,

    async findPull(from, branch) {
      const head = encodeURIComponent(`${from.split('/', 1)}:${branch}`);
      return (await api.list(PullReply, `/pulls?state=open&head=${head}`)).find((pull) => isFrom(pull, from, branch));
    },

    openPull: (pull) => api.json(PullReply, 'POST', '/pulls', pull),

    async reviewComments(number) {
      const reviews = await api.list(ReviewReply, `/pulls/${number}/reviews`);
      const unsent = new Set(reviews.flatMap(({ id, state }) => (state === 'PENDING' ? id : [])));
      const comments = await api.list(LineComment, `/pulls/${number}/comments`);
      const resolved = comments.length > 0 ? await resolvedThreads(api, repo, number) : new Set();
      const onLines = comments
        .filter(({ pull_request_review_id: review }) => !unsent.has(review ?? 0))
        .map(({ path, original_line: line, original_commit_id: commit, side, ...comment }) => ({
          ...asComment('line', comment),
          place: { path, line: line ?? undefined, isOld: side === 'LEFT', commit },
          isResolved: resolved.has(comment.in_reply_to_id ?? comment.id),
        }));
      return [...reviewTexts(reviews), ...onLines];
    },

    async checks(commit) {
      const statuses = await readStatuses(api, commit);
      const runs = await api.list(CheckRun, `/commits/${commit}/check-runs`, 'check_runs');
      const ofRuns = runs.map(({ id, name, status, conclusion, html_url: url, output }): ForgeCheck => {
        const hasPassed = ['success', 'neutral', 'skipped'].includes(conclusion);
        return {
          name,
          // One that waits for a person's approval has not run, so an agent has nothing to mend.
          state:
            status !== 'completed' || conclusion === 'action_required' ? 'pending' : hasPassed ? 'passed' : 'failed',
          summary: output.title || conclusion,
          url,
          async readLog() {
            const log = await readJobLogs(api, commit, (job) => job.id === id || job.name === name);
            return [output.summary, output.text, log].filter(Boolean).join('\n');
          },
        };
      });
      return [...statuses.map((status) => ({ ...status, readLog: async () => '' })), ...ofRuns];
    },

    // Only someone who may push is told. To anyone else, nobody is known to have write access.
    mayWrite: (user) => readPermission(api, user).catch(unless([403, 404], false)),
  };
}
