// The plan in a tool's arguments, and what a coordinator is told of it.

import { z } from 'zod';
import { agentsCalledBy } from '../../shared/plan/reviewers.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { abbreviate, listNames } from '../../shared/text.ts';
import type { PlanProblem } from '../../shared/yaml/finding.ts';
import { DEFAULT_MAX_TASKS, MAX_TASKS } from '../../shared/yaml/limits.ts';
import { reasonsToAsk } from '../project/chat/guards.ts';
import { keepPlan, repairPlan } from '../project/chat/written-plan.ts';
import { loadPlanText } from '../project/plans/plan-file.ts';
import { planPath } from '../project/repository/project-paths.ts';
import { readTextFile } from '../storage/text-file.ts';
import { bounded, type ToolContext } from './tool.ts';

const MOST_LINES = 25;
const GIVEN = 'the plan';

export const GOAL = z.string().trim().min(1).max(4000).describe('What the person wants done, in their words.');
export const MAX_TASKS_INPUT = z
  .int()
  .min(1)
  .max(MAX_TASKS)
  .default(DEFAULT_MAX_TASKS)
  .describe('The most tasks in the plan. Later ones are cut.');
export const PLAN_INPUT = {
  plan: z
    .union([z.looseObject({}), z.string()])
    .describe('The plan, as an object that fits the schema from fanfold_decompose, or as YAML or JSON text.'),
  args: z.record(z.string(), z.string()).optional().describe('Values for the plan’s {{args.name}} templates.'),
  max_tasks: MAX_TASKS_INPUT,
};

export const PlanView = z.object({
  valid: z.boolean(),
  name: z.string().optional(),
  agents: z.array(z.string()).describe('The agents that it calls.'),
  problems: z.array(z.string()),
  repairs: z.array(z.string()).describe('What was changed in the plan as you gave it.'),
  waves: z.array(z.string()).describe('The ids of tasks that can run side by side, wave by wave.'),
  stuck: z.array(z.string()).describe('Tasks that circular dependencies keep from ever starting.'),
  needs_approval: z.array(z.string()).describe('Why a person has to approve the run. Empty if it starts at once.'),
});
type PlanView = z.infer<typeof PlanView>;

interface Given {
  plan?: string | object;
  file?: string;
  args?: Record<string, string>;
  max_tasks: number;
  max_tokens?: number;
  goal?: string;
  name?: string;
}

export function oneOfPlanAndFile({ plan, file }: Given): void {
  if ((plan === undefined) !== (file === undefined)) return;
  throw new FanfoldError('bad_input', { message: 'Give either `plan` or `file`.', next: 'Call again with just one.' });
}

/** A file is checked as it stands, like any that a person wrote. */
export async function validateGivenPlan(
  given: Given,
  { engine, project, allowCommands }: ToolContext,
): Promise<{ view: PlanView; text: string }> {
  oneOfPlanAndFile(given);
  const { args, max_tasks: maxTasks, max_tokens: maxTokens, goal } = given;
  const { text, isAsGiven, repairs } =
    given.plan === undefined
      ? { text: (await readTextFile(await planPath(project, given.file ?? ''))).text, isAsGiven: true, repairs: [] }
      : repairPlan(given.plan, { maxTasks, goal });
  const loaded = await loadPlanText(text, GIVEN, { home: engine.home, top: project.top, args, maxTasks, maxTokens });
  const { plan, waves, stuck } = loaded;
  const errorsFirst = loaded.problems.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const shown = (lines: string[]): string[] => bounded(lines, MOST_LINES);
  const view = {
    valid: plan !== undefined,
    name: plan?.name && abbreviate(plan.name, 200),
    agents: shown(plan ? agentsCalledBy(plan.tasks, loaded.agents, plan).map(({ name }) => name) : []),
    problems: shown(errorsFirst.map((problem) => problemLine(problem, isAsGiven))),
    repairs: shown(repairs),
    waves: shown(waves.map((ids) => listNames(ids))),
    stuck: shown(stuck),
    needs_approval: plan && !allowCommands ? shown(reasonsToAsk(plan, loaded)) : [],
  };
  return { view, text };
}

export async function saveGivenPlan(given: Given, call: ToolContext): Promise<{ view: PlanView; path: string }> {
  const { view, text } = await validateGivenPlan(given, call);
  if (!view.valid) {
    const repairs = view.repairs.map((each) => `repair: ${each}`);
    throw new FanfoldError('invalid_plan', {
      message: ['The plan was not saved.', ...view.problems, ...repairs].join('\n'),
      next: 'Mend the errors, and call again with the whole plan.',
    });
  }
  return { view, path: await keepPlan(call.project, given.name ?? view.name ?? given.goal ?? 'plan', text) };
}

function problemLine({ severity, file, line, task, message, fix }: PlanProblem, isAsGiven: boolean): string {
  const place = file !== GIVEN ? ` in ${file}:${line}` : isAsGiven ? ` on line ${line}` : '';
  const owner = task === undefined || message.includes(`"${task}"`) ? '' : ` (task "${task}")`;
  return `${severity}${place}${owner}: ${message}${fix ? ` ${fix}` : ''}`;
}
