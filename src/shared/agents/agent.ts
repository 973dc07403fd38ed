import { RouterError } from '../problem.ts';
import type { Price } from '../spend.ts';

export type Harness = 'codex' | 'claude' | 'acp' | 'generic';

/** Whether an agent of this harness is started by its `cmd_template`. */
export function needsCmdTemplate(harness: unknown): harness is 'acp' | 'generic' {
  return harness === 'acp' || harness === 'generic';
}

/** An agent after all layers are merged and defaults filled in. Keys are spelled as in the config. */
export interface Agent {
  name: string;
  harness: Harness;
  model?: string;
  bin?: string;
  system_prompt?: string;
  reserve_tokens: number;
  timeout_s: number;
  sandbox?: 'read-only' | 'workspace-write' | 'danger-full-access';
  network?: boolean;
  allowed_tools?: string[];
  skip_permissions?: boolean;
  read_only?: boolean;
  /** With what the top of the plan and of the user's config say. */
  fence?: boolean;
  writable?: string[];
  /** The user's own config turns its fence off, so it may also run on a machine that has none. */
  fenceWaived?: true;
  /** What its leaves' ids are made from, where its permissions have changed since those were first made. */
  identity?: object;
  cmd_template?: string[];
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

export function agentNamed<Known extends { name: string }>(agents: readonly Known[], name: string): Known {
  const agent = agents.find((each) => each.name === name);
  if (agent) return agent;
  const known = agents.map((each) => each.name);
  throw new RouterError(name, known);
}

/** Keys of an agent, a plan and the user's config alike. */
export interface FenceSettings {
  fence?: boolean;
  /** Absolute, or starting with `~`. */
  writable?: string[];
}

export const DEFAULT_TIMEOUT_S = 1800;
