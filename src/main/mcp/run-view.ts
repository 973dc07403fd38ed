// A run as a coordinator reads it. The compaction hook finds `run_id`, `goal` and `agents` here, in transcripts.

import { z } from 'zod';
import { plural } from '../../shared/format.ts';
import { describeProblem, FanfoldError, type Problem, toProblem } from '../../shared/problem.ts';
import { countedTasks, findTask, itemLabel, itemsIn } from '../../shared/run/model/graph.ts';
import { goalOf, type TaskStatus, taskStatus, tokenMeter } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { agentNameOf, problemOf, questionOf } from '../../shared/run/model/task.ts';
import { isUnapproved } from '../../shared/run/rules/approvals.ts';
import { needsOf } from '../../shared/run/views/needs.ts';
import { reportOf, type TaskReport } from '../../shared/run/views/report.ts';
import { summarize } from '../../shared/run/views/summary.ts';
import { tallyOf } from '../../shared/run/views/tally.ts';
import { abbreviate } from '../../shared/text.ts';
import { findRunId, readRun } from '../reading/read-run.ts';
import { adviceFor, bounded, type ToolContext } from './tool.ts';

const TASKS_A_PAGE = 40;
const MOST_NEEDS = 10;
const LONGEST_REASON = 300;
const BY_URGENCY = ['failed', 'waiting', 'running', 'cancelled', 'pending', 'done', 'skipped'] satisfies TaskStatus[];

export const RUN_ID = z.string().describe('A run’s id, the start of one, or "last".');

export const TaskView = z.object({
  id: z.string(),
  status: z.enum(BY_URGENCY),
  agent: z.string().optional(),
  items: z.string().optional().describe('For a task with for_each: how its items stand. They are id[0], id[1]…'),
  item: z.string().optional().describe('What this item of a for_each task is about.'),
  skipped_because: z.string().optional().describe('Its `when` was false, which is no failure.'),
  files_changed: z.int().optional(),
  waiting: z.string().optional().describe('What it waits for.'),
  error: z.string().optional().describe('Starts with a code, such as budget, verify or rejected.'),
  activity: z.string().optional().describe('What it is doing now, such as verifying.'),
  verified: z.boolean().optional().describe('Whether its result passed `verify`.'),
  accepted: z.boolean().optional().describe('Whether its reviewer accepted its result.'),
  winner: z.string().optional().describe('The candidate that was chosen, and how.'),
  reused: z.boolean().optional().describe('Taken over from an earlier run, at no cost.'),
  stale: z.boolean().optional().describe('A task before it was revised. A resume runs it again.'),
});

const Need = z.object({
  kind: z.enum(['question', 'approval', 'choice']),
  task: z.string().optional().describe('Absent if the whole run waits.'),
  question: z.string(),
  command: z.string().describe('For the person, not for you. They can also answer in the Fanfold window.'),
});

export const RunView = z.object({
  run_id: z.string(),
  goal: z.string(),
  status: z.enum(['running', 'waiting', 'completed', 'failed', 'cancelled', 'interrupted']),
  agents: z.array(z.string()),
  next: z.string().describe('What to do now.'),
  waiting_for_person: z.array(Need),
  budget: z.object({
    max_tokens: z.number().optional(),
    spent_tokens: z.number(),
    free_tokens: z.number().optional(),
    max_usd: z.number().optional(),
    spent_usd: z.number().describe('Agents with no price count as 0.'),
  }),
  verified: z.boolean().optional().describe('Whether the merged result passed the plan’s `verify`.'),
  error: z.string().optional(),
  warnings: z.array(z.string()),
  proposals: z
    .array(z.string())
    .optional()
    .describe('Further tasks that agents have proposed. Only the person can accept one.'),
  task_counts: z.record(z.string(), z.int()),
  tasks: z.array(TaskView).describe('In a large run, one page of them, the most urgent first.'),
  next_offset: z.int().optional().describe('Pass it to fanfold_run_status as `offset` for more tasks.'),
});

/** A server sees the runs of its own repository only. */
export async function findRun({ engine, project }: ToolContext, name: string): Promise<Run> {
  const id = await findRunId(engine, name, project.top).catch((error) => {
    if (toProblem(error).code !== 'not_found') throw error;
  });
  const run = id ? await readRun(engine, id) : undefined;
  if (run?.info.project === project.top) return run;
  throw new FanfoldError('not_found', {
    message: `${project.top} has no run "${abbreviate(name, 80)}".`,
    next: 'fanfold_list_runs lists its runs.',
  });
}

export function shortGoal(run: Run): string {
  return abbreviate(goalOf(run), 500);
}

export function agentsOf(run: Run): string[] {
  const ofTasks = [...run.tasks.values()].flatMap((task) => agentNameOf(task) ?? []);
  const ofLeaves = [...run.leaves.values()].flatMap(({ agent }) => agent ?? []);
  return bounded([...new Set([...ofTasks, ...ofLeaves])], 20);
}

