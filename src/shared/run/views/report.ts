// What `--json` prints and scripts receive. The field names are public.

import { formatUsd, withCommas } from '../../format.ts';
import type { Json } from '../../json.ts';
import { describeProblem, type Problem } from '../../problem.ts';
import type { Budget, Spend } from '../../spend.ts';
import { listNames } from '../../text.ts';
import type { HeldEdit } from '../model/edits.ts';
import type { CandidateChoice, Wait } from '../model/events.ts';
import {
  agentOf,
  changedNothing,
  changeOf,
  interruptedLeafOf,
  isReused,
  reservedOf,
  spendOf,
  type TaskStatus,
  taskSpend,
  taskStatus,
  textOf,
  waitingLeafOf,
  workAttemptsOf,
  workersOf,
  workOf,
} from '../model/select.ts';
import type { ProposedCommand } from '../model/spec.ts';
import { isStale, needsResume } from '../model/stale.ts';
import type { Run, RunStatus, TaskState } from '../model/state.ts';
import {
  agentNameOf,
  isApproval,
  isGroup,
  itemIdsOf,
  parsedAnswerOf,
  problemOf,
  questionOf,
  waitsFor,
} from '../model/task.ts';
import { isCarried } from '../rules/carry.ts';
import { type Evidence, evidenceOf, taskActivity, wholeEvidence } from '../rules/checks.ts';
import { type CandidateReport, candidatesOf } from '../rules/contest.ts';
import { overshootOf } from '../rules/limits.ts';
import { attemptsAway } from '../rules/placement.ts';
import type { Proposal } from '../rules/proposals.ts';
import { proposalsOf } from '../rules/proposals.ts';
import { revisionsOf, standingRevision } from '../rules/revisions.ts';
import type { PullReport } from './pull.ts';
import { pullReportOf } from './pull.ts';

export interface Receipt<Value = Json> {
  /** The parsed answer of a task with a schema; otherwise the text. */
  value: Value;
  text: string;
  session_id: string | null;
  /** Null without isolation. `patch` is relative to the run's folder, or empty with no change. */
  patch: { changed: boolean; files: string[]; patch: string } | null;
  /** Where it ran. A clone is gone, or in other use, once its task has ended. */
  workspace: string;
  /** The machine of a pool that did the last of the work. Null for the one that owns the run. */
  worker: string | null;
  leaf_id: string;
  /** The one that did the last of the work. Null for a command. */
  agent: string | null;
  /** Of all its attempts, repairs, checks and candidates. */
  spend: Spend;
}

export interface TaskReport extends Evidence {
  id: string;
  status: TaskStatus;
  reused: boolean;
  error: Problem | null;
  /** Also for a task that ran and did not finish: its partial text and patch, and what it cost. */
  receipt: Receipt | null;
  waiting?: (Wait | { reason: 'question' | 'approval' | 'choice' }) & { message: string };
  /** Its agent may write, and changed nothing. */
  no_changes?: true;
  /** If a `fallback` took over: each agent that worked on it, in order. */
  worked_by?: { agent: string; spend: Spend }[];
  /** A task before it was revised. `resume` runs it again. */
  stale?: true;
  /** Its work was done on earlier inputs, and has been merged onto the present ones. */
  carried?: true;
  /** An edit has taken it out of the run. */
  removed?: true;
  /** Why it was skipped, if its `when` was false. */
  skip_reason?: string;
  /** For a task with `for_each`: the ids of its items, which have the receipts. */
  items?: string[];
  /** For one of those: the id of that task, and the value of `{{item}}`. */
  group?: string;
  item?: Json;
  /** What it is doing now, such as verifying. */
  activity?: string;
  candidates?: CandidateReport[];
  choice?: CandidateChoice;
  /** If it has had more than one: the number of the revision that stands, and of all that finished. */
  revision?: { number: number; finished: number[] };
}

