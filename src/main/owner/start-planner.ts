// Drafting is a run of one task, so the budget, the journal, stopping and resuming all apply to it.

import { type Agent, agentNamed, withoutSecrets } from '../../shared/agents/agent.ts';
import { agentWarnings, isReadOnly } from '../../shared/agents/describe.ts';
import { withCommas } from '../../shared/format.ts';
import type { Plan, RunSettings } from '../../shared/plan/plan.ts';
import { type Drafting, MAX_GOAL_LENGTH, PLANNER_MAX_TOKENS, PLANNER_TASK } from '../../shared/planner/drafting.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { type RunInfo, runWarning } from '../../shared/run/model/events.ts';
import type { Budget } from '../../shared/spend.ts';
import { abbreviate, oneLine } from '../../shared/text.ts';
import { isError } from '../../shared/yaml/finding.ts';
import { loadAgents } from '../project/agents/config.ts';
import { ANSWER_SCHEMA, plannerPrompt, USABLE_ANSWER } from '../project/planner/request.ts';
import { invalidPlan } from '../project/plans/plan-problems.ts';
import { locateProject } from '../project/repository/project.ts';
import { projectCommands } from '../project/repository/project-commands.ts';
import type { Engine } from '../storage/engine.ts';
import type { RunHandle } from './drive-run.ts';
import { launchPlan, newRunId } from './start-run.ts';

interface PlannerOptions extends Pick<Drafting, 'goal' | 'maxTasks' | 'out'> {
  folder: string;
  agent: string;
  budget: Budget;
}

/** The agent of that name among all of the project's. Throws if there is none, or if the config has errors. */
export async function findPlanner(home: string, top: string, name: string): Promise<{ agent: Agent; agents: Agent[] }> {
  const { agents, problems } = await loadAgents(home, top);
  if (problems.some(isError)) throw invalidPlan('the config', problems);
  return { agent: agentNamed(agents, name), agents };
}

/** If it throws, nothing has run and no run exists. */
export async function startPlanner(engine: Engine, options: PlannerOptions): Promise<RunHandle> {
  const goal = checkGoal(options.goal);
  const { top, folder } = await locateProject(options.folder);
  const { agent, agents } = await findPlanner(engine.home, top, options.agent);
  const drafting = { goal, maxTasks: options.maxTasks, out: options.out, ...(await projectCommands(folder)) };
  const budget = { ...options.budget, max_tokens: options.budget.max_tokens ?? PLANNER_MAX_TOKENS };
  const settings: RunSettings = { budget, concurrency: 1, on_rate_limit: 'wait', copy: [] };
  const plan: Plan = {
    ...settings,
    // A template expands once, so braces in the goal stay as they were typed.
    args: { request: plannerPrompt(drafting, agents) },
    context_limit: 0,
    layout: {},
    tasks: [
      {
        kind: 'agent',
        id: PLANNER_TASK,
        agent: agent.name,
        prompt: '{{args.request}}',
        schema: ANSWER_SCHEMA,
        accepts: USABLE_ANSWER,
        depends_on: [],
        isolation: 'worktree',
        required: true,
      },
    ],
  };
  const info: RunInfo = {
    id: newRunId(),
    name: `Planning: ${abbreviate(oneLine(goal), 60)}`,
    project: top,
    folder,
    source: { kind: 'plan', plan },
    settings,
    agents: agents.map(withoutSecrets),
    drafting,
  };
  const warnings = warningsAbout(agent).map(runWarning);
  return launchPlan(engine, { info, plan, agents, warnings });
}

function checkGoal(typed: string): string {
  const goal = typed.trim();
  if (goal === '') {
    throw new FanfoldError('bad_input', { message: 'The goal is empty.', next: 'Say what you want done.' });
  }
  if (goal.length <= MAX_GOAL_LENGTH) return goal;
  throw new FanfoldError('bad_input', {
    message: `The goal is over the limit of ${withCommas(MAX_GOAL_LENGTH)} characters.`,
    next: 'Put the details in a file in the repository, and name it in the goal.',
  });
}

function warningsAbout(agent: Agent): string[] {
  const warnings = agentWarnings(agent);
  if (warnings.length > 0 || isReadOnly(agent)) return warnings;
  return [`The agent "${agent.name}" is not read-only. It works in a clone, and its edits are not used.`];
}
