// An agent's entry in one file as a form: a text for each field, and what those texts would change.
import type { Agent } from '../../shared/agents/agent.ts';
import { HARNESSES, isHarness } from '../../shared/agents/harnesses.ts';
import { AGENT_KEYS, type AgentLayer, readAgents } from '../../shared/agents/layer.ts';
import { foreignKeys, resolveAgents } from '../../shared/agents/resolve.ts';
import { fieldsOf, type Json, type JsonObject } from '../../shared/json.ts';
import type { AgentChanges, AgentsListing, Declaration } from '../../shared/window/agents.ts';
import { CONFIG_SCOPES, type ConfigScope } from '../../shared/window/agents.ts';
import { readValue } from '../../shared/yaml/fields.ts';
import { readSource } from '../../shared/yaml/source.ts';

const PRICE_PARTS = ['input', 'cached_input', 'output'] as const;
type PricePart = (typeof PRICE_PARTS)[number];
type PlainKey = Exclude<keyof typeof AGENT_KEYS, 'env' | 'price'>;
export type FieldName = PlainKey | PricePart;

export interface Edits {
  /** Only the fields that were touched. An empty text removes the key. */
  texts: Partial<Record<FieldName, string>>;
  env: AgentChanges['env'];
  /** Unknown keys to remove. */
  dropped: string[];
  /** The values of variables go into the project's file, and not into the user's own for the project. */
  sharesEnv?: boolean;
  /** The texts of the fields that belong to one CLI, for each harness that was chosen before. */
  byHarness?: Record<string, Edits['texts']>;
}

export const NO_EDITS: Edits = { texts: {}, env: {}, dropped: [] };

const LISTS: readonly string[] = ['allowed_tools', 'cmd_template', 'args', 'writable'];
const FLAGS: readonly string[] = ['network', 'skip_permissions', 'read_only', 'fence'];
const TEXTS: readonly string[] = ['model', 'bin', 'system_prompt', 'fallback'];

function isPricePart(field: string): field is PricePart {
  return PRICE_PARTS.some((part) => part === field);
}

export function declarationIn(listing: AgentsListing, scope: ConfigScope, name: string): Declaration | undefined {
  return listing.files[scope].agents.find((agent) => agent.name === name);
}

/** A field's value in a declaration's keys or in a resolved agent, as the form shows it. */
export function textIn(settings: object | undefined, field: FieldName): string {
  const value = fieldsOf(isPricePart(field) ? fieldsOf(settings).price : settings)[field] ?? '';
  const spell = (each: unknown): string => (typeof each === 'object' ? JSON.stringify(each) : String(each));
  return Array.isArray(value) ? value.map(spell).join('\n') : spell(value);
}

function parsed(field: FieldName, typed: string): Json {
  const text = typed.trim();
  if (text === '') return null;
  if (LISTS.includes(field)) return typed.split('\n').filter((line) => line.trim() !== '');
  if (FLAGS.includes(field)) return text === 'true';
  return !TEXTS.includes(field) && /^\d*\.?\d+$/.test(text) && !/^[1-9]\d*\.000$/.test(text) ? Number(text) : text;
}

export function changesOf(declared: Declaration | undefined, { texts, env, dropped }: Edits): AgentChanges {
  const keys: JsonObject = Object.fromEntries(dropped.map((key) => [key, null]));
  for (const [field, text] of Object.entries(texts) as [FieldName, string][]) {
    if (text === textIn(declared?.keys, field)) continue;
    if (!isPricePart(field)) {
      keys[field] = parsed(field, text);
      continue;
    }
    const parts = PRICE_PARTS.map((part) => [part, parsed(part, texts[part] ?? textIn(declared?.keys, part))]);
    const given = parts.filter(([, value]) => value !== null);
    keys.price = given.length > 0 ? Object.fromEntries(given) : null;
  }
  return { keys, env };
}

export function isChanged({ keys, env }: AgentChanges): boolean {
  return Object.keys(keys).length + Object.keys(env).length > 0;
}

/** Why a field's text is no valid value. */
export function faultOf(field: FieldName, text: string): string | undefined {
  const value = parsed(field, text);
  if (value === null) return undefined;
  if (isPricePart(field)) return typeof value === 'number' ? undefined : 'Give dollars, such as 2.5.';
  const kind: (typeof AGENT_KEYS)[PlainKey] = AGENT_KEYS[field];
  const isValid = readValue<unknown>(field, { line: 1, value, spelled: value }, kind, () => {}) !== undefined;
  return isValid ? undefined : `Must be ${kind.expects}.`;
}

function layerOf(agents: readonly Pick<Declaration, 'name' | 'keys'>[]): AgentLayer {
  const section = readSource(JSON.stringify(Object.fromEntries(agents.map(({ name, keys }) => [name, keys])))).root;
  return { agents: readAgents(section, () => {}) };
}

/** Every usable agent as saved. They have no `env`, whose values the page never sees. */
export function savedAgents({ files, fence, installed }: AgentsListing): Agent[] {
  const layers = [
    { ...layerOf(files.user.agents), ...fence },
    layerOf(files.project.agents),
    layerOf(files.local.agents),
  ];
  return resolveAgents(layers, installed).agents;
}

/** The agent as it would be with `keys` as its entry in the scope's file. `upTo` leaves out the later files. */
export function agentWith(
  listing: AgentsListing,
  scope: ConfigScope,
  name: string,
  keys: JsonObject,
  upTo: ConfigScope = 'local',
): Agent | undefined {
  const owners = CONFIG_SCOPES.slice(0, CONFIG_SCOPES.indexOf(upTo) + 1);
  const layers = owners.flatMap((each) => {
    const entry = each === scope ? keys : declarationIn(listing, each, name)?.keys;
    return entry ? [layerOf([{ name, keys: entry }])] : [];
  });
  return resolveAgents([{ agents: [], ...listing.fence }, ...layers], listing.installed).agents.find(
    (agent) => agent.name === name,
  );
}

const CLI_FIELDS = ['model', 'bin', 'args', ...PRICE_PARTS, ...foreignKeys(undefined)] as FieldName[];

/**
 * A change of harness clears what belongs to the other CLI, and keeps a read-only agent read-only. Choosing a harness
 * again brings back what it had.
 */
export function withHarness(
  edits: Edits,
  declared: Declaration | undefined,
  { from, to, isReadOnly }: { from: string | undefined; to: string | undefined; isReadOnly: boolean },
): Edits {
  if (from === to) return edits;
  const textsOf = (text: (field: FieldName) => string): Edits['texts'] =>
    Object.fromEntries(CLI_FIELDS.map((field) => [field, text(field)]));
  const left = textsOf((field) => edits.texts[field] ?? textIn(declared?.keys, field));
  const restricted = isReadOnly && isHarness(to) ? HARNESSES[to].readOnly : null;
  // An agent that had no harness has nothing of another CLI's, and two harnesses may have a key in common.
  const stays = (field: FieldName): boolean =>
    !foreignKeys(to).includes(field) && (from === undefined || foreignKeys(undefined).includes(field));
  const fresh = textsOf((field) => textIn({ ...restricted }, field) || (stays(field) ? (left[field] ?? '') : ''));
  const texts = { ...edits.texts, ...(edits.byHarness?.[to ?? ''] ?? fresh) };
  return { ...edits, texts, byHarness: { ...edits.byHarness, [from ?? '']: left } };
}