export function coded(problem: Problem, longest = LONGEST_REASON): string {
  return abbreviate(`${problem.code}: ${describeProblem({ ...problem, next: adviceFor(problem) })}`, longest);
}

export function viewTask(run: Run, report: TaskReport): z.infer<typeof TaskView> {
  const { id, status, error, receipt, waiting, reused, stale, activity, verify, review, choice, candidates } = report;
  const task = findTask(run, id);
  return {
    id,
    status,
    agent: agentNameOf(task),
    items: task.list && tallyOf(run, itemsIn(run, task)),
    item: itemLabel(task),
    skipped_because: task.stage === 'omitted' ? abbreviate(task.reason, LONGEST_REASON) : undefined,
    files_changed: receipt?.patch?.files.length,
    waiting: questionOf(task) ? 'A person' : waiting && abbreviate(waiting.message, LONGEST_REASON),
    error: error ? coded(error) : undefined,
    activity,
    verified: verify?.passed ?? undefined,
    accepted: review?.accepted ?? undefined,
    winner: choice && `${choice.candidate} of ${candidates?.length}, by ${choice.by}`,
    reused: reused || undefined,
    stale,
  };
}

export function viewRun(run: Run, offset = 0): z.infer<typeof RunView> {
  const { tasks, spend, warnings, verify, proposals } = reportOf(run, '');
  const { spent, free } = tokenMeter(run);
  const urgency = ({ status }: TaskReport): number => (tasks.length > TASKS_A_PAGE ? BY_URGENCY.indexOf(status) : 0);
  const page = tasks.toSorted((a, b) => urgency(a) - urgency(b)).slice(offset, offset + TASKS_A_PAGE);
  const byStatus = Map.groupBy(countedTasks(run), (task) => taskStatus(run, task));
  // The report's first warnings repeat the errors of the tasks and of the run.
  const others = warnings.slice(tasks.filter(({ status }) => status === 'failed').length + (run.problem ? 1 : 0));
  const lines = others.map(({ task, error }) => (task ? `${task}: ${error}` : error));
  return {
    run_id: run.info.id,
    goal: shortGoal(run),
    status: run.status,
    agents: agentsOf(run),
    next: nextStep(run),
    waiting_for_person: needsOf(run).slice(0, MOST_NEEDS),
    budget: { ...run.budget, spent_tokens: spent, free_tokens: free, spent_usd: spend.usd },
    verified: verify?.passed ?? undefined,
    error: run.problem && coded(run.problem),
    warnings: bounded(lines, 10, LONGEST_REASON),
    proposals:
      proposals &&
      bounded(
        proposals.map(({ id, prompt }) => `${id}: ${prompt}`),
        10,
      ),
    task_counts: Object.fromEntries([...byStatus].map(([status, { length }]) => [status, length])),
    tasks: page.map((task) => viewTask(run, task)),
    next_offset: offset + TASKS_A_PAGE < tasks.length ? offset + TASKS_A_PAGE : undefined,
  };
}

function nextStep(run: Run): string {
  const { id } = run.info;
  const problems = new Set([...run.tasks.values()].map((task) => problemOf(task)?.code));
  const { unapplied } = summarize(run);
  const apply =
    unapplied > 0
      ? ` The person has ${plural(unapplied, 'patch', 'patches')} to review, in the Fanfold window or with \`fanfold diff ${id}\`, and \`fanfold apply ${id}\` brings the result into their folder. Until then it is unchanged.`
      : '';
  if (needsOf(run).length > 0) {
    return 'It is waiting for a person, and you cannot answer for them. Tell them what waiting_for_person says. To go on from there, call fanfold_wait with for_answer.';
  }
  if (run.status === 'running') return 'Call fanfold_wait. Do not start the run again, or do its work yourself.';
  if (run.status === 'completed') return `Read the answers with fanfold_get_receipt, and report to the person.${apply}`;
  if (isUnapproved(run) || problems.has('rejected')) return `The person said no. Ask them what should change.${apply}`;
  if (run.status === 'cancelled')
    return `It was stopped. If the person wants it to go on, call fanfold_resume_run.${apply}`;
  if (run.status !== 'failed') return 'Call fanfold_resume_run. Nothing that has finished is paid for again.';
  if (run.problem?.code === 'conflict' || run.problem?.code === 'verify') {
    return `The tasks do not work together. Tell the person what \`error\` says.${apply}`;
  }
  return problems.has('budget')
    ? `The budget ran out. If the person agrees to more, call fanfold_resume_run with a higher limit.${apply}`
    : `Read why with fanfold_get_receipt. fanfold_resume_run tries the failed tasks again and keeps the finished ones.${apply}`;
}
