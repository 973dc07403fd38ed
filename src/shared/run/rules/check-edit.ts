// From the tasks that a person wants to an edit that the plan's own validator has passed.

import type { Agent, PublicAgent } from '../../agents/agent.ts';
import { declaredSettings } from '../../agents/layer.ts';
import { BUILT_IN } from '../../agents/resolve.ts';
import { plural } from '../../format.ts';
import type { JsonObject } from '../../json.ts';
import type { Task } from '../../plan/plan.ts';
import { agentsCalledBy } from '../../plan/reviewers.ts';
import type { Config, ValidateOptions } from '../../plan/validate.ts';
import { inspectPlan } from '../../plan/validate.ts';
import { writtenTask } from '../../plan/written-task.ts';
import { FanfoldError } from '../../problem.ts';
import type { Budget } from '../../spend.ts';
import { mergeBudget } from '../../spend.ts';
import { isError } from '../../yaml/finding.ts';
import { nodeOf } from '../../yaml/source.ts';
import { specsOf, tasksOf } from '../model/graph.ts';
import type { TaskSpec } from '../model/spec.ts';
import type { Run } from '../model/state.ts';

/** `tasks` are as they would be written in a plan. One with the id of a task replaces it. */
export interface WantedEdit {
  tasks: JsonObject[];
  removed: string[];
}

/** The tasks that an editor shows and an edit may name. */
export function editableSpecs(run: Run): TaskSpec[] {
  return specsOf(run).filter(({ mends }) => !mends);
}

/** How the validator is to read a run's graph. The agents that the run calls stay as it has them. */
export function optionsForRun(run: Run, config: Config, others: readonly PublicAgent[] = []): ValidateOptions {
  const { agents, settings, project } = run.info;
  const configured = new Set([...BUILT_IN, ...config.layers.flatMap((layer) => layer.agents.map(({ name }) => name))]);
  const called = agentsCalledBy(specsOf(run), agents, settings);
  const own = new Map(
    [...agents.filter(({ name }) => !configured.has(name)), ...others, ...called].map((agent) => [agent.name, agent]),
  );
  const entries = [...own.values()].map((agent) => ({
    name: agent.name,
    settings: declaredSettings(agent),
    line: 1,
    keyLines: {},
  }));
  const layers = config.layers.map((layer) => ({
    ...layer,
    agents: layer.agents.filter(({ name }) => !own.has(name)),
  }));
  return {
    top: project,
    installed: config.installed,
    layers: [...layers, { agents: entries }],
    problems: config.problems.filter(({ agent }) => agent !== undefined && !own.has(agent)),
    literalIds: specsOf(run).flatMap(({ id, literal }) => (literal ? id : [])),
  };
}

/** A plan of these tasks, with as much of the run's own keys as their validation needs. */
export function planValue(tasks: JsonObject[], args: JsonObject, budget: Budget): JsonObject {
  return JSON.parse(JSON.stringify({ args, budget, tasks }));
}

interface Checking {
  options: ValidateOptions;
  args?: JsonObject;
  budget?: Budget;
  schemaProblem?: (schema: JsonObject) => string | undefined;
}

/** The specs of `wanted.tasks`, and the agents of the whole graph. Throws the validator's errors. */
export function checkEdit(
  run: Run,
  wanted: WantedEdit,
  { options, args = run.info.args, budget, schemaProblem }: Checking,
): { tasks: Task[]; agents: Agent[] } {
  const named = new Set(wanted.tasks.map(({ id }) => String(id)));
  const mend = tasksOf(run, named).find(({ spec }) => spec.mends);
  if (mend)
    throw new FanfoldError('invalid_plan', {
      message: `Nothing was changed: the run has its own task "${mend.id}".`,
      next: 'Choose another id.',
    });
  const staying = editableSpecs(run).filter(({ id }) => !named.has(id) && !wanted.removed.includes(id));
  const root = nodeOf(planValue([...staying.map(writtenTask), ...wanted.tasks], args, mergeBudget(run.budget, budget)));
  const { plan, agents, problems } = inspectPlan({ text: '', root, problems: [] }, options, schemaProblem);
  if (plan) return { tasks: plan.tasks.slice(staying.length), agents };
  const errors = problems.filter(isError);
  throw new FanfoldError('invalid_plan', {
    message: [
      `Nothing was changed, because of ${plural(errors.length, 'problem')}:`,
      ...errors.slice(0, 20).map(({ message, fix }) => `  ${message}${fix ? ` ${fix}` : ''}`),
    ].join('\n'),
  });
}

/** What a task has that no plan can say stays with it. */
export function respecified(run: Run, task: Task, added: TaskSpec['added']): TaskSpec {
  const known = run.tasks.get(task.id);
  if (!known || known.isRemoved) return { ...task, added };
  const { images, followUp, literal, added: by } = known.spec;
  return { ...task, images, followUp, literal: task.kind === 'agent' ? literal : undefined, added: by };
}
