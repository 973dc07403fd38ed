import { FanfoldError } from '../problem.ts';
import type { Budget } from '../spend.ts';
import type { Agent } from './agent.ts';

/** An Agent or a PublicAgent. */
type Permissions = Pick<Agent, 'harness' | 'sandbox' | 'allowed_tools' | 'skip_permissions' | 'read_only' | 'fence'> & {
  args?: string[];
  cmd_template?: string[];
};

/** Claude Code's tools that change nothing on disk. */
const HARMLESS_TOOLS = new Set(['Read', 'Grep', 'Glob', 'LS', 'NotebookRead', 'WebFetch', 'WebSearch', 'TodoWrite']);
const UNGUARDED =
  /^(?:--dangerously-(?:skip-permissions|bypass-approvals-and-sandbox)|--yolo)$|danger-full-access|bypassPermissions/;

function unguardedArgument({ harness, cmd_template = [], args = [] }: Permissions): string | undefined {
  return harness === 'generic' ? undefined : [...cmd_template, ...args].find((argument) => UNGUARDED.test(argument));
}

/** Whether its CLI keeps it from writing. Nothing is known of a generic agent. */
export function isReadOnly(agent: Permissions): boolean {
  if (unguardedArgument(agent)) return false;
  if (agent.harness === 'codex') return agent.sandbox === 'read-only';
  if (agent.harness === 'acp') return agent.read_only === true;
  if (agent.harness === 'generic' || agent.skip_permissions) return false;
  return agent.allowed_tools?.every((tool) => HARMLESS_TOOLS.has(tool.replace(/\(.*/s, ''))) ?? false;
}

export function agentWarnings(agent: Permissions & { name: string }): string[] {
  const argument = unguardedArgument(agent);
  const settings = [
    agent.sandbox === 'danger-full-access' && 'no sandbox (danger-full-access)',
    agent.skip_permissions && 'no permission checks (skip_permissions)',
    argument && `its safeguards off (${argument})`,
  ];
  const isFenced = agent.fence !== false;
  const reach = isFenced ? 'only the fence holds it back' : 'it can change anything that you can';
  const warnings = settings.filter(Boolean).map((setting) => `${setting}: ${reach}`);
  if (!isFenced) warnings.push('no fence (fence: false): nothing but its own CLI keeps it out of your repository');
  return warnings.map((warning) => `The agent "${agent.name}" runs with ${warning}.`);
}

/** "codex · workspace-write" */
export function describeAgent(agent: Permissions & Pick<Agent, 'model'>): string {
  return [agent.harness, agent.model, accessOf(agent), agent.fence === false && 'no fence'].filter(Boolean).join(' · ');
}

function accessOf(agent: Permissions): string | undefined {
  const program = agent.cmd_template?.[0]?.split(/[\\/]/).at(-1);
  if (agent.harness === 'generic') return program;
  if (agent.harness === 'acp') return isReadOnly(agent) ? `${program} · read-only` : program;
  if (agent.harness === 'codex') return agent.sandbox;
  if (agent.skip_permissions) return 'no permission checks';
  if (isReadOnly(agent)) return 'read-only';
  return agent.allowed_tools?.join(', ') ?? 'edits and runs';
}

/** Only of a generic agent is it unknown what its tokens cost. */
export function isPriced(agent: Pick<Agent, 'harness' | 'price'>): boolean {
  return agent.harness !== 'generic' || agent.price !== undefined;
}

export function unpricedWarnings(budget: Budget, agents: readonly Agent[]): string[] {
  return agents
    .filter((agent) => budget.max_usd !== undefined && !isPriced(agent))
    .map(({ name }) => `The agent "${name}" is not priced, so \`max_usd\` does not limit it.`);
}

export const UNPRICED_ADVICE = 'Give the agent a `price`, such as { input: 3, output: 15 }, or set `max_tokens` too.';

/** Throws if the budget has a limit, and nothing would hold these agents to it. */
export function refuseUnlimited(budget: Budget, agents: readonly Agent[]): void {
  const message = budget.max_tokens === undefined && unpricedWarnings(budget, agents).join(' ');
  if (message) throw new FanfoldError('bad_input', { message, next: UNPRICED_ADVICE });
}
