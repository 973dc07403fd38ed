// The config files as the Agents page knows them. No value of an `env` is in here.

import type { FenceSettings } from '../agents/agent.ts';
import type { Installed } from '../agents/harnesses.ts';
import type { JsonObject } from '../json.ts';
import type { Problem } from '../problem.ts';
import type { Payer } from '../spend.ts';
import type { PlanProblem } from '../yaml/finding.ts';

/** The config files, in the order in which they apply. `local` is the user's for one project, outside its repository. */
export const CONFIG_SCOPES = ['user', 'project', 'local'] as const;
export type ConfigScope = (typeof CONFIG_SCOPES)[number];

/** One agent's entry in one file. */
export interface Declaration {
  name: string;
  /** As written, valid or not. */
  keys: JsonObject;
  /** The names under `env`. */
  env: string[];
  /** Keys that no agent has. A misspelt `env` is among them, so their values are left out. */
  unknown: string[];
}

export interface ConfigListing {
  /** Where it is, or would be made. */
  path: string;
  /** It cannot be read as a config, so it is never written. */
  isBroken: boolean;
  agents: Declaration[];
}

export interface AgentsListing {
  files: Record<ConfigScope, ConfigListing>;
  /** What the top of the user's config says for every agent. */
  fence: FenceSettings;
  installed: Installed;
  problems: PlanProblem[];
}

/** Null removes a key or a variable. */
export interface AgentChanges {
  keys: JsonObject;
  env: Record<string, string | null>;
}

export type HealthReport =
  | { status: 'ready'; path?: string; version?: string; payer?: Payer; warning?: string }
  | { status: 'faulty'; problem: Problem }
  /** The check would run something that the repository chose, so it waits to be asked for. */
  | { status: 'held'; command: string; fingerprint: string };

/** The plans that named an agent which was renamed. */
export interface Renamed {
  changed: string[];
  /** They could not be read or written. */
  left: string[];
}
