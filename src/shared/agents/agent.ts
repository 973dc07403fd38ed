import { RouterError } from '../problem.ts';
import type { Price } from '../spend.ts';
import type { HarnessSettings } from './harness-info.ts';
import { HARNESSES, type Harness } from './harnesses.ts';

/** An agent after all layers are merged and defaults filled in. Keys are spelled as in the config. */
export interface Agent extends HarnessSettings {
  name: string;
  harness: Harness;
  model?: string;
  bin?: string;
  system_prompt?: string;
  reserve_tokens: number;
  timeout_s: number;
  /** `fence` and `writable` are merged with the same keys at the top of the plan and of the user's config. */
  fence?: boolean;
  writable?: string[];
  /** The user's own config turns its fence off, so it may also run on a machine that has none. */
  fenceWaived?: true;
  /** Its earlier settings, if its permissions changed during a run. Leaf ids hash these, so finished work is kept. */
  identity?: object;
  env: Record<string, string>;
  args: string[];
  max_parallel?: number;
  price?: Price;
  fallback?: string;
}

/** What may be stored or shown: the values of `env` are often secrets. */
export type PublicAgent = Omit<Agent, 'env'> & { env: string[] };

export function withoutSecrets(agent: Agent): PublicAgent {
  return { ...agent, env: Object.keys(agent.env) };
}

/** The executable that an agent runs. */
export function programOf({ bin, harness, cmd_template }: Agent): string {
  return bin || (HARNESSES[harness].template ? (cmd_template?.[0] ?? '') : harness);
}

export function agentNamed<Known extends { name: string }>(agents: readonly Known[], name: string): Known {
  const agent = agents.find((each) => each.name === name);
  if (agent) return agent;
  const known = agents.map((each) => each.name);
  throw new RouterError(name, known);
}

/** These keys can be set on an agent, and at the top of a plan or of the user's config. */
export interface FenceSettings {
  fence?: boolean;
  /** Absolute, or starting with `~`. */
  writable?: string[];
}

export const DEFAULT_TIMEOUT_S = 1800;
