// The terms on which an agent in a chat may start or resume a run.

import { relative } from 'node:path';
import type { Agent } from '../../../shared/agents/agent.ts';
import type { Plan } from '../../../shared/plan/plan.ts';
import { agentsCalledBy } from '../../../shared/plan/reviewers.ts';
import type { RunFact } from '../../../shared/run/model/events.ts';
import type { ProposedCommand, RunInfo } from '../../../shared/run/model/spec.ts';
import { requireBudget } from '../../../shared/run/rules/limits.ts';
import { listNames } from '../../../shared/text.ts';
import type { Coordinator } from '../../client/requests.ts';
import {
  commandsBySource,
  commandsOfFence,
  commandsOfPlan,
  commandsOfRun,
  valueNotes,
} from '../consent/plan-commands.ts';
import type { FoundCommand } from '../consent/settings-commands.ts';
import type { LoadedPlan } from '../plans/plan-file.ts';
import { describeProject } from '../repository/project.ts';

/** Why a person has to approve this plan first. Empty if it only gives prompts to the person's own agents, in clones. */
export function reasonsToAsk(
  { setup, verify, tasks }: Plan,
  { ownAgents, opensFence }: Pick<LoadedPlan, 'ownAgents' | 'opensFence'>,
): string[] {
  const named = (what: string, names: readonly string[]): string[] =>
    names.length > 0 ? [`${what}: ${listNames(names)}`] : [];
  const commands = tasks.filter(({ kind, verify }) => kind === 'command' || verify).map(({ id }) => id);
  const inPlace = tasks.filter(({ isolation }) => isolation === 'none').map(({ id }) => id);
  return [
    ...(setup ? ['a `setup` command'] : []),
    ...(verify ? ['a `verify` command'] : []),
    ...named('commands', commands),
    ...named('tasks that run in place', inPlace),
    ...named('agents of its own', ownAgents),
    ...(opensFence ? ['`fence` or `writable`'] : []),
  ];
}

/** Refuses a run with no budget, and gives the fact that holds it for a person if it needs one. */
export async function admit(
  home: string,
  { folder, settings }: Pick<RunInfo, 'folder' | 'settings'>,
  loaded: LoadedPlan & { plan: Plan; file: string },
  { allowCommands }: Coordinator,
): Promise<RunFact[]> {
  const { plan, agents, ownAgents } = loaded;
  const used = agentsCalledBy(plan.tasks, agents, plan);
  requireBudget(settings.budget, used);
  if (allowCommands || reasonsToAsk(plan, loaded).length === 0) return [];

  const source = relative(folder, loaded.file);
  const inPlace = promptsInPlace(plan);
  // An agent that the plan defines is shown even if no task names it: a default may pick it.
  const own = agents.filter(({ name }) => ownAgents.includes(name));
  const definitions = own.map((each) => ({ purpose: `the agent ${each.name}`, command: definitionOf(each, source) }));
  const ofPlan = commandsOfPlan(plan);
  // A plan's commands, if it has any, already come with its fence settings.
  const ofFence = loaded.opensFence && ofPlan.length === 0 ? commandsOfFence(plan) : [];
  const project = await describeProject(folder);
  const sources = new Map(commandsBySource(home, project, plan, loaded.inherited, source));
  sources.get(source)?.push(...ofFence, ...inPlace, ...definitions);
  const shown = [...new Set([...used, ...own])];
  const planned = await commandsOfRun(home, project, shown, [...sources]);
  const commands = planned.map(({ source, purpose, command }): ProposedCommand => ({ source, purpose, command }));
  return [{ type: 'run.proposed', commands }];
}

/** Its limits are left out, since they execute nothing. */
export function definitionOf(agent: Agent, source: string): string {
  const { name: _name, reserve_tokens: _tokens, timeout_s: _seconds, env, ...keys } = agent;
  const lines = Object.entries(keys).flatMap(([key, value]) =>
    value === undefined || (key === 'args' && agent.args.length === 0) ? [] : `${key}: ${JSON.stringify(value)}`,
  );
  const names = Object.keys(env).join(', ');
  return [...lines, ...(names ? [`env: ${names} # read the values in ${source}`] : [])].join('\n');
}

export function promptsInPlace(plan: Plan): FoundCommand[] {
  return plan.tasks.flatMap((task) => {
    if (task.kind !== 'agent' || task.isolation !== 'none') return [];
    const command = `# ${task.agent} is told:\n${task.prompt}${valueNotes(plan.args, task, task.prompt)}`;
    return { purpose: `${task.id}, in your folder`, command };
  });
}
