import type { Agent } from '../../shared/agents/agent.ts';
import type { Json, JsonObject } from '../../shared/json.ts';
import type { Command } from '../../shared/plan/plan.ts';
import type { LeafInfo } from '../../shared/run/model/events.ts';
import type { AttemptPlace } from '../executor/open-workspace.ts';
import type { Call } from '../harness/common/call.ts';
import { hashOf } from '../storage/hash.ts';

/** What a plan or a script asks for. Slots, budget and resume know nothing else. */
export interface LeafRequest {
  leaf: LeafInfo;
  /** The task's id, or a script's label. */
  label: string;
  call: Call;
  /** Says all that the session would have known, should the CLI have lost it. */
  promptWithoutSession?: string;
  place: AttemptPlace;
  /** What an answer must fit, where that is less than the call's schema asks for. */
  accepts?: JsonObject;
  reserveTokens: number;
  timeoutS: number;
}

interface LeafInputs {
  label: string;
  /** Its prompt holds no path that differs from run to run. */
  call: Call;
  /** Whatever else it can read: texts that the prompt has only in part, the folder that it starts in. */
  also: Json[];
  setup: Command | undefined;
  continuesLeaf: string | undefined;
  /** Absent in place. A tree rather than a commit, since equal files are equal work. */
  startTree: string | undefined;
}

/** A leaf's id. Stored runs depend on this recipe: add to it only what is absent by default. */
export function leafIdentity({ label, call, also, setup, continuesLeaf, startTree }: LeafInputs): string {
  const surroundings = { label, also, setup, continuesLeaf, startTree };
  if (call.kind === 'command') return hashOf({ ...surroundings, command: call.command });
  return hashOf({ ...surroundings, agent: agentIdentity(call.agent), prompt: call.prompt, schema: call.schema });
}

/** The settings that decide an agent's answers. */
export function agentIdentity(agent: Omit<Agent, 'env'>): object {
  if (agent.identity) return agent.identity;
  const { harness, model, system_prompt, sandbox, network, allowed_tools, skip_permissions, cmd_template, args } =
    agent;
  return {
    harness,
    model,
    system_prompt,
    sandbox,
    network,
    allowed_tools,
    skip_permissions,
    cmd_template,
    args,
    read_only: agent.read_only,
  };
}

/** `now`, with the leaf ids that `was` had, so that granting it something pays for no finished work again. */
export function knownAs(was: Omit<Agent, 'env'>, now: Agent): Agent {
  return hashOf(agentIdentity(was)) === hashOf(agentIdentity(now)) ? now : { ...now, identity: agentIdentity(was) };
}
