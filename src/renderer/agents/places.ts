import type { AgentsListing, Owner } from '../../shared/agents/listing.ts';
import { resolveAgents } from '../../shared/agents/resolve.ts';
import { declarationIn } from './form.ts';

export const OWNERS: readonly Owner[] = ['user', 'project'];
export const OWNER_LABELS: Record<Owner, string> = { user: 'Only me', project: 'This project' };
export const BUILT_IN = resolveAgents([], { codex: false, claude: false }).agents.map(({ name }) => name);

export function fileName({ files }: AgentsListing, owner: Owner): string {
  return files[owner].path.replace(/^.*[\\/]/, '');
}

/** Every agent, usable or not. */
export function agentNames({ files }: AgentsListing): string[] {
  return [...new Set([...BUILT_IN, ...OWNERS.flatMap((owner) => files[owner].agents.map(({ name }) => name))])];
}

/** Where an agent is declared, in the order in which the layers apply. */
export function placesOf(listing: AgentsListing, name: string): string[] {
  const owners = OWNERS.filter((owner) => declarationIn(listing, owner, name));
  return [...(BUILT_IN.includes(name) ? ['built in'] : []), ...owners.map((owner) => fileName(listing, owner))];
}
