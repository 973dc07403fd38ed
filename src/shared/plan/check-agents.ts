// Checks on what tasks ask of their agents: names, sessions, safety and money.
import type { Agent } from '../agents/agent.ts';
import { agentWarnings, isReadOnly, unpricedWarnings } from '../agents/describe.ts';
import type { ResolvedAgents } from '../agents/resolve.ts';
import { RouterError } from '../problem.ts';
import { nearestWord } from '../text.ts';
import { type Draft, type DraftTask, lineOf } from './draft.ts';
import type { Report } from './fields.ts';
import { DEFAULT_AGENT } from './plan.ts';
import { namesPath, PATH_REWRITTEN } from './repository-path.ts';

export function agentNameOf({ kind, values }: DraftTask): string | undefined {
  return kind === 'agent' ? (values.agent ?? DEFAULT_AGENT) : undefined;
}

export function checkAgents(draft: Draft, resolved: ResolvedAgents, top: string | undefined, report: Report): void {
  const names = new Map(draft.tasks.map((task) => [task.id, agentNameOf(task)]));
  const agents = new Map(resolved.agents.map((agent) => [agent.name, agent]));
  const agentOf = (id: string): Agent | undefined => agents.get(names.get(id) ?? '');
  const used = new Set<Agent>();
  for (const task of draft.tasks) {
    const { id, node, values } = task;
    const warn = (key: string, message: string, fix: string): void =>
      report({ severity: 'warning', line: lineOf(node, key), task: id, message, fix });
    const name = names.get(id);
    const agent = agentOf(id);
    if (name !== undefined && !agent && !resolved.broken.includes(name)) {
      const { message, next } = new RouterError(name, [...agents.keys()]);
      const nearest = nearestWord(name, agents.keys());
      report({ line: lineOf(node, 'agent'), task: id, message, fix: nearest ? `Did you mean "${nearest}"?` : next });
    }
    if (agent && !used.has(agent)) {
      used.add(agent);
      for (const message of agentWarnings(agent))
        warn('agent', message, 'Remove that setting unless the task needs it.');
    }
    if (values.isolation === 'none' && !(agent && isReadOnly(agent))) {
      const message = `Task "${id}" runs in place: it changes your folder directly, with no patch to review.`;
      warn('isolation', message, 'Remove `isolation: none` to give it its own clone.');
    }
    if (values.isolation !== 'none' && top && namesPath(values.prompt ?? '', top)) {
      warn('prompt', PATH_REWRITTEN, 'Use paths relative to the repository.');
    }
    if (values.isolation !== 'none' && top && namesPath([values.run ?? []].flat().join(' '), top)) {
      const message = `Task "${id}" names the repository's own path in its command, so it reaches outside its clone.`;
      warn('run', message, 'Use paths relative to the repository.');
    }
  }
  for (const message of unpricedWarnings(draft.budget, [...used])) {
    const fix = 'Give the agent a `price`, or set `max_tokens`.';
    report({ severity: 'warning', line: lineOf(draft.node, 'budget'), message, fix });
  }
  checkSessions(draft.tasks, agentOf, report);
}

function checkSessions(tasks: readonly DraftTask[], agentOf: (id: string) => Agent | undefined, report: Report): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const continuedBy = new Map<string, string>();
  for (const { id, node, values } of tasks) {
    const earlier = byId.get(values.continue ?? '');
    if (!earlier) continue;
    const refuse = (reason: string, fix: string): void =>
      report({
        line: lineOf(node, 'continue'),
        task: id,
        message: `Task "${id}" cannot continue "${earlier.id}": ${reason}.`,
        fix,
      });
    const [mine, theirs] = [agentOf(id), agentOf(earlier.id)];
    const generic = [theirs, mine].find((agent) => agent?.harness === 'generic');
    const rival = continuedBy.get(earlier.id);
    if (earlier.kind === 'command') refuse('a command has no session', 'Use `depends_on` instead.');
    else if (generic) refuse(`the generic agent "${generic.name}" has no session`, 'Use `depends_on` instead.');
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
