// Drafting is a run of one task, so the budget, the journal, stopping and resuming all apply to it.

import type { Agent } from '../../../shared/agents/agent.ts';
import { agentWarnings, isReadOnly } from '../../../shared/agents/describe.ts';
import { withCommas } from '../../../shared/format.ts';
import type { RunSettings } from '../../../shared/plan/plan.ts';
import { MAX_GOAL_LENGTH, PLANNER_MAX_TOKENS, PLANNER_TASK } from '../../../shared/planner/drafting.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { runWarning } from '../../../shared/run/model/events.ts';
import type { TaskSpec } from '../../../shared/run/model/spec.ts';
import { abbreviate, oneLine } from '../../../shared/text.ts';
import type { PlannerStart } from '../../client/requests.ts';
import { findPlanner } from '../../project/planner/find-planner.ts';
import { usualCommands } from '../../project/planner/project-facts.ts';
import { ANSWER_SCHEMA, plannerPrompt, USABLE_ANSWER } from '../../project/planner/request.ts';
import { locateProject } from '../../project/repository/project.ts';
import type { Engine } from '../../storage/engine.ts';
import type { NewRun } from './create-run.ts';

export async function newPlannerRun(engine: Engine, options: PlannerStart): Promise<NewRun> {
  const goal = checkGoal(options.goal);
  const { top, folder } = await locateProject(options.folder);
  const { agent, agents } = await findPlanner(engine.home, top, options.agent);
  const drafting = {
    goal,
    maxTasks: options.maxTasks,
    out: options.out,
    ...(await usualCommands(engine.home, top, folder)),
  };
  const budget = { ...options.budget, max_tokens: options.budget.max_tokens ?? PLANNER_MAX_TOKENS };
  const settings: RunSettings = { budget, concurrency: 1, on_rate_limit: 'wait', copy: [] };
  const task: TaskSpec = {
    kind: 'agent',
    id: PLANNER_TASK,
    agent: agent.name,
    prompt: plannerPrompt(drafting, agents),
    literal: true,
    schema: ANSWER_SCHEMA,
    accepts: USABLE_ANSWER,
    depends_on: [],
    isolation: 'worktree',
    required: true,
  };
  const name = `Planning: ${abbreviate(oneLine(goal), 60)}`;
  return {
    info: { name, project: top, folder, source: { kind: 'plan' }, args: {}, settings, contextLimit: 0, drafting },
    agents,
    tasks: [task],
    facts: warningsAbout(agent).map(runWarning),
  };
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