export interface RunReport {
  run_id: string;
  run_dir: string;
  name: string;
  /** For a follow-up: the run before it, and the first of its thread. */
  follows?: string;
  thread?: string;
  status: RunStatus;
  spend: Spend;
  budget: Budget & { reserved_tokens: number; reserved_usd: number; over_tokens: number; over_usd: number };
  /** Whose account each agent's calls went to, where its CLI tells. A subscription's dollars are at API prices. */
  payers: { agent: string; payer: string; subscription: boolean }[];
  /** Some task is stale. */
  needs_resume?: true;
  warnings: { task: string | null; error: string }[];
  /** What a script threw, or why the engine could not go on. */
  error: Problem | null;
  result?: Json;
  /** Of a coordinator's run that needs a person: what it would execute, and their answer or null. */
  approval?: { commands: readonly ProposedCommand[]; approved: boolean | null };
  /** The plan's `verify`, on the merged result. */
  verify?: Evidence['verify'];
  /** How many times its graph has been edited. */
  edits?: number;
  /** A chat's edit that waits for a person. */
  held_edit?: Pick<HeldEdit, 'reasons' | 'commands'>;
  /** Tasks that agents have proposed, and no person has answered. */
  proposals?: Proposal[];
  pull_request?: PullReport;
  /** For a round of fixes: the run whose pull request it is for. */
  fixes?: string;
  tasks: TaskReport[];
}

export function receiptOf(run: Run, task: TaskState): Receipt | null {
  const ended = workAttemptsOf(run, task).filter((attempt) => attempt.endedAt && attempt.launchedAt);
  // A revision keeps the id of the task's own leaf, which is how a script names the receipt in `after`.
  const work = workOf(run, task).filter(({ purpose }) => purpose !== 'repair');
  const leaf = work.findLast(({ purpose }) => purpose === 'task') ?? work[0];
  if (!leaf || ended.length === 0 || task.stage === 'started') return null;
  const [text, value] = [textOf(run, task), parsedAnswerOf(task)];
  const { files = [], patch = '' } = changeOf(run, task) ?? {};
  return {
    value: value === undefined ? text : value,
    text,
    session_id: ended.findLast(({ sessionId, agent }) => sessionId && agent === ended.at(-1)?.agent)?.sessionId ?? null,
    patch: task.spec.isolation === 'none' ? null : { changed: patch !== '', files, patch },
    workspace: work.flatMap(({ attempts }) => attempts).findLast((attempt) => attempt.workspace)?.workspace ?? '',
    worker: ended.at(-1)?.worker ?? null,
    leaf_id: leaf.id,
    agent: ended.at(-1)?.agent ?? agentNameOf(task) ?? null,
    spend: taskSpend(run, task),
  };
}

/** What the task is queued for or, in an interrupted run, was. */
export function latestWaitOf(run: Run, task: TaskState): (Wait & { message: string }) | undefined {
  const leaf = waitingLeafOf(run, task) ?? interruptedLeafOf(run, task);
  if (!leaf?.wait) return undefined;
  const message = describeWait(run, leaf.wait, agentOf(leaf, leaf.attempts.at(-1)));
  return { ...leaf.wait, message: task.stage === 'started' ? message : `Interrupted. ${message}` };
}

function describeWait(run: Run, wait: Wait, agent: string | undefined): string {
  switch (wait.reason) {
    case 'pool':
      return wait.message;
    case 'slot':
      return 'Waiting for a free slot';
    case 'max_parallel':
      return `Waiting for another ${agent} task to finish`;
    case 'session':
      return 'Waiting for its session to be free';
    case 'budget':
      return `Waiting for budget: needs ${wait.needs_usd ? formatUsd(wait.needs_usd) : `${withCommas(wait.needs)} tokens`}`;
    case 'rate_limit':
    case 'outage':
      return `${wait.reason === 'outage' ? 'Outage' : 'Rate limit'} on ${agent}: ${reasonOfHold(run, wait.until)}`;
  }
}

/** What the provider said, for a task that waits until then. */
export function reasonOfHold(run: Run, until: number): string {
  return [...run.holds.values()].find((hold) => hold.until === until)?.reason ?? 'held';
}

