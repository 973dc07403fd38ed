import type { Problem } from '../../problem.ts';
import type { Spend } from '../../spend.ts';
import { NO_SPEND, sumSpend, tokensOf } from '../../spend.ts';
import { abbreviate, listNames } from '../../text.ts';
import { countedTasks, nameOf } from '../model/graph.ts';
import { asItStands } from '../model/past-results.ts';
import { agentOf, changeOf, spendOf } from '../model/select.ts';
import { needsResume } from '../model/stale.ts';
import type { Run, RunStatus, TaskState } from '../model/state.ts';
import { evidenceOf, wholeEvidence } from '../rules/checks.ts';
import type { Need } from './needs.ts';
import { needsOf } from './needs.ts';
import type { PullSummary } from './pull.ts';
import { summarizePull } from './pull.ts';

/** A row in a list of runs. */
export interface RunSummary {
  id: string;
  name: string;
  project: string;
  /** The plan that it ran as written. */
  planFile?: string;
  status: RunStatus;
  needsResume?: true;
  createdAt: number;
  updatedAt: number;
  tasks: number;
  done: number;
  /** Finished tasks that changed files. */
  patches: number;
  /** Those of them that have not been applied. */
  unapplied: number;
  spend: Spend;
  /** The run is the planner's. */
  drafting: boolean;
  /** For a follow-up: the first run of its chain. */
  thread?: string;
  /** The run whose result its own takes the place of. */
  replaces?: string;
  /** The first thing that it waits for a person to answer, and how many more there are. */
  need?: Need & { more: number };
  /** Why it, or a task of it, failed. A spent budget comes first. */
  trouble?: Pick<Problem, 'code' | 'message'> & { limit?: 'tokens' | 'usd' };
  /** The required tasks that failed, as a list for a person to read. */
  failed?: string;
  /** `tasks_passed`: it has no `verify` for the whole, and each task with a patch passed its own. */
  verify?: 'passed' | 'failed' | 'tasks_passed';
  /** It has a patch that is newer than its last apply. */
  awaitsReview?: true;
  pull?: PullSummary;
  /** Its last apply went to a remote. */
  isPushed?: true;
  /** For a round of fixes: the run whose pull request it is for. */
  fixes?: string;
  isDismissed?: true;
  spending: Spending[];
}

/** What one agent spent in the quarter of an hour from `at`. Every time zone's days begin on such a quarter. */
export interface Spending {
  at: number;
  agent: string;
  spend: Spend;
}

const QUARTER_MS = 15 * 60_000;

/** The tasks whose code, as it now stands, has gone in full to the working tree or to a branch. */
export function appliedTaskIds(run: Run): Set<string> {
  const standing = run.applies.filter(({ undone }) => !undone);
  // A later apply to the same working tree may have taken some back.
  const latest = new Map(standing.map(({ applyId, branch, base, results }) => [branch ? applyId : base, results]));
  const commits = new Set([...latest.values()].flat().flatMap(({ commit, isPart }) => (isPart ? [] : commit)));
  const isApplied = (task: TaskState): boolean => commits.has(changeOf(run, task)?.commit ?? '');
  return new Set(commits.size === 0 ? [] : [...run.tasks.values()].filter(isApplied).map(({ id }) => id));
}

export function summarize(run: Run): RunSummary {
  const tasks = countedTasks(run).filter(({ stage }) => stage !== 'omitted');
  const done = tasks.filter((task) => task.stage === 'done');
  const failed = tasks.filter(({ stage, spec }) => stage === 'failed' && spec.required);
  const standing = asItStands(run);
  const hasPatch = (task: TaskState): boolean => task.stage === 'done' && !!changeOf(run, task)?.patch;
  const withPatch = run.info.drafting ? [] : countedTasks(standing).filter(hasPatch);
  const applied = appliedTaskIds(standing);
  const { source, carries, follows, reuses } = run.info;
  const [need, ...more] = needsOf(run);
  const unapplied = withPatch.filter((task) => !applied.has(task.id));
  const appliedAt = run.applies.findLast(({ undone }) => !undone)?.at ?? 0;
  return {
    id: run.info.id,
    name: run.info.name,
    project: run.info.project,
    planFile: source.kind === 'plan' && !carries && !follows ? source.file : undefined,
    status: run.status,
    ...(needsResume(run) && { needsResume: true }),
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
    tasks: tasks.length,
    done: done.length,
    patches: withPatch.length,
    unapplied: unapplied.length,
    spend: spendOf(run),
    drafting: run.info.drafting !== undefined,
    thread: follows?.thread,
    replaces: reuses ?? carries?.runId,
    need: need && { ...need, more: more.length },
    trouble: troubleOf(run),
    ...(failed.length > 0 && { failed: listNames(failed.map(nameOf), 3) }),
    verify: verifyOf(standing, withPatch),
    ...(unapplied.some(({ endedAt = run.updatedAt }) => endedAt > appliedAt) && { awaitsReview: true }),
    pull: run.pull && summarizePull(run.pull),
    ...(run.applies.findLast(({ undone }) => !undone)?.isPush && { isPushed: true }),
    fixes: run.info.round?.holder,
    isDismissed: run.isDismissed,
    spending: spendingOf(run),
  };
}

function troubleOf(run: Run): RunSummary['trouble'] {
  const ofTasks = countedTasks(run).flatMap((task) => (task.stage === 'failed' ? task.problem : []));
  const problems = [run.problem ?? [], ofTasks].flat();
  const problem = problems.find(({ code }) => code === 'budget') ?? problems[0];
  const limit = problem?.remedy?.kind === 'raise_budget' ? problem.remedy.limit : undefined;
  return problem && { code: problem.code, message: abbreviate(problem.message, 300), limit };
}

function verifyOf(run: Run, withPatch: TaskState[]): RunSummary['verify'] {
  const whole = wholeEvidence(run);
  if (whole) return whole.passed === null ? undefined : whole.passed ? 'passed' : 'failed';
  const havePassed =
    withPatch.length > 0 && withPatch.every((task) => task.spec.verify && evidenceOf(run, task).verify?.passed);
  return havePassed ? 'tasks_passed' : undefined;
}

function spendingOf(run: Run): Spending[] {
  const byKey = new Map<string, Spending>();
  for (const leaf of run.leaves.values()) {
    for (const attempt of leaf.attempts.filter(({ spend }) => tokensOf(spend) > 0 || spend.usd > 0)) {
      const [at, agent] = [attempt.reservedAt - (attempt.reservedAt % QUARTER_MS), agentOf(leaf, attempt) ?? ''];
      const key = `${at} ${agent}`;
      byKey.set(key, { at, agent, spend: sumSpend([byKey.get(key)?.spend ?? NO_SPEND, attempt.spend]) });
    }
  }
  return [...byKey.values()];
}

/** Of runs that are newest first: the same order, with the earlier runs of each thread right after its newest. */
export function byThread(runs: readonly RunSummary[]): { run: RunSummary; isEarlier: boolean }[] {
  const threads = Map.groupBy(runs, ({ id, thread }) => thread ?? id);
  return [...threads.values()].flatMap((same) => same.map((run, index) => ({ run, isEarlier: index > 0 })));
}
