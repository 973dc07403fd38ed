import { FanfoldError } from '../problem.ts';
import type { Budget } from '../spend.ts';
import type { Agent } from './agent.ts';
import type { HarnessInfo, HarnessSettings } from './harness-info.ts';
import { HARNESSES } from './harnesses.ts';

/** An Agent or a PublicAgent. */
type Permissions = HarnessSettings & Pick<Agent, 'harness' | 'fence'> & { args?: string[] };

const UNGUARDED =
  /^(?:--dangerously-(?:skip-permissions|bypass-approvals-and-sandbox)|--yolo)$|danger-full-access|bypassPermissions/;

function unguardedArgument({ harness, cmd_template = [], args = [] }: Permissions): string | undefined {
  if (HARNESSES[harness].isPlainProgram) return undefined;
  return [...cmd_template, ...args].find((argument) => UNGUARDED.test(argument));
}

/** Whether its CLI keeps it from writing. */
export function isReadOnly(agent: Permissions): boolean {
  return !unguardedArgument(agent) && HARNESSES[agent.harness].isReadOnly(agent);
}

/** The agent made read-only, as far as its harness and its arguments allow. Ask `isReadOnly` whether they did. */
export function restricted<Known extends Permissions>(agent: Known): Known {
  const { unsafe, readOnly } = HARNESSES[agent.harness];
  return isReadOnly(agent) ? agent : { ...agent, ...(unsafe && { [unsafe.key]: undefined }), ...readOnly };
}

/** The setting with which the agent turns off its CLI's safeguards, if it does. */
export function unsafeSetting(agent: Permissions): HarnessInfo['unsafe'] {
  const { unsafe } = HARNESSES[agent.harness];
  return unsafe && agent[unsafe.key] === unsafe.value ? unsafe : undefined;
}

export function agentWarnings(agent: Permissions & { name: string }): string[] {
  const argument = unguardedArgument(agent);
  const settings = [unsafeSetting(agent)?.warning, argument && `its safeguards off (${argument})`];
  const isFenced = agent.fence !== false;
  const reach = isFenced ? 'only the fence holds it back' : 'it can change anything that you can';
  const warnings = settings.filter(Boolean).map((setting) => `${setting}: ${reach}`);
  if (!isFenced) warnings.push('no fence (fence: false): nothing but its own CLI keeps it out of your repository');
  return warnings.map((warning) => `The agent "${agent.name}" runs with ${warning}.`);
}

/** "codex · workspace-write" */
export function describeAgent(agent: Permissions & Pick<Agent, 'model'>): string {
  const program = agent.cmd_template?.[0]?.split(/[\\/]/).at(-1);
  const access = HARNESSES[agent.harness].describeAccess(agent, isReadOnly(agent), program);
  return [agent.harness, agent.model, access, agent.fence === false && 'no fence'].filter(Boolean).join(' · ');
}

/** Whether the cost of its tokens is known. */
export function isPriced({ harness, price }: Pick<Agent, 'harness' | 'price'>): boolean {
  return HARNESSES[harness].providers.length > 0 || price !== undefined;
}

export function unpricedWarnings(budget: Budget, agents: readonly Agent[]): string[] {
  return agents
    .filter((agent) => budget.max_usd !== undefined && !isPriced(agent))
    .map(({ name }) => `The agent "${name}" is not priced, so \`max_usd\` does not limit it.`);
}

export const UNPRICED_ADVICE = 'Give the agent a `price`, such as { input: 3, output: 15 }, or set `max_tokens` too.';

/** Throws if the budget's only limit is in dollars and one of these agents has no price. */
export function refuseUnlimited(budget: Budget, agents: readonly Agent[]): void {
  const message = budget.max_tokens === undefined && unpricedWarnings(budget, agents).join(' ');
  if (message) throw new FanfoldError('bad_input', { message, next: UNPRICED_ADVICE });
}
