import type { Agent } from '../../shared/agents/agent.ts';
import { describeAgent } from '../../shared/agents/describe.ts';
import type { Option } from './fields.tsx';

/** The agents as options, with `current` among them even if there is no such agent. */
export function agentOptions(
  agents: readonly Agent[],
  current: string | undefined,
  { described = false } = {},
): Option[] {
  const known = agents.map(
    (agent): Option => [agent.name, described ? `${agent.name} · ${describeAgent(agent)}` : agent.name],
  );
  const isUnknown = current !== undefined && agents.every(({ name }) => name !== current);
  return isUnknown ? [[current, `${current} (unknown)`], ...known] : known;
}
