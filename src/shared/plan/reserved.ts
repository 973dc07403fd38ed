import type { Agent } from '../agents/agent.ts';
import { authorsOf, DEFAULT_REVIEWER, judgeAgentOf } from './checks.ts';
import type { Draft, DraftTask } from './draft.ts';
import { itemsOf } from './fan-out.ts';
import { DEFAULT_AGENT } from './plan.ts';
import { defaultReviewer } from './reviewers.ts';

/**
 * What a plan reserves if every check passes the first time: each candidate, its review, and the judge, for each item.
 * A list that only the run can know counts as one item.
 */
export function reservedTokens({ tasks, args }: Draft, agents: readonly Agent[]): number {
  const byName = new Map<string | undefined, number>(agents.map(({ name, reserve_tokens }) => [name, reserve_tokens]));
  const reserveOf = (name: string | undefined): number => byName.get(name) ?? 0;

  function forOneItem({ values }: DraftTask): number {
    const { agent = DEFAULT_AGENT, best_of, review, reserve_tokens } = values;
    const forReview = (author: string): number => {
      if (!review) return 0;
      if (review.agent !== undefined) return reserveOf(review.agent);
      return byName.has(DEFAULT_REVIEWER) ? defaultReviewer(agents, author).reserve_tokens : 0;
    };
    return authorsOf(agent, best_of).reduce(
      (sum, author) => sum + (reserve_tokens ?? reserveOf(author)) + forReview(author),
      reserveOf(judgeAgentOf(values)),
    );
  }

  function itemCount({ values: { for_each } }: DraftTask): number {
    try {
      return for_each === undefined ? 1 : itemsOf(for_each, { args, tasks: new Map() }).length;
    } catch {
      return 1;
    }
  }

  return tasks.reduce((sum, task) => sum + (task.kind === 'agent' ? forOneItem(task) * itemCount(task) : 0), 0);
}
