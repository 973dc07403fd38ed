import { DEFAULT_REVIEWER } from '../plan/checks.ts';
import { RouterError } from '../problem.ts';
import type { Agent } from './agent.ts';
import { isReadOnly } from './describe.ts';
import { readOnly } from './resolve.ts';

/**
 * Who reviews when the plan names nobody: `reviewer`, unless that is the author's own CLI and some agent uses
 * another vendor's. It is kept from writing wherever its CLI allows that.
 */
export function defaultReviewer(agents: readonly Agent[], authorName: string | undefined): Agent {
  const reviewer = agents.find(({ name }) => name === DEFAULT_REVIEWER);
  if (!reviewer)
    throw new RouterError(
      DEFAULT_REVIEWER,
      agents.map(({ name }) => name),
    );
  const own = agents.find(({ name }) => name === authorName)?.harness;
  // Nothing tells whose model is behind any other harness.
  if (reviewer.harness !== own || (own !== 'codex' && own !== 'claude')) return restricted(reviewer);
  const others = agents.filter(({ harness }) => harness !== own);
  return others.find(isReadOnly) ?? others.map(restricted).find(isReadOnly) ?? restricted(reviewer);
}

function restricted(agent: Agent): Agent {
  return isReadOnly(agent) ? agent : { ...agent, skip_permissions: undefined, ...readOnly(agent.harness) };
}
