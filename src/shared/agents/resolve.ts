// Merges the layers of agent settings over the built-in agents.

import { nearestWord } from '../text.ts';
import { type Report, reportTo } from '../yaml/fields.ts';
import type { PlanProblem } from '../yaml/finding.ts';
import { type Agent, DEFAULT_TIMEOUT_S, type Harness, needsCmdTemplate } from './agent.ts';
import { isReadOnly } from './describe.ts';
import { fallbacksOf } from './fallback.ts';
import { mergeFence } from './fence.ts';
import type { AgentEntry, AgentLayer, AgentSettings } from './layer.ts';

export interface Installed {
  codex: boolean;
  claude: boolean;
}

export interface ResolvedAgents {
  agents: Agent[];
  /** Declared, but too faulty to use. */
  broken: string[];
  problems: PlanProblem[];
}

type Settings = AgentSettings & { harness: Harness };

const DEFAULT_RESERVE_TOKENS = 30_000;
/** The keys that only some harnesses have, each with those harnesses. */
const HARNESSES_OF_KEY = [
  ['sandbox', 'codex'],
  ['network', 'codex'],
  ['allowed_tools', 'claude'],
  ['skip_permissions', 'claude'],
  ['read_only', 'acp'],
  ['cmd_template', 'generic', 'acp'],
] as const;

/** The keys that belong to other harnesses than this one. */
export function foreignKeys(harness: string | undefined): string[] {
  return HARNESSES_OF_KEY.filter(([, ...owners]) => !owners.some((owner) => owner === harness)).map(([key]) => key);
}

export function readOnly(harness: Harness): Settings {
  if (harness === 'acp') return { harness, read_only: true };
  if (harness === 'codex') return { harness, sandbox: 'read-only' };
  return harness === 'claude' ? { harness, allowed_tools: ['Read', 'Grep', 'Glob'] } : { harness };
}

function builtIns({ codex, claude }: Installed): Map<string, Settings> {
  const reader = readOnly(codex && !claude ? 'codex' : 'claude');
  return new Map([
    ['coder', { harness: claude && !codex ? 'claude' : 'codex' }],
    ['reviewer', reader],
    ['planner', reader],
  ]);
}

export const BUILT_IN = [...builtIns({ codex: false, claude: false }).keys()];

export function resolveAgents(layers: readonly AgentLayer[], installed: Installed): ResolvedAgents {
  const merged = builtIns(installed);
  const problems: PlanProblem[] = [];
  const chosenByInstall = new Set(merged.keys());
  const lastEntry = new Map<string, { entry: AgentEntry; report: Report }>();
  for (const { file, agents } of layers) {
    const report = reportTo(problems, file);
    for (const entry of agents) {
      if (entry.settings.harness) chosenByInstall.delete(entry.name);
      lastEntry.set(entry.name, { entry, report });
      const settings = applyEntry(merged.get(entry.name), entry, chosenByInstall.has(entry.name), report);
      if (settings) merged.set(entry.name, settings);
    }
  }
  for (const [name, { entry, report }] of lastEntry) {
    const settings = merged.get(name);
    if (!settings || !needsCmdTemplate(settings.harness) || settings.cmd_template) continue;
    merged.delete(name);
    if (entry.keyLines.cmd_template) continue;
    report({
      line: entry.line,
      message: `The ${settings.harness} agent "${name}" has no \`cmd_template\`.`,
      fix: `Add one, such as ${settings.harness === 'acp' ? '[opencode, acp]' : '[my-agent, "{prompt}"]'}.`,
    });
  }
  const agents = [...merged].map(([name, settings]) => withDefaults(name, withFence(name, settings, layers)));
  const broken = [...lastEntry.keys()].filter((name) => !merged.has(name));
  for (const agent of agents) {
    const fault = faultOfFallback(agent, agents, broken);
    const isSetBy = ({ name, settings }: AgentEntry): boolean => name === agent.name && settings.fallback !== undefined;
    const layer = fault && layers.findLast((each) => each.agents.some(isSetBy));
    if (layer) reportTo(problems, layer.file)({ line: layer.agents.find(isSetBy)?.keyLines.fallback ?? 1, ...fault });
  }
  return { agents, broken, problems };
}

