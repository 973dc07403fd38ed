import { showCommand } from '../../plan/command-line.ts';
import type { Problem } from '../../problem.ts';
import type { ReviewVerdict } from '../model/events.ts';
import { attemptsInFlight, isCheck, leavesOf, workOf } from '../model/select.ts';
import type { Leaf, Run, TaskState } from '../model/state.ts';

export const OUTPUT_SHOWN = 3000;

/** Stands for the task of a leaf that runs the plan's `verify`. No plan can give a task this id. */
export const WHOLE_RESULT = '(merged result)';

export interface Evidence {
  verify?: {
    command: string;
    /** Null while the result as it stands has not been verified to the end. */
    passed: boolean | null;
    runs: number;
    /** A result is verified again after a rework, so a second run need not mean a failure. */
    failures: number;
    /** The end of what its last run printed. */
    output: string;
  };
  review?: {
    agent: string;
    /** Null while the result as it stands has no verdict. */
    accepted: boolean | null;
    /** Oldest first. */
    verdicts: ReviewVerdict[];
  };
}

/**
 * The `verify` ran and did not pass, as opposed to being stopped. A failed `setup` counts, since it worked before the
 * task's change.
 */
export function hasFailedVerify(leaf: Leaf | undefined): boolean {
  return leaf?.purpose === 'verify' && isVerdict(leaf.attempts.at(-1)?.problem);
}

export function isVerdict(problem: Problem | undefined): boolean {
  return problem?.code === 'command' || problem?.code === 'timeout' || problem?.code === 'setup';
}

/** The checks of the task's result, or of the earlier revision that the leaf `of` belongs to. */
export function evidenceOf(run: Run, task: TaskState, of = workOf(run, task).findLast(hasLaunched)): Evidence {
  if (!of) return {};
  const line = leavesOf(run, task).filter(
    (leaf) =>
      (leaf.origin ?? leaf.id) === (of.origin ?? of.id) && leaf.messageId === of.messageId && leaf.attempts.length > 0,
  );
  const current = line.slice(line.findLastIndex((leaf) => !isCheck(leaf) && hasLaunched(leaf)));
  const evidence: Evidence = {};

  const verifies = line.filter(({ purpose }) => purpose === 'verify');
  const verify = verifies.at(-1);
  if (verify) {
    const { endedAt, problem, text = '' } = verify.attempts.at(-1) ?? {};
    const isSettled = current.includes(verify) && endedAt !== undefined && (!problem || hasFailedVerify(verify));
    evidence.verify = {
      command: verify.command ?? '',
      passed: isSettled ? !problem : null,
      runs: verifies.length,
      failures: verifies.filter(hasFailedVerify).length,
      output: problem?.message ?? text.slice(-OUTPUT_SHOWN),
    };
  }

  const reviews = line.filter(({ purpose, repairs }) => purpose === 'review' && !repairs);
  const review = reviews.at(-1);
  if (review) {
    evidence.review = {
      agent: review.agent ?? '',
      accepted: current.includes(review) ? (review.verdict?.accepted ?? null) : null,
      verdicts: reviews.flatMap(({ verdict }) => verdict ?? []),
    };
  }
  return evidence;
}

/** The plan's `verify` on the merged result of the whole run, if it has one. */
export function wholeEvidence({ info, whole }: Run): Evidence['verify'] {
  if (!info.settings.verify) return undefined;
  const { runs = 0, failures = 0, output = '' } = whole ?? {};
  return {
    command: showCommand(info.settings.verify),
    passed: whole?.isCurrent ? whole.passed : null,
    runs,
    failures,
    output,
  };
}

export function isVerifyingWhole(run: Run): boolean {
  return run.status === 'running' && attemptsInFlight(run).some(({ leaf }) => leaf.taskId === WHOLE_RESULT);
}

export function protectedGlobs({ info }: Run, { spec }: TaskState): string[] {
  return [...(info.settings.protect ?? []), ...(spec.protect ?? [])];
}

function hasLaunched({ attempts }: Leaf): boolean {
  return attempts.some(({ launchedAt }) => launchedAt);
}

/** "verified", "accepted by reviewer", and so on. */
export function describeEvidence({ verify, review }: Evidence): string[] {
  const sentBack = review?.verdicts.filter(({ accepted }) => !accepted).length ?? 0;
  return [
    verify?.passed && `verified${verify.failures > 0 ? ` on try ${verify.failures + 1}` : ''}`,
    review?.accepted && `accepted by ${review.agent}${sentBack > 0 ? ` in round ${sentBack + 1}` : ''}`,
  ].filter((fact) => typeof fact === 'string');
}

/** What a leaf is doing, unless that is simply its task. */
export function activityOf({ purpose, agent }: Leaf): string | undefined {
  switch (purpose) {
    case 'verify':
      return 'verifying';
    case 'retry':
      return 'fixing what verify found';
    case 'review':
      return `in review by ${agent}`;
    case 'rework':
      return 'reworking after review';
    case 'judge':
      return `being judged by ${agent}`;
    default:
      return undefined;
  }
}

/** What a started task is doing now, where it does more than one thing. */
export function taskActivity(run: Run, task: TaskState): string | undefined {
  if (task.stage !== 'started') return undefined;
  const open = task.choice ? 0 : (task.candidates?.filter(({ outcome }) => !outcome).length ?? 0);
  if (open > 0) return `${open} of ${task.candidates?.length} candidates at work`;
  const leaf = run.leaves.get(task.leafIds.at(-1) ?? '');
  return leaf && activityOf(leaf);
}
