import type { Agent } from './agent.ts';

type Named = Pick<Agent, 'name' | 'fallback'>;

/** The agents that take over from this one, in order. The list stops before any agent repeats. */
export function fallbacksOf<Known extends Named>(agent: Named, agents: readonly Known[]): Known[] {
  const chain: Known[] = [];
  for (let name = agent.fallback; name !== undefined && name !== agent.name; name = chain.at(-1)?.fallback) {
    const next = agents.find((each) => each.name === name);
    if (!next || chain.includes(next)) break;
    chain.push(next);
  }
  return chain;
}

/** These agents, and all that may take over from them. */
export function withFallbacks<Known extends Named>(used: readonly Known[], agents: readonly Known[]): Known[] {
  return [...new Set([...used, ...used.flatMap((agent) => fallbacksOf(agent, agents))])];
}