function faultOfFallback(
  agent: Agent,
  agents: Agent[],
  broken: string[],
): Pick<PlanProblem, 'message' | 'fix'> | undefined {
  const { name, fallback } = agent;
  if (fallback === undefined || broken.includes(fallback)) return undefined;
  const names = agents.map((each) => each.name);
  if (!names.includes(fallback)) {
    const nearest = nearestWord(fallback, names);
    const fix = nearest ? `Did you mean "${nearest}"?` : `Declare it, or name one of ${names.join(', ')}.`;
    return { message: `The \`fallback\` of "${name}" is "${fallback}", and there is no such agent.`, fix };
  }
  const line = [agent, ...fallbacksOf(agent, agents)];
  if (line.at(-1)?.fallback !== name) return undefined;
  const round = [...line.map((each) => each.name), name].join(' → ');
  return { message: `The \`fallback\` of "${name}" leads back to it: ${round}.`, fix: 'Remove one of those.' };
}

/** An agent's own keys come after those at the top of the files. */
function withFence(
  name: string,
  { fence, writable, ...settings }: Settings,
  layers: readonly AgentLayer[],
): Settings & Pick<Agent, 'fenceWaived'> {
  const merged = mergeFence([...layers, { fence, writable }]);
  const users = layers.find(({ isUsers }) => isUsers);
  const byUser = users?.agents.find((entry) => entry.name === name)?.settings.fence ?? users?.fence;
  const isInsistedOn = !('fence' in merged) && [...layers, { fence }].some((layer) => layer.fence);
  return {
    ...settings,
    ...merged,
    ...(isInsistedOn && { fence: true }),
    ...(merged.fence === false && byUser === false && { fenceWaived: true }),
  };
}

function applyEntry(
  earlier: Settings | undefined,
  entry: AgentEntry,
  chosenByInstall: boolean,
  report: Report,
): Settings | undefined {
  const { name, line, keyLines } = entry;
  const own = { ...entry.settings };
  const harness = own.harness ?? earlier?.harness;
  if (!harness) {
    if (!keyLines.harness)
      report({
        line,
        message: `The agent "${name}" has no \`harness\`.`,
        fix: 'Add `harness: codex`, `claude`, `acp` or `generic`.',
      });
    return undefined;
  }
  let base = earlier ?? { harness };
  if (base.harness !== harness) {
    if (harness === 'generic' && isReadOnly(base)) {
      const message = `The agent "${name}" is no longer read-only: Fanfold cannot restrict a generic agent.`;
      report({ severity: 'warning', line, message, fix: 'Restrict it through its own arguments.' });
    }
    base = moveToHarness(base, harness);
  }
  for (const [key, owner] of HARNESSES_OF_KEY) {
    if (own[key] === undefined || !foreignKeys(harness).includes(key)) continue;
    const at = keyLines[key] ?? line;
    const message = `\`${key}\` is a setting of the ${owner} harness, and the agent "${name}" uses ${harness}.`;
    if (chosenByInstall && !needsCmdTemplate(owner)) {
      // The same file must serve a teammate who has the other CLI.
      if (isReadOnly({ ...entry.settings, harness: owner })) base = { ...base, ...readOnly(harness) };
      report({ severity: 'warning', line: at, message, fix: `Add \`harness: ${owner}\` if it must be ${owner}.` });
    } else if (!keyLines.harness || own.harness) {
      report({ line: at, message, fix: `Remove it, or set \`harness: ${owner}\`.` });
    }
    delete own[key];
  }
  return { ...base, ...own, harness, env: { ...base.env, ...own.env } };
}

/** A model, a path, arguments and prices belong to one CLI. Being read-only belongs to the agent. */
function moveToHarness(settings: Settings, harness: Harness): Settings {
  const { system_prompt, reserve_tokens, timeout_s, max_parallel, env, fence, writable, fallback } = settings;
  return {
    system_prompt,
    reserve_tokens,
    timeout_s,
    max_parallel,
    env,
    fence,
    writable,
    fallback,
    ...(isReadOnly(settings) ? readOnly(harness) : { harness }),
  };
}

function withDefaults(name: string, settings: Settings): Agent {
  const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined && value !== ''));
  return {
    name,
    harness: settings.harness,
    reserve_tokens: DEFAULT_RESERVE_TOKENS,
    timeout_s: DEFAULT_TIMEOUT_S,
    ...(settings.harness === 'codex' && { sandbox: 'workspace-write' }),
    env: {},
    args: [],
    ...given,
  };
}