export function reportOf(run: Run, runDir: string): RunReport {
  const [over, reserved] = [overshootOf(run), reservedOf(run)];
  return {
    run_id: run.info.id,
    run_dir: runDir,
    name: run.info.name,
    ...(run.info.follows && { follows: run.info.follows.runId, thread: run.info.follows.thread }),
    status: run.status,
    spend: spendOf(run),
    budget: {
      ...run.budget,
      reserved_tokens: reserved.tokens,
      reserved_usd: reserved.usd,
      over_tokens: over.tokens,
      over_usd: over.usd,
    },
    payers: [...run.payers].map(([agent, { name, isSubscription = false }]) => ({
      agent,
      payer: name,
      subscription: isSubscription,
    })),
    ...(needsResume(run) && { needs_resume: true }),
    warnings: warningsOf(run),
    error: run.problem ?? null,
    ...(run.info.source.kind === 'script' && { result: run.result ?? null }),
    ...(run.proposal && { approval: { approved: null, ...run.proposal } }),
    ...(run.info.settings.verify && { verify: wholeEvidence(run) }),
    ...(run.edits.length > 0 && { edits: run.edits.length }),
    ...(run.held && { held_edit: { reasons: run.held.reasons, commands: run.held.commands } }),
    ...(proposalsOf(run).length > 0 && { proposals: proposalsOf(run) }),
    ...(run.pull && { pull_request: pullReportOf(run.pull) }),
    ...(run.info.round && { fixes: run.info.round.holder }),
    tasks: [...run.tasks.values()].map((task) => taskReportOf(run, task)),
  };
}

export function taskReportOf(run: Run, task: TaskState): TaskReport {
  const question = questionOf(task);
  const [wait, activity, workers] = [latestWaitOf(run, task), taskActivity(run, task), workersOf(run, task)];
  return {
    id: task.id,
    status: taskStatus(run, task),
    reused: isReused(run, task),
    error: problemOf(task) ?? null,
    receipt: receiptOf(run, task),
    ...(wait && { waiting: wait }),
    ...(question && { waiting: { reason: isApproval(task) ? 'approval' : 'question', message: question } }),

    ...(waitsFor(task, 'choice') && {
      waiting: { reason: 'choice', message: 'Waiting for a person to choose a candidate' },
    }),
    ...(changedNothing(run, task) && { no_changes: true }),
    ...(workers.length > 0 && { worked_by: workers }),
    ...(isStale(run, task) && { stale: true }),
    ...(isCarried(run, task) && { carried: true }),
    ...(task.isRemoved && { removed: true }),
    ...(task.stage === 'omitted' && { skip_reason: task.reason }),
    ...(isGroup(task) && { items: itemIdsOf(task) }),
    ...(task.item && { group: task.item.group, item: task.item.value }),
    ...(activity && { activity }),
    ...evidenceOf(run, task),
    ...(task.candidates && { candidates: candidatesOf(run, task) }),
    ...(task.choice && { choice: task.choice }),
    ...revisionReportOf(run, task),
  };
}

function revisionReportOf(run: Run, task: TaskState): Pick<TaskReport, 'revision'> {
  const [revisions, standing] = [revisionsOf(run, task), standingRevision(run, task)];
  const finished = revisions.flatMap(({ number, index }) => (index === undefined ? [] : number));
  return standing && revisions.length > 1 ? { revision: { number: standing.number, finished } } : {};
}

function warningsOf(run: Run): RunReport['warnings'] {
  const coded = (task: string | null, problem: Problem) => ({
    task,
    error: `${problem.code}: ${describeProblem(problem)}`,
  });
  return [
    ...[...run.tasks.values()].flatMap((task) => (task.stage === 'failed' ? [coded(task.id, task.problem)] : [])),
    ...(run.problem ? [coded(null, run.problem)] : []),
    ...describeAway(run).map((error) => ({ task: null, error })),
    ...describeOvershoot(run).map((message) => coded(null, { code: 'budget', message })),
    ...run.warnings.map(({ taskId, message, lacks }) => ({
      task: taskId ?? null,
      error: lacks
        ? `${message} \`fanfold revise ${run.info.id} ${taskId} --network\` allows it and goes on.`
        : message,
    })),
  ];
}

export function describeOvershoot(run: Run): string[] {
  const { tokens, usd } = overshootOf(run);
  const amounts = [...(tokens > 0 ? [`${withCommas(tokens)} tokens`] : []), ...(usd > 0 ? [formatUsd(usd)] : [])];
  return amounts.map((amount) => `Calls in flight took the run ${amount} over its limit.`);
}

/** For a run with no owner, whose workers go on. */
export function describeAway(run: Run): string[] {
  const tasks = run.status === 'running' ? [] : [...new Set(attemptsAway(run).map(({ leaf }) => leaf.taskId))];
  if (tasks.length === 0) return [];
  return [
    `Workers still have ${listNames(tasks)}, and what they spend is not all counted yet. A resume collects that, and a stop ends it.`,
  ];
}
