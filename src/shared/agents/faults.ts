// An error in one agent's settings stands in the way only of what uses that agent.
import { isError, type PlanProblem } from '../yaml/finding.ts';
import type { Agent } from './agent.ts';

/** These names, and those that their `fallback` leads to, usable or not. */
function withFallbackNames(names: Iterable<string>, agents: readonly Agent[]): Set<string> {
  const all = new Set(names);
  const fallbacks = new Map(agents.map(({ name, fallback }) => [name, fallback]));
  for (const name of all) all.add(fallbacks.get(name) ?? name);
  return all;
}

/** The config's problems for something that uses the agents `used`. The errors of the others become warnings. */
export function problemsFor(
  problems: readonly PlanProblem[],
  used: Iterable<string>,
  agents: readonly Agent[],
): PlanProblem[] {
  const needed = withFallbackNames(used, agents);
  return problems.map(({ agent, ...problem }) =>
    agent === undefined || needed.has(agent) ? problem : { ...problem, severity: 'warning' },
  );
}

/** An agent with an error lacks the faulty setting, which may be the one that restricts it. */
export function soundAgents(agents: readonly Agent[], problems: readonly PlanProblem[]): Agent[] {
  return agents.filter(({ name }) => !problemsFor(problems, [name], agents).some(isError));
}
