// Merges the layers of agent settings over the built-in agents.

import { nearestWord } from '../text.ts';
import { type Report, reportTo } from '../yaml/fields.ts';
import type { PlanProblem } from '../yaml/finding.ts';
import { type Agent, DEFAULT_TIMEOUT_S } from './agent.ts';
import { isReadOnly } from './describe.ts';
import { fallbacksOf } from './fallback.ts';
import { mergeFence } from './fence.ts';
import {
  defaultHarnesses,
  HARNESS_NAMES,
  HARNESSES,
  type Harness,
  type Installed,
  isHarness,
  VENDOR_CLIS,
} from './harnesses.ts';
import type { AgentEntry, AgentLayer, AgentSettings } from './layer.ts';

export interface ResolvedAgents {
  agents: Agent[];
  /** Declared, but too faulty to use. */
  broken: string[];
  problems: PlanProblem[];
}

type Settings = AgentSettings & { harness: Harness };

const DEFAULT_RESERVE_TOKENS = 30_000;
/** Each key that only some harnesses have, with the harness that a message names for it. */
const KEY_OWNERS = new Map(HARNESS_NAMES.flatMap((name) => HARNESSES[name].keys.map((key) => [key, name] as const)));

/** The keys that belong to other harnesses than this one. */
export function foreignKeys(harness: string | undefined): string[] {
  return [...KEY_OWNERS.keys()].filter((key) => !isHarness(harness) || !HARNESSES[harness].keys.includes(key));
}

function readOnly(harness: Harness): Settings {
  return { harness, ...HARNESSES[harness].readOnly };
}

function builtIns(installed: Installed): Map<string, Settings> {
  const { writer, reader } = defaultHarnesses(installed);
  return new Map(Object.entries({ coder: { harness: writer }, reviewer: readOnly(reader), planner: readOnly(reader) }));
}

export const BUILT_IN = [...builtIns({}).keys()];

export function resolveAgents(layers: readonly AgentLayer[], installed: Installed): ResolvedAgents {
  const merged = builtIns(installed);
  const problems: PlanProblem[] = [];
  const chosenByInstall = new Set(merged.keys());
  const lastEntry = new Map<string, { entry: AgentEntry; report: Report }>();
  for (const { file, agents, isLocal } of layers) {
    for (const entry of agents) {
      // It adjusts an agent that the project does not have at present, as on another branch.
      if (isLocal && !merged.has(entry.name) && !entry.keyLines.harness) continue;
      const report: Report = (problem) => reportTo(problems, file)({ ...problem, agent: entry.name });
      if (entry.settings.harness) chosenByInstall.delete(entry.name);
      lastEntry.set(entry.name, { entry, report });
      const settings = applyEntry(merged.get(entry.name), entry, chosenByInstall.has(entry.name), report);
      if (settings) merged.set(entry.name, settings);
    }
  }
  for (const [name, { entry, report }] of lastEntry) {
    const settings = merged.get(name);
    const template = settings && HARNESSES[settings.harness].template;
    if (!template || settings.cmd_template) continue;
    merged.delete(name);
    if (entry.keyLines.cmd_template) continue;
    const message = `The ${settings.harness} agent "${name}" has no \`cmd_template\`.`;
    report({ line: entry.line, message, fix: `Add one, such as ${template.example}.` });
  }
  const agents = [...merged].map(([name, settings]) => withDefaults(name, withFence(name, settings, layers)));
  const broken = [...lastEntry.keys()].filter((name) => !merged.has(name));
  for (const agent of agents) {
    const fault = fallbackProblem(agent, agents, broken);
    const isSetBy = ({ name, settings }: AgentEntry): boolean => name === agent.name && settings.fallback !== undefined;
    const layer = fault && layers.findLast((each) => each.agents.some(isSetBy));
    const line = layer?.agents.find(isSetBy)?.keyLines.fallback ?? 1;
    if (layer) reportTo(problems, layer.file)({ line, agent: agent.name, ...fault });
  }
  return { agents, broken, problems };
}

function fallbackProblem(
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
  const chain = [agent, ...fallbacksOf(agent, agents)];
  if (chain.at(-1)?.fallback !== name) return undefined;
  const cycle = [...chain.map((each) => each.name), name].join(' → ');
  return { message: `The \`fallback\` of "${name}" leads back to it: ${cycle}.`, fix: 'Remove one of those.' };
}

/** An agent's own `fence` overrides the one at the top of the files. */
function withFence(
  name: string,
  { fence, writable, ...settings }: Settings,
  layers: readonly AgentLayer[],
): Settings & Pick<Agent, 'fenceWaived'> {
  const merged = mergeFence([...layers, { fence, writable }]);
  const users = layers.find(({ isUsers }) => isUsers);
  const byUser = users?.agents.find((entry) => entry.name === name)?.settings.fence ?? users?.fence;
  const isExplicitlyOn = !('fence' in merged) && [...layers, { fence }].some((layer) => layer.fence);
  return {
    ...settings,
    ...merged,
    ...(isExplicitlyOn && { fence: true }),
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
    const fix = `Add \`harness: ${HARNESS_NAMES.slice(0, -1).join('`, `')}\` or \`${HARNESS_NAMES.at(-1)}\`.`;
    if (!keyLines.harness) report({ line, message: `The agent "${name}" has no \`harness\`.`, fix });
    return undefined;
  }
  let base = earlier ?? { harness };
  if (base.harness !== harness) {
    if (!HARNESSES[harness].readOnly && isReadOnly(base)) {
      const message = `The agent "${name}" is no longer read-only: Fanfold cannot restrict a ${harness} agent.`;
      report({ severity: 'warning', line, message, fix: 'Restrict it through its own arguments.' });
    }
    base = moveToHarness(base, harness);
  }
  for (const [key, owner] of KEY_OWNERS) {
    if (own[key] === undefined || !foreignKeys(harness).includes(key)) continue;
    const at = keyLines[key] ?? line;
    const message = `\`${key}\` is a setting of the ${owner} harness, and the agent "${name}" uses ${harness}.`;
    if (chosenByInstall && VENDOR_CLIS.includes(owner)) {
      // Only a warning: the harness depends on what is installed, and a teammate may have the other CLI.
      if (isReadOnly({ ...entry.settings, harness: owner })) base = { ...base, ...readOnly(harness) };
      report({ severity: 'warning', line: at, message, fix: `Add \`harness: ${owner}\` if it must be ${owner}.` });
    } else if (!keyLines.harness || own.harness) {
      report({ line: at, message, fix: `Remove it, or set \`harness: ${owner}\`.` });
    }
    delete own[key];
  }
  return { ...base, ...own, harness, env: { ...base.env, ...own.env } };
}

/** Drops the settings that are specific to one CLI, such as the model. A read-only agent stays read-only. */
function moveToHarness(settings: Settings, harness: Harness): Settings {
  const { system_prompt, reserve_tokens, timeout_s, max_parallel, env, fence, writable, fallback } = settings;
  const kept = { system_prompt, reserve_tokens, timeout_s, max_parallel, env, fence, writable, fallback };
  return { ...kept, ...(isReadOnly(settings) ? readOnly(harness) : { harness }) };
}

function withDefaults(name: string, settings: Settings): Agent {
  const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined && value !== ''));
  return {
    name,
    harness: settings.harness,
    reserve_tokens: DEFAULT_RESERVE_TOKENS,
    timeout_s: DEFAULT_TIMEOUT_S,
    ...HARNESSES[settings.harness].defaults,
    env: {},
    args: [],
    ...given,
  };
}
