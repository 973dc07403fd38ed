// From a finished run of the planner to a plan.

import { formatTokens } from '../../../shared/format.ts';
import { isRecord, type JsonObject, parseJson } from '../../../shared/json.ts';
import { droppedKey, READ_FROM_PROSE } from '../../../shared/plan/sanitize.ts';
import { validatePlan } from '../../../shared/plan/validate.ts';
import { type DraftedPlan, type Drafting, PLANNER_TASK } from '../../../shared/planner/drafting.ts';
import { GENERATED_CONTEXT_LIMIT, GENERATED_RETRIES, spellCount, tidyYaml } from '../../../shared/planner/tidy-yaml.ts';
import { FanfoldError, type Problem } from '../../../shared/problem.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { problemOf } from '../../../shared/run/model/task.ts';
import { receiptOf } from '../../../shared/run/views/report.ts';
import { abbreviate, oneLine } from '../../../shared/text.ts';
import { parseCount } from '../../../shared/yaml/count.ts';
import { loadConfig } from '../agents/config.ts';
import { type MendedTask, mendTasks, trimmedText } from './mend-tasks.ts';

const TOKENS_PER_TASK = { least: 500_000, usual: 3_000_000, most: 10_000_000 };

export function draftingOf({ info }: Run): Drafting {
  if (info.drafting) return info.drafting;
  throw new FanfoldError('bad_input', { message: `Run ${info.id} is not one of the planner's.` });
}

/** Why the run has ended with no draft. */
export function whyNoDraft(run: Run): Problem {
  const problem = run.problem ?? problemOf(findTask(run, PLANNER_TASK));
  if (run.status === 'interrupted') return { code: 'interrupted', message: 'The planner was interrupted.' };
  if (!problem || problem.code === 'cancelled') return { code: 'cancelled', message: 'The planner was stopped.' };
  if (problem.code !== 'schema') return problem;
  return {
    code: 'schema',
    message: 'The planner’s answer held no plan, even after it was asked again for the JSON alone.',
    next: 'Read what it said, then reword the goal or choose another agent.',
  };
}

/** Undefined until the planner has answered. */
export async function readDraftedPlan(home: string, run: Run): Promise<DraftedPlan | undefined> {
  const drafting = draftingOf(run);
  const task = findTask(run, PLANNER_TASK);
  const receipt = receiptOf(run, task);
  if (task.stage !== 'done' || !receipt) return undefined;

  const answer: Record<string, unknown> = isRecord(receipt.value) ? receipt.value : { tasks: receipt.value };
  const { [Array.isArray(answer.tasks) ? 'tasks' : 'agents']: entries, ...fields } = answer;
  const { name: title, notes: said, setup: proposed, max_tokens, ...rest } = fields;
  const { tasks, repairs } = mendTasks(entries, drafting, run.info.agents);
  if (parseJson(receipt.text) === undefined) repairs.unshift(READ_FROM_PROSE);
  repairs.push(
    ...Object.keys(rest).map((key) => droppedKey(key, 'the plan')),
    ...makePathsRelative(tasks, receipt.workspace),
  );
  const setup = drafting.setup ?? trimmedText(proposed);
  if (trimmedText(proposed) && trimmedText(proposed) !== setup) {
    repairs.push(`Kept the project's setup, \`${setup}\`, over the planner's: ${abbreviate(String(proposed), 200)}`);
  }
  const maxTokens = budgetFor(tasks, parseCount(max_tokens), repairs);

  const name = abbreviate(oneLine(trimmedText(title) ?? drafting.goal), 70);
  const notes = trimmedText(said);
  const text = tidyYaml(
    {
      version: 1,
      name,
      budget: { max_tokens: spellCount(maxTokens) },
      ...(setup && { setup }),
      context_limit: GENERATED_CONTEXT_LIMIT,
      tasks: tasks.map(asWritten),
    },
    [`Goal: ${abbreviate(drafting.goal, 2000)}`, ...(notes ? [`Notes: ${abbreviate(notes, 2000)}`] : [])].join('\n\n'),
  );
  const commands = [
    { purpose: 'setup', command: setup },
    ...tasks.flatMap(({ id, run: command, verify }) => [
      { purpose: id, command },
      { purpose: `verify of ${id}`, command: verify },
    ]),
  ];
  const top = run.info.project;
  const { problems, waves, stuck } = validatePlan(text, { ...(await loadConfig(home, top)), top });
  return {
    name,
    text,
    notes,
    tasks: tasks.map(({ id, agent, approval, role, depends_on }) => ({ id, agent, approval, role, depends_on })),
    commands: commands.flatMap(({ purpose, command }) => {
      if (!command) return [];
      return { purpose, command, from: command === drafting.setup || command === drafting.test ? 'project' : 'model' };
    }),
    maxTokens,
    repairs,
    problems,
    waves,
    stuck,
  };
}

/** An agent would follow a path into the planner's clone, which by then belongs to another task. */
function makePathsRelative(tasks: MendedTask[], clone: string): string[] {
  if (clone === '') return [];
  const relative = (text: string): string => text.replaceAll(`${clone}/`, '').replaceAll(clone, '.');
  return tasks.flatMap((task) => {
    const before = JSON.stringify(task);
    for (const key of ['prompt', 'run', 'verify'] as const) task[key] &&= relative(task[key]);
    task.for_each &&= task.for_each.map(relative);
    return JSON.stringify(task) === before ? [] : `Made the paths in "${task.id}" relative.`;
  });
}

function budgetFor(tasks: readonly MendedTask[], asked: number | undefined, repairs: string[]): number {
  const callsOf = ({ agent, for_each, best_of = 1, review }: MendedTask): number =>
    agent === undefined ? 0 : (for_each?.length ?? 1) * best_of * (review ? 2 : 1);
  const calls = tasks.reduce((sum, task) => sum + callsOf(task), 0) || 1;
  const { least, usual, most } = TOKENS_PER_TASK;
  if (asked === undefined) return usual * calls;
  if (asked >= least * calls && asked <= most * calls) return asked;
  const fault = `${formatTokens(asked)} is too ${asked < least * calls ? 'little' : 'much'} for these tasks`;
  repairs.push(`Set the budget to ${formatTokens(usual * calls)} tokens: ${fault}.`);
  return usual * calls;
}

function asWritten(task: MendedTask): JsonObject {
  const { id, role, agent, depends_on, for_each, when, prompt, run, approval, verify, review, best_of } = task;
  const needs = depends_on.length > 0 ? depends_on : undefined;
  const checks = { verify, retries: verify && agent ? GENERATED_RETRIES : undefined, review, best_of };
  const keys = { id, role, agent, depends_on: needs, for_each, when, prompt, run, approval, ...checks };
  return Object.fromEntries(
    Object.entries(keys).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])),
  );
}
