// What needs a person, what is running and what is ready to review, across all repositories. The field names are public.
import { plural } from '../../format.ts';
import type { Spend } from '../../spend.ts';
import type { Need } from './needs.ts';
import type { RunSummary } from './summary.ts';

/** A run that failed with nothing to show is news for this long. */
const FAILURE_NEWS_MS = 7 * 24 * 3600_000;

export type InboxReason =
  Need['kind'] | 'budget' | 'interrupted' | 'stale' | 'failed' | 'pull_request' | 'running' | 'review';

export interface InboxItem {
  run_id: string;
  name: string;
  repo: string;
  reason: InboxReason;
  /** Its other tasks may still be at work. */
  live: boolean;
  /** The task that asks. */
  task: string | null;
  message: string;
  verify: NonNullable<RunSummary['verify']> | null;
  spend: Spend;
  /** In milliseconds since 1970. */
  updated_at: number;
  /** The next step, at a terminal. */
  command: string;
}

export const INBOX_LISTS = ['needs_you', 'running', 'ready'] as const;

export type Inbox = Record<(typeof INBOX_LISTS)[number], InboxItem[]>;

export const INBOX_TITLES: Record<keyof Inbox, string> = {
  needs_you: 'Needs you',
  running: 'Running',
  ready: 'Ready to review',
};

export const VERIFY_WORDS = { passed: 'verified', failed: 'failed verify', tasks_passed: 'each task verified' };

type Step = Pick<InboxItem, 'reason' | 'message' | 'command'> & { task?: string };

function nextStep(run: RunSummary, isReplaced: boolean, now: number): Step | undefined {
  const { id, status, need, trouble, done, tasks, unapplied } = run;
  const [progress, resume] = [`${done} of ${plural(tasks, 'task')} done`, `fanfold resume ${id}`];
  if (run.isDismissed || (isReplaced && status !== 'running')) return undefined;
  if (need) {
    const message = `${need.question}${need.more > 0 ? ` (and ${need.more} more)` : ''}`;
    return { reason: need.kind, task: need.task, message, command: need.command };
  }
  if (trouble?.code === 'budget' && (status === 'failed' || status === 'running')) {
    const first = status === 'running' ? `fanfold stop ${id} && ` : '';
    return {
      reason: 'budget',
      message: trouble.message,
      command: `${first}${resume} --max-${trouble.limit ?? 'tokens'} N`,
    };
  }
  if (status === 'running') return { reason: 'running', message: progress, command: `fanfold watch ${id}` };
  if (status === 'interrupted')
    return { reason: 'interrupted', message: `Interrupted with ${progress}`, command: resume };
  if (run.needsResume || status === 'waiting')
    return { reason: 'stale', message: 'Some tasks have to run again', command: resume };
  if (run.pull?.isWatched)
    return {
      reason: 'running',
      message: `Watching pull request ${run.pull.words}`,
      command: `fanfold pr ${id} --show`,
    };
  if (run.pull?.needsYou)
    return { reason: 'pull_request', message: `Pull request ${run.pull.words}`, command: `fanfold pr ${id} --fix` };
  if (run.awaitsReview && run.failed && status === 'failed')
    return { reason: 'failed', message: `${run.failed} failed · ${progress}`, command: `fanfold status ${id}` };
  if (run.awaitsReview) {
    const message = [plural(unapplied, 'patch', 'patches'), ...(done < tasks ? [progress] : [])].join(' · ');
    return { reason: 'review', message, command: `fanfold diff ${id}` };
  }
  if (status !== 'failed' || run.patches > 0 || now - run.updatedAt > FAILURE_NEWS_MS) return undefined;
  return {
    reason: 'failed',
    message: trouble ? `Failed: ${trouble.message}` : 'It failed.',
    command: `fanfold status ${id}`,
  };
}

export function inboxOf(runs: readonly RunSummary[], now: number): Inbox {
  // One that came to nothing leaves the earlier result as the one to review.
  const later = runs.filter(({ status, patches }) => patches > 0 || (status !== 'cancelled' && status !== 'failed'));
  const replaced = new Set(later.map(({ replaces }) => replaces));
  // A pull request that is watched or needs a person has one row, which tells of its rounds too.
  const tended = new Set(runs.flatMap(({ id, pull }) => (pull?.isWatched || pull?.needsYou ? id : [])));
  const inbox: Inbox = { needs_you: [], running: [], ready: [] };
  for (const run of runs) {
    const step = nextStep(
      run,
      (replaced.has(run.id) && !tended.has(run.id)) || (tended.has(run.fixes ?? '') && !run.need),
      now,
    );
    if (!step) continue;
    const { id: run_id, name, project: repo, verify = null, spend, updatedAt } = run;
    const list = step.reason === 'running' ? inbox.running : step.reason === 'review' ? inbox.ready : inbox.needs_you;
    list.push({
      run_id,
      name,
      repo,
      ...step,
      live: run.status === 'running' || run.pull?.isWatched === true,
      task: step.task ?? null,
      verify,
      spend,
      updated_at: updatedAt,
    });
  }
  return inbox;
}
