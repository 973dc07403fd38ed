// The tools for the time before a run exists.
import { relative } from 'node:path';
import { z } from 'zod';
import { type Agent, programOf } from '../../shared/agents/agent.ts';
import { isPriced, isReadOnly } from '../../shared/agents/describe.ts';
import { planJsonSchema } from '../../shared/plan/json-schema.ts';
import { findExecutable } from '../process/environment.ts';
import { loadAgents } from '../project/agents/config.ts';
import { describeAbility } from '../project/planner/request.ts';
import { formatPlanProblem } from '../project/plans/plan-problems.ts';
import { projectCommands } from '../project/repository/project-commands.ts';
import { GOAL, MAX_TASKS_INPUT, PLAN_INPUT, PlanView, saveGivenPlan, validateGivenPlan } from './given-plan.ts';
import { planningInstructions } from './instructions.ts';
import { bounded, defineTool, READS, type Tool } from './tool.ts';

const MOST_AGENTS = 50;

const AgentView = z.object({
  name: z.string(),
  harness: z.string(),
  model: z.string().optional(),
  can: z.string(),
  read_only: z.boolean(),
  installed: z.boolean().describe('If false, a task that uses it fails.'),
  priced: z.boolean().describe('Whether max_usd limits it.'),
});

function viewAgents(agents: readonly Agent[]): Promise<z.infer<typeof AgentView>[]> {
  return Promise.all(
    agents.slice(0, MOST_AGENTS).map(async (agent) => ({
      name: agent.name,
      harness: agent.harness,
      model: agent.model,
      can: describeAbility(agent),
      read_only: isReadOnly(agent),
      installed: (await findExecutable(programOf(agent), agent.env.PATH)) !== undefined,
      priced: isPriced(agent),
    })),
  );
}

const decompose = defineTool({
  name: 'fanfold_decompose',
  title: 'Plan a goal',
  description:
    'Step 1. Call this first when a goal should be split among several coding agents. It calls no model and starts nothing: it returns planning instructions, the agents and the plan schema. Then write the plan yourself and pass it to fanfold_save_plan.',
  annotations: READS,
  input: z.object({ goal: GOAL, max_tasks: MAX_TASKS_INPUT }),
  output: z.object({
    goal: z.string(),
    agents: z.array(AgentView),
    next: z.string(),
    instructions: z.string(),
    plan_schema: z.looseObject({}),
  }),
  async run({ goal, max_tasks: maxTasks }, { engine, project, allowCommands }) {
    const { agents } = await loadAgents(engine.home, project.top);
    const commands = await projectCommands(project.folder);
    return {
      goal,
      agents: await viewAgents(agents),
      next: 'Write the plan, then call fanfold_save_plan with it and this goal. Nothing has started yet.',
      instructions: planningInstructions({ ...commands, maxTasks }, agents.slice(0, MOST_AGENTS), allowCommands),
      plan_schema: { ...planJsonSchema() },
    };
  },
});

const listAgents = defineTool({
  name: 'fanfold_list_agents',
  title: 'List the agents',
  description: 'The agents that a task’s `agent` may name here, with what each can do and whether it is installed.',
  annotations: READS,
  input: z.object({}),
  output: z.object({ agents: z.array(AgentView), problems: z.array(z.string()).describe('In the config files.') }),
  async run(_args, { engine, project }) {
    const { agents, problems } = await loadAgents(engine.home, project.top);
    const lines = problems.map((problem) => formatPlanProblem(problem, 'config'));
    return { agents: await viewAgents(agents), problems: bounded(lines, 10) };
  },
});

const validatePlan = defineTool({
  name: 'fanfold_validate_plan',
  title: 'Check a plan',
  description:
    'Checks a plan, given as `plan` or as a `file`, and saves and runs nothing. Returns every problem with a fix, the repairs that saving would make, the waves of tasks that can run side by side, and whether a person will have to approve it.',
  annotations: READS,
  input: z.object({
    ...PLAN_INPUT,
    plan: PLAN_INPUT.plan.optional(),
    file: z.string().optional().describe('A plan file in the repository, instead of `plan`.'),
  }),
  output: PlanView.extend({ next: z.string() }),
  async run(args, call) {
    const { view } = await validateGivenPlan(args, call);
    const next = args.file === undefined ? 'Call fanfold_save_plan.' : 'Call fanfold_start_run with this file.';
    return { ...view, next: view.valid ? next : 'Mend the errors, and check the plan again.' };
  },
});

const savePlan = defineTool({
  name: 'fanfold_save_plan',
  title: 'Save a plan',
  description:
    'Step 2. Checks the plan and saves it in the project’s .fanfold/ folder, where the person can open and edit it. A plan with errors is not saved, and no file is ever replaced: a name that is taken gets a number. Read `repairs`, since tasks or dependencies may have been dropped. Then pass the returned `file` to fanfold_start_run.',
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.object({
    ...PLAN_INPUT,
    goal: GOAL.optional(),
    name: z.string().optional().describe('For the file. Default: from the plan’s name.'),
  }),
  output: PlanView.extend({ file: z.string(), goal: z.string().optional(), next: z.string() }),
  async run(args, call) {
    const { view, path } = await saveGivenPlan(args, call);
    const file = relative(call.project.folder, path);
    const next = `Call fanfold_start_run with the file ${file}. Nothing has started yet.`;
    return { file, goal: args.goal, ...view, next };
  },
});

export const planningTools: Tool[] = [decompose, listAgents, validatePlan, savePlan];
