// What the journal keeps of a run's branch on a remote, and of its pull request.
import { plural } from '../../format.ts';
import type { Problem } from '../../problem.ts';
import type { Landed } from './events.ts';

/** Where the work goes. It names remotes and never their addresses, which may hold a password. */
export interface PullLink {
  remote: string;
  branch: string;
  /** For a pull request from someone's fork: its `owner/name`, on the host of `remote`. */
  fork?: string;
  baseRemote: string;
  base: string;
}

export interface PullPush {
  /** The run whose work it is. */
  runId: string;
  tip: string;
  commits: { id: string; taskId?: string }[];
}

export interface PullCheck {
  name: string;
  state: 'passed' | 'failed' | 'pending';
  summary: string;
  url?: string;
  /** A round has had its failure. */
  isHandled?: boolean;
}

export interface PullComment {
  id: string;
  author: string;
  body: string;
  url?: string;
  /** `text` is the line as it was when the comment was made. */
  place?: { path: string; line?: number; isOld?: boolean; text?: string };
  /**
   * `sent`: a round has had it, and that round is not pushed. `answered`: it is. `outside`: its author has no write
   * access. `talk`: it is part of the conversation, and of no review.
   */
  state: 'open' | 'sent' | 'answered' | 'resolved' | 'outside' | 'talk';
}

/** The pull request at the last look. */
export interface PullSeen {
  state: 'open' | 'closed' | 'merged';
  head: string;
  /** When that commit was pushed, or first seen. */
  since: number;
  checks: PullCheck[];
  comments: PullComment[];
  /** The files in which it conflicts with its base, and whether a round has had that. */
  conflict?: { files: string[]; isHandled: boolean };
}

export interface Pull extends PullLink {
  /** Absent until it is opened, and on a remote that is no known forge. */
  number?: number;
  /** Its page, or else the page that opens one. */
  url?: string;
  pushes: readonly PullPush[];
  /** A push that began and is not known to have arrived, with the apply that it is if it has. */
  pushing?: { push: PullPush; landed?: Landed };
  /** Digests of the descriptions that Fanfold wrote. Any other is a person's, and is left alone. */
  bodies: readonly string[];
  seen?: PullSeen;
  /** Why the last `--fix` or `--watch` stopped short. */
  problem?: Problem;
  updatedAt: number;
}

/** What makes a run a round of fixes to another run's pull request. */
export interface Round {
  /** The run that has the pull request, and the branch that this was then. */
  holder: string;
  branch: string;
  /** The commit of that branch that it starts from. */
  head: string;
  /** Of the comments, checks and conflicts that it handles. They are written with the run, so none is handled twice. */
  keys: string[];
  /** It merges this commit in. Its snapshot is that merge, with markers in `conflicts`. */
  merges?: { commit: string; name: string; conflicts: string[] };
}

export type PullFact =
  /** It replaces all that was known of an earlier branch. */
  | { type: 'pull.linked'; link: PullLink }
  | { type: 'pull.opened'; number?: number; url?: string }
  | { type: 'pull.pushing'; push: PullPush; landed?: Landed }
  | { type: 'pull.pushed'; push: PullPush }
  | { type: 'pull.described'; digest: string }
  | { type: 'pull.seen'; seen: PullSeen }
  | { type: 'pull.tended'; problem?: Problem };

export function reducePull(before: Pull | undefined, event: PullFact & { at: number }): Pull | undefined {
  if (event.type === 'pull.linked') return { ...event.link, pushes: [], bodies: [], updatedAt: event.at };
  if (!before) return undefined;
  const pull = { ...before, updatedAt: event.at };
  switch (event.type) {
    case 'pull.opened':
      return { ...pull, number: event.number, url: event.url };
    case 'pull.pushing':
      return { ...pull, pushing: { push: event.push, landed: event.landed } };
    case 'pull.pushed': {
      const { push } = event;
      const { checks = [], comments = [] } = pull.seen ?? {};
      // What passed or failed was another commit. The same checks are to be expected of this one.
      const awaited = checks.map(({ name }): PullCheck => ({ name, state: 'pending', summary: '' }));
      const fresh = { state: 'open', head: push.tip, since: event.at, checks: awaited, comments } as const;
      const seen = pull.seen?.head === push.tip ? pull.seen : fresh;
      return { ...pull, pushes: [...pull.pushes, push], pushing: undefined, problem: undefined, seen };
    }
    case 'pull.described':
      return { ...pull, bodies: [...pull.bodies, event.digest] };
    case 'pull.seen': {
      const { state } = standingOfPull(event.seen);
      return { ...pull, seen: event.seen, problem: state === 'work' || state === 'stuck' ? pull.problem : undefined };
    }
    case 'pull.tended':
      return { ...pull, problem: event.problem };
  }
}

/** `work`: a round has something to do. `stuck`: all that is wrong has had its round. `unchecked`: no check has reported. */
export type PullState = 'merged' | 'closed' | 'work' | 'stuck' | 'pending' | 'unchecked' | 'green';

export function standingOfPull({ state, checks, comments, conflict }: PullSeen): { state: PullState; words: string } {
  if (state !== 'open') return { state, words: state };
  const failed = checks.filter((check) => check.state === 'failed');
  const unanswered = comments.filter((comment) => comment.state === 'open' || comment.state === 'sent');
  const troubles = [
    ...(failed.length > 0 ? [plural(failed.length, 'failed check')] : []),
    ...(unanswered.length > 0 ? [plural(unanswered.length, 'unanswered comment')] : []),
    ...(conflict ? ['a conflict with its base'] : []),
  ];
  const isNew = [...failed, conflict].some((each) => each && !each.isHandled);
  const hasWork = isNew || unanswered.some((comment) => comment.state === 'open');
  if (troubles.length > 0) return { state: hasWork ? 'work' : 'stuck', words: troubles.join(', ') };
  if (checks.length === 0) return { state: 'unchecked', words: 'no check has reported' };
  const pending = checks.filter((check) => check.state === 'pending').length;
  return pending > 0
    ? { state: 'pending', words: `waiting for ${plural(pending, 'check')}` }
    : { state: 'green', words: 'green, with nothing unanswered' };
}
