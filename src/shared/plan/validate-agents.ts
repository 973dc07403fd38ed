// Validates what tasks ask of their agents: names, sessions, safety and money.
import type { Agent } from '../agents/agent.ts';
import { agentWarnings, isReadOnly, UNPRICED_ADVICE, unpricedWarnings } from '../agents/describe.ts';
import { fallbacksOf } from '../agents/fallback.ts';
import { HARNESSES } from '../agents/harnesses.ts';
import type { ResolvedAgents } from '../agents/resolve.ts';
import { RouterError } from '../problem.ts';
import { nearestWord } from '../text.ts';
import type { Report } from '../yaml/fields.ts';
import { authorsOf, DEFAULT_REVIEWER, judgeAgentOf } from './checks.ts';
import { type Draft, type DraftTask, lineOf } from './draft.ts';
import { DEFAULT_AGENT } from './plan.ts';
import { namesPath, PATH_REWRITTEN } from './repository-path.ts';
import { defaultReviewer } from './reviewers.ts';

/** The agent of each candidate, or the task's one agent. None for a command or an approval. */
function authorNames({ kind, values }: DraftTask): string[] {
  return kind === 'agent' ? authorsOf(values.agent ?? DEFAULT_AGENT, values.best_of) : [];
}

export function namedAgent(task: DraftTask): string | undefined {
  return authorNames(task)[0];
}

/** Every agent that a task calls, with the key that names it. */
function agentsNamedBy(task: DraftTask, agents: readonly Agent[]): Map<string, string> {
  const { values } = task;
  const named = new Map<string, string>();

  const judge = judgeAgentOf(values);
  if (judge !== undefined) named.set(judge, 'judge');
  const authors = authorNames(task);
  const { review } = values;
  if (review && (review.agent !== undefined || agents.some(({ name }) => name === DEFAULT_REVIEWER))) {
    for (const author of authors) named.set(review.agent ?? defaultReviewer(agents, author).name, 'review');
  }
  const key = Array.isArray(values.best_of) ? 'best_of' : 'agent';
  for (const name of authors) named.set(name, key);
  return named;
}

/** The name of every agent that a plan calls, usable or not. */
export function agentsUsedBy({ tasks, settings }: Draft, agents: readonly Agent[]): string[] {
  const named = tasks.flatMap((task) => [...agentsNamedBy(task, agents).keys()]);
  const leavesReviewerOpen = tasks.some(({ values: { review } }) => review && review.agent === undefined);
  return [...named, ...(leavesReviewerOpen ? [DEFAULT_REVIEWER] : []), ...(settings.retries ? [DEFAULT_AGENT] : [])];
}

export function validateAgents(
  draft: Draft,
  resolved: ResolvedAgents,
  { top, maxTokens }: { top?: string; maxTokens?: number },
  report: Report,
): void {
  const agents = new Map(resolved.agents.map((agent) => [agent.name, agent]));

  const used = new Set<Agent>();
  for (const task of draft.tasks) {
    const { id, node, values } = task;
    const warn = (key: string, message: string, fix: string): void =>
      report({ severity: 'warning', line: lineOf(node, key), task: id, message, fix });
    for (const [name, key] of agentsNamedBy(task, resolved.agents)) {
      const agent = agents.get(name);
      if (!agent && !resolved.broken.includes(name)) {
        const { message, next } = new RouterError(name, [...agents.keys()]);
        const nearest = nearestWord(name, agents.keys());
        report({ line: lineOf(node, key), task: id, message, fix: nearest ? `Did you mean "${nearest}"?` : next });
      }
      for (const each of agent ? [agent, ...fallbacksOf(agent, resolved.agents)] : []) {
        if (used.has(each)) continue;
        used.add(each);
        for (const message of agentWarnings(each)) warn(key, message, 'Remove that setting unless the task needs it.');
      }
    }
    const agent = agents.get(namedAgent(task) ?? '');
    if (values.isolation === 'none' && !(agent && isReadOnly(agent))) {
      const message = `Task "${id}" runs in place: it changes your folder directly, with no patch to review.`;
      warn('isolation', message, 'Remove `isolation: none` to give it its own clone.');
    }
    for (const key of ['prompt', 'run', 'verify'] as const) {
      if (values.isolation === 'none' || !top || !namesPath([values[key] ?? []].flat().join(' '), top)) continue;
      const inCommand = `Task "${id}" names the repository's own path in its command, so it reaches outside its clone.`;
      warn(key, key === 'prompt' ? PATH_REWRITTEN : inCommand, 'Use paths relative to the repository.');
    }
  }
  const mender = draft.settings.retries ? agents.get(DEFAULT_AGENT) : undefined;
  for (const each of mender ? [mender, ...fallbacksOf(mender, resolved.agents)] : []) used.add(each);
  for (const message of unpricedWarnings(draft.budget, [...used])) {
    const severity = (draft.budget.max_tokens ?? maxTokens) === undefined ? 'error' : 'warning';
    report({ severity, line: lineOf(draft.node, 'budget'), message, fix: UNPRICED_ADVICE });
  }
  validateSessions(draft.tasks, agents, report);
}

function validateSessions(tasks: readonly DraftTask[], agents: ReadonlyMap<string, Agent>, report: Report): void {
  const authors = (task: DraftTask): Agent[] => authorNames(task).flatMap((name) => agents.get(name) ?? []);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const continuedBy = new Map<string, string>();
  for (const task of tasks) {
    const { id, node, values } = task;
    const earlier = byId.get(values.continue ?? '');
    if (!earlier) continue;
    const refuse = (reason: string, fix = 'Use `depends_on` instead.'): void => {
      const message = `Task "${id}" cannot continue "${earlier.id}": ${reason}.`;
      report({ line: lineOf(node, 'continue'), task: id, message, fix });
    };
    const [mine] = authors(task);
    // Any of the earlier task's candidates may win.
    const theirs = authors(earlier).find(({ harness }) => harness !== mine?.harness) ?? authors(earlier)[0];
    const sessionless = [theirs, mine].find((agent) => agent && !HARNESSES[agent.harness].hasSessions);
    const rival = continuedBy.get(earlier.id);
    if (earlier.kind === 'command') refuse('a command has no session');
    else if (earlier.kind === 'approval') refuse('an approval has no session');
    else if (earlier.values.for_each) refuse('`for_each` gives it a session for each item');
    else if (values.for_each) refuse('its items would all share one session');
    else if (sessionless) refuse(`the ${sessionless.harness} agent "${sessionless.name}" has no session`);
    else if (mine && theirs && mine.harness !== theirs.harness) {
      refuse(
        `${mine.harness} cannot resume a session of ${theirs.harness}`,
        `Use the agent "${theirs.name}", or \`depends_on\` instead.`,
      );
    } else if (rival !== undefined) {
      refuse(`"${rival}" continues it too, and a session runs one call at a time`, `Continue "${rival}" instead.`);
    } else continuedBy.set(earlier.id, id);
  }
}
