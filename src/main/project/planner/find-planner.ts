import { type Agent, agentNamed } from '../../../shared/agents/agent.ts';
import { problemsFor } from '../../../shared/agents/faults.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { loadAgents } from '../agents/config.ts';
import { invalidPlan } from '../plans/plan-problems.ts';

/** The agent of that name among all of the project's. Throws if there is none, or if it or the config has errors. */
export async function findPlanner(home: string, top: string, name: string): Promise<{ agent: Agent; agents: Agent[] }> {
  const { agents, problems: all } = await loadAgents(home, top);
  const problems = problemsFor(all, [name], agents);
  if (problems.some(isError)) throw invalidPlan('the config', problems);
  return { agent: agentNamed(agents, name), agents };
}
