import { type Agent, agentNamed } from '../agents/agent.ts';
import { isReadOnly, restricted } from '../agents/describe.ts';
import { withFallbacks } from '../agents/fallback.ts';
import { type Installed, VENDOR_CLIS } from '../agents/harnesses.ts';
import type { AgentLayer } from '../agents/layer.ts';
import { resolveAgents } from '../agents/resolve.ts';
import { DEFAULT_REVIEWER, judgeAgentOf } from './checks.ts';
import type { RunSettings, Task } from './plan.ts';
import { DEFAULT_AGENT } from './plan.ts';

/** An Agent or a PublicAgent. */
type Permissions = Omit<Agent, 'env'>;

/**
 * Who reviews when the plan names nobody: `reviewer`, unless that is the author's own CLI and some agent uses
 * another vendor's. It is kept from writing wherever its CLI allows that.
 */
export function defaultReviewer<Known extends Permissions>(
  agents: readonly Known[],
  authorName: string | undefined,
): Known {
  const reviewer = agentNamed(agents, DEFAULT_REVIEWER);
  const own = agents.find(({ name }) => name === authorName)?.harness;
  // Nothing tells whose model is behind any other harness.
  if (reviewer.harness !== own || !VENDOR_CLIS.includes(own)) return restricted(reviewer);
  const others = agents.filter(({ harness }) => harness !== own && VENDOR_CLIS.includes(harness));
  return others.find(isReadOnly) ?? others.map(restricted).find(isReadOnly) ?? restricted(reviewer);
}

/** Adds a reviewer on each installed CLI that no agent uses, so that there is another vendor to ask. */
export function withSpareReviewers(
  agents: readonly Agent[],
  installed: Installed,
  layers: readonly AgentLayer[],
): Agent[] {
  const topKeys = layers.map((layer) => ({ ...layer, agents: [] }));
  const spares = VENDOR_CLIS.flatMap((cli) => {
    const name = `${cli}-reviewer`;
    if (!installed[cli] || agents.some((agent) => agent.harness === cli || agent.name === name)) return [];
    const builtIn = resolveAgents(topKeys, { [cli]: true }).agents;
    return builtIn.flatMap((agent) => (agent.name === DEFAULT_REVIEWER ? { ...agent, name } : []));
  });
  return [...agents, ...spares];
}

/** Every agent that these tasks may call: to work, to review, to judge or, with the plan's `retries`, to mend. */
export function agentsCalledBy<Known extends Permissions>(
  tasks: readonly Task[],
  agents: readonly Known[],
  { retries, mender = DEFAULT_AGENT }: Pick<RunSettings, 'retries' | 'mender'>,
): Known[] {
  const called = new Set(
    tasks.flatMap((task) => {
      if (task.kind !== 'agent') return [];
      const { agent, best_of: authors = [agent], review } = task;
      const reviewers = review ? authors.map((author) => review.agent ?? defaultReviewer(agents, author).name) : [];
      return [...authors, ...reviewers, judgeAgentOf(task)];
    }),
  );
  if (retries) called.add(mender);
  return withFallbacks(
    agents.filter(({ name }) => called.has(name)),
    agents,
  );
}
