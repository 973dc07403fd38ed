import type { Agent } from '../../../shared/agents/agent.ts';
import { hashOf } from '../../storage/hash.ts';

/** The settings that decide an agent's answers. */
export function agentIdentity(agent: Omit<Agent, 'env'>): object {
  if (agent.identity) return agent.identity;
  const { harness, model, system_prompt, cmd_template, args, read_only } = agent;
  const { sandbox, network, allowed_tools, skip_permissions } = agent;
  const access = { sandbox, network, allowed_tools, skip_permissions };
  return { harness, model, system_prompt, ...access, cmd_template, args, read_only };
}

/**
 * `now`, keeping the identity of `was`. Leaf ids depend on it, so a new permission does not make finished leaves run
 * again.
 */
export function knownAs(was: Omit<Agent, 'env'>, now: Agent): Agent {
  return hashOf(agentIdentity(was)) === hashOf(agentIdentity(now)) ? now : { ...now, identity: agentIdentity(was) };
}
