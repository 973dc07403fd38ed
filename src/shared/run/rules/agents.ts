import { withFallbacks } from '../../agents/fallback.ts';
import { agentsCalledBy, type Permissions } from '../../plan/reviewers.ts';
import type { Run } from '../model/state.ts';

/** The same for a run, whose script names its agents only as it calls them. */
export function agentsOfRun<Known extends Permissions>(
  { info: { source }, tasks }: Run,
  agents: readonly Known[],
): Known[] {
  if (source.kind === 'plan') return agentsCalledBy(source.plan, agents);
  const named = new Set([...tasks.values()].map(({ agent }) => agent));
  return withFallbacks(
    agents.filter(({ name }) => named.has(name)),
    agents,
  );
}
