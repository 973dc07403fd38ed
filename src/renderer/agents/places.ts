import { BUILT_IN } from '../../shared/agents/resolve.ts';
import type { AgentsListing } from '../../shared/window/agents.ts';
import { CONFIG_SCOPES, type ConfigScope } from '../../shared/window/agents.ts';
import { baseName } from '../ui/base-name.ts';
import { declarationIn } from './form.ts';

export const SCOPE_LABELS: Record<ConfigScope, string> = {
  user: 'All my projects',
  project: 'This project',
  local: 'Only me',
};

export function fileName({ files }: AgentsListing, scope: ConfigScope): string {
  return baseName(files[scope].path);
}

/** Every agent, usable or not. */
export function agentNames({ files }: AgentsListing): string[] {
  return [...new Set([...BUILT_IN, ...CONFIG_SCOPES.flatMap((scope) => files[scope].agents.map(({ name }) => name))])];
}

/** Where an agent is declared, in the order in which the layers apply. */
export function placesOf(listing: AgentsListing, name: string): string[] {
  const owners = CONFIG_SCOPES.filter((scope) => declarationIn(listing, scope, name));
  return [...(BUILT_IN.includes(name) ? ['built in'] : []), ...owners.map((scope) => fileName(listing, scope))];
}
