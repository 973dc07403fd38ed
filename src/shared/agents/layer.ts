// Reads the `agents:` section of one config or plan file.

import { z } from 'zod';
import type { Price } from '../spend.ts';
import {
  argv,
  count,
  dollars,
  field,
  flag,
  map,
  oneOf,
  type Report,
  readFields,
  readValue,
  seconds,
  text,
  type Values,
  word,
  words,
} from '../yaml/fields.ts';
import type { SourceNode } from '../yaml/source.ts';
import type { FenceSettings, PublicAgent } from './agent.ts';
import { FENCE_KEYS } from './fence.ts';
import { HARNESS_NAMES } from './harnesses.ts';

export const AGENT_KEYS = {
  harness: field(oneOf(...HARNESS_NAMES), 'Which kind of CLI it is.'),
  model: field(word, 'The model’s name. Empty means the CLI’s default.'),
  bin: field(word, 'The path of the executable. Empty means the one on PATH.'),
  system_prompt: field(text, 'A standing instruction, sent with every prompt.'),
  reserve_tokens: field(count(0), 'Held from the budget before each call.'),
  timeout_s: field(seconds, 'The time limit for one attempt, in seconds.'),
  sandbox: field(oneOf('read-only', 'workspace-write', 'danger-full-access'), 'Codex’s sandbox.'),
  network: field(flag, 'Lets Codex’s sandbox use the network and open ports.'),
  allowed_tools: field(words, 'The tools that Claude Code has, and may use without asking.'),
  skip_permissions: field(flag, 'Turns off Claude Code’s permission checks.'),
  read_only: field(flag, 'Refuses an ACP agent every edit and command that it asks for.'),
  ...FENCE_KEYS,
  cmd_template: field(
    {
      schema: argv.schema.pipe(z.array(z.string()).min(1)),
      expects: 'a list of arguments, such as [my-agent, "{prompt}"]',
    },
    'An ACP or generic agent’s argv, with {prompt}, {prompt_file}, {workspace} and {model}. A generic agent can also take {instructions}.',
  ),
  env: field(map, 'Extra environment variables. Their values are never stored.'),
  args: field(argv, 'Extra arguments.'),
  max_parallel: field(count(1), 'The most attempts of this agent at once.'),
  price: field(map, 'Dollars per million tokens. It wins over the catalogue and the CLI’s own figure.'),
  fallback: field(word, 'The agent that takes over when this one would wait long for a quota or an outage.'),
};

export const PRICE_KEYS = {
  input: field(dollars, 'Per million input tokens.'),
  cached_input: field(dollars, 'Per million cached input tokens. Default: as input.'),
  output: field(dollars, 'Per million output tokens.'),
};

export type AgentSettings = Omit<Values<typeof AGENT_KEYS>, 'env' | 'price'> & {
  env?: Record<string, string>;
  price?: Price;
};

export interface AgentEntry {
  name: string;
  settings: AgentSettings;
  line: number;
  /** Every key that was written, valid or not. */
  keyLines: Partial<Record<keyof AgentSettings, number>>;
}

/** Plain JSON, so that it can be sent to the renderer. */
export interface AgentLayer extends FenceSettings {
  file?: string;
  /** It is the user's own config, which no repository and no plan can write. */
  isUsers?: true;
  /** It is the user's own config for one project. */
  isLocal?: true;
  agents: AgentEntry[];
}

export function readAgents(section: SourceNode | undefined, reportInFile: Report): AgentEntry[] {
  const agents: AgentEntry[] = [];
  for (const [name, node] of section?.entries ?? []) {
    const { line, entries } = node;
    const report: Report = (problem) => reportInFile({ ...problem, agent: name });
    if (node.value !== null && !entries) {
      const fix = `Write \`${name}: { harness: claude }\`.`;
      report({ line, message: `The agent "${name}" must be a map of settings.`, fix });
    }
    const others = new Map(entries);
    // A faulty `env` must not be quoted back: it may hold a secret.
    others.delete('env');
    const fields = readFields({ ...node, entries: others }, AGENT_KEYS, `the agent "${name}"`, report);
    const { env: _env, price, ...plain } = fields;
    const settings: AgentSettings = plain;
    const [envNode, priceNode] = [entries?.get('env'), entries?.get('price')];
    if (envNode && envNode.value !== null) settings.env = readEnv(envNode, report);
    const prices = price && priceNode ? readPrice(priceNode, report) : undefined;
    if (prices) settings.price = prices;
    const keyLines = Object.fromEntries([...(entries ?? [])].map(([key, child]) => [key, child.line]));
    agents.push({ name, settings, line, keyLines });
  }
  return agents;
}

function readEnv(node: SourceNode, report: Report): Record<string, string> {
  const fix = 'Write each variable as `NAME: value`.';
  if (!node.entries) report({ line: node.line, message: '`env` must be a map of names and values.', fix });
  const variables: [string, string][] = [];
  for (const [name, child] of node.entries ?? []) {
    const value = /^[^=\0]+$/.test(name) ? readValue(name, child, word, () => {}) : undefined;
    const message = `The variable ${name.split('=')[0]} under \`env\` needs a text value.`;
    if (value === undefined) report({ line: child.line, message, fix });
    else variables.push([name, value]);
  }
  return Object.fromEntries(variables);
}

function readPrice(node: SourceNode, report: Report): Price | undefined {
  const { input, cached_input, output } = readFields(node, PRICE_KEYS, '`price`', report);
  if (input !== undefined && output !== undefined) return { input, cached_input: cached_input ?? input, output };
  const fix = 'Give both, in dollars per million tokens.';
  report({ line: node.line, message: '`price` needs `input` and `output`.', fix });
  return undefined;
}

/** Keeps the names under `env` and blanks their values. */
export function withoutEnvValues(layer: AgentLayer): AgentLayer {
  const blank = ({ env, ...settings }: AgentSettings): AgentSettings => ({
    ...settings,
    ...(env && { env: Object.fromEntries(Object.keys(env).map((name) => [name, ''])) }),
  });
  return { ...layer, agents: layer.agents.map((entry) => ({ ...entry, settings: blank(entry.settings) })) };
}

/** The keys that would declare this agent. The values of `env` are in no run, and what opens a fence is for the person to write. */
export function declaredSettings(agent: PublicAgent): AgentSettings {
  const keys = Object.entries(agent).filter(
    ([key]) => key in AGENT_KEYS && !['env', 'fence', 'writable'].includes(key),
  );
  return JSON.parse(
    JSON.stringify({ ...Object.fromEntries(keys), args: agent.args.length > 0 ? agent.args : undefined }),
  );
}
