import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Agent, FenceSettings } from '../../../shared/agents/agent.ts';
import { FENCE_KEYS, mergeFence } from '../../../shared/agents/fence.ts';
import type { ForgeSettings } from '../../../shared/agents/forges.ts';
import { FORGES_KEY, readForges } from '../../../shared/agents/forges.ts';
import { VENDOR_CLIS } from '../../../shared/agents/harnesses.ts';
import { AGENT_KEYS, type AgentLayer, readAgents } from '../../../shared/agents/layer.ts';
import type { Pool } from '../../../shared/agents/pools.ts';
import { POOLS_KEY, readPools } from '../../../shared/agents/pools.ts';
import { BUILT_IN, resolveAgents } from '../../../shared/agents/resolve.ts';
import type { ProjectDefaults } from '../../../shared/plan/defaults.ts';
import { DEFAULTS_SECTION, readDefaults } from '../../../shared/plan/defaults.ts';
import type { Config } from '../../../shared/plan/validate.ts';
import { FanfoldError, toProblem } from '../../../shared/problem.ts';
import type { Scope } from '../../../shared/scope.ts';
import { nearestWord } from '../../../shared/text.ts';
import type { ConfigScope } from '../../../shared/window/agents.ts';
import { argv, field, map, readFields, reportTo } from '../../../shared/yaml/fields.ts';
import type { PlanProblem } from '../../../shared/yaml/finding.ts';
import { isError } from '../../../shared/yaml/finding.ts';
import { readSource, type Source, type SourceNode } from '../../../shared/yaml/source.ts';
import { findExecutable } from '../../process/environment.ts';
import { localConfigFile, USER_FILE } from '../../storage/data-folder.ts';
import { readTextFileIfAny, type TextFile } from '../../storage/text-file.ts';

export const PROJECT_FILES = ['.flow.yaml', '.flow.yml', '.flow.json'];
const CONFIG_KEYS = {
  agents: field(map, 'Agents, by name.'),
  ...FENCE_KEYS,
  notify: field(argv, 'A command that is told when a run ends or needs a person.'),
  forges: FORGES_KEY,
  pools: POOLS_KEY,
};
const OUR_SECTIONS = /\bagents\b|(^|[{,])\s*["']?fanfold["']?\s*:/m;
const COMMON_KEYS = ['model', 'system_prompt', 'env', 'args', 'timeout_s'];
const UNQUOTED_FAULT = {
  message: 'Not valid YAML or JSON.',
  fix: 'Check the indentation, brackets and quotes. Quote a text that holds ": " or starts with a symbol.',
};

interface ConfigFile {
  layer: AgentLayer & { file: string };
  defaults?: ProjectDefaults;
  notify?: string[];
  forges?: ForgeSettings[];
  pools?: Pool[];
  problems: PlanProblem[];
}

/** The user's and the project's agent settings. A faulty file gives problems, never an exception. */
export async function loadConfig(home: string, top: string | undefined): Promise<Config> {
  const [found, user, local, ...candidates] = await Promise.all([
    Promise.all(VENDOR_CLIS.map(async (cli) => [cli, (await findExecutable(cli)) !== undefined] as const)),
    readConfigFile(join(home, USER_FILE), 'user'),
    top === undefined ? undefined : readConfigFile(localConfigFile(home, top), 'local', top),
    ...(top === undefined ? [] : PROJECT_FILES.map((name) => readConfigFile(join(top, name), 'project'))),
  ]);
  const [project, ...shadowed] = candidates.filter((candidate) => candidate !== undefined);
  const files = [user, project, local].filter((file) => file !== undefined);
  const problems = files.flatMap((file) => file.problems);
  for (const { layer } of shadowed) {
    const message = `This file is not read, because ${project?.layer.file} comes first.`;
    problems.push({ severity: 'warning', file: layer.file, line: 1, message, fix: 'Merge the two.' });
  }
  const [defaults, pools] = [project?.defaults ?? {}, user?.pools?.map(({ name }) => name) ?? []];
  return { layers: files.map(({ layer }) => layer), installed: Object.fromEntries(found), defaults, pools, problems };
}

/** Apart from the rest of the config, since its arguments may hold a token. */
export async function loadNotifyCommand(home: string): Promise<string[] | undefined> {
  return (await readConfigFile(join(home, USER_FILE), 'user'))?.notify;
}

/** Only the user's own config has them: a project's could send their token to a host of its choice. */
export async function loadForges(home: string): Promise<ForgeSettings[]> {
  return (await readSoundUserFile(home))?.forges ?? [];
}

/** Only the user's own config has them: a project's could send the repository to an exchange of its choice. */
export async function loadPools(home: string): Promise<Pool[]> {
  const path = (written: string | undefined): string | undefined =>
    written && resolveBin({ bin: /[\\/]/.test(written) ? written : `./${written}` }, home).bin;
  return ((await readSoundUserFile(home))?.pools ?? []).map(({ exchange, tls, ...pool }) => ({
    ...pool,
    // As git tells a URL, or ssh's `host:path`, from a path.
    exchange: /^[^\\/]{2,}:/.test(exchange) ? exchange : (path(exchange) ?? ''),
    tls: tls && { ...tls, ca: path(tls.ca), cert: path(tls.cert), key: path(tls.key) },
  }));
}

async function readSoundUserFile(home: string): Promise<ConfigFile | undefined> {
  const config = await readConfigFile(join(home, USER_FILE), 'user');
  const fault = config?.problems.find(isError);
  if (!fault) return config;
  throw new FanfoldError('bad_input', { message: `${fault.file}:${fault.line}: ${fault.message}`, next: fault.fix });
}

export async function loadAgents(
  home: string,
  top: string | undefined,
): Promise<Config & { agents: Agent[]; fence: FenceSettings }> {
  const config = await loadConfig(home, top);
  const { agents, problems } = resolveAgents(config.layers, config.installed);
  return { ...config, agents, fence: mergeFence(config.layers), problems: [...config.problems, ...problems] };
}

/** The problems of one config file. A project's is read over the user's, which may declare what it only adjusts. */
export async function validateConfigFile(home: string, file: string, scope: Scope): Promise<PlanProblem[]> {
  const [own, { layers, installed }] = await Promise.all([readConfigFile(file, scope), loadConfig(home, undefined)]);
  if (!own) return [{ severity: 'error', file, line: 1, message: 'There is no such file.', fix: 'Check the path.' }];
  const { problems } = resolveAgents([...(scope === 'project' ? layers : []), own.layer], installed);
  return [...own.problems, ...problems].map(({ agent: _agent, ...problem }) => problem);
}

/** Agents run in a clone, where a relative path would mean something else. A bare name is left for PATH. */
export function resolveBin<T extends { bin?: string }>(settings: T, folder: string): T {
  const { bin } = settings;
  if (!bin || !/[\\/]/.test(bin)) return settings;
  return { ...settings, bin: /^~[\\/]/.test(bin) ? join(homedir(), bin.slice(2)) : resolve(folder, bin) };
}

/** A relative `bin` starts from `folder`. */
async function readConfigFile(
  file: string,
  scope: ConfigScope,
  folder = dirname(file),
): Promise<ConfigFile | undefined> {
  const problems: PlanProblem[] = [];
  const report = reportTo(problems, file);
  const read = await readTextFileIfAny(file).catch((error: unknown) => {
    const { message, next } = toProblem(error);
    report({ line: 1, message, fix: next });
    return { text: '' };
  });
  if (!read) return undefined;
  const { text } = read;
  const { root, problems: faults } = readSource(text);
  // A list of steps, or YAML that only its own tool can read.
  if (scope === 'project' && !OUR_SECTIONS.test(text) && (faults.length > 0 || !root?.entries))
    return { layer: { file, agents: [] }, problems };
  // The parser quotes what it could not read, which may be a variable's value.
  for (const fault of faults) report(root || !/\benv\b/.test(text) ? fault : { line: fault.line, ...UNQUOTED_FAULT });
  if (root && root.value !== null && !root.entries) {
    report({ line: root.line, message: 'A config file must be a map.', fix: 'Start it with `agents:`.' });
  }
  // The other sections of a project's file belong to other tools.
  const entries = new Map([...(root?.entries ?? [])].filter(([key]) => scope !== 'project' || key === 'agents'));
  const section = entries.get('agents');
  const defaults = scope === 'project' ? readDefaults(root?.entries?.get(DEFAULTS_SECTION), report) : undefined;
  if (scope === 'project' && section && isAnotherTools(section)) {
    const message = '`agents` here declares no agent, so the file is taken for another tool’s and is not read.';
    const fix = 'If it is for Fanfold, write `NAME: { harness: … }` under it.';
    report({ severity: 'warning', line: section.line, message, fix });
    return { layer: { file, agents: [] }, defaults, problems };
  }
  const top = root && { ...root, entries };
  if (scope === 'local') readFields(top, { agents: CONFIG_KEYS.agents }, 'the config', report);
  const { fence, writable, notify } = readFields(
    scope === 'local' ? undefined : top,
    CONFIG_KEYS,
    'the config',
    report,
  );
  const agents = readAgents(section, report).map((entry) => ({
    ...entry,
    settings: resolveBin(entry.settings, folder),
  }));
  return {
    layer: {
      file,
      agents,
      ...(scope === 'user' && { isUsers: true, fence, writable }),
      ...(scope === 'local' && { isLocal: true }),
    },
    defaults,
    notify,
    forges: scope === 'user' ? readForges(entries.get('forges'), report) : undefined,
    pools: scope === 'user' ? readPools(entries.get('pools'), report) : undefined,
    problems,
  };
}

/** Other tools use the same file name, and some have an `agents` of their own, with a `model` and more. */
function isAnotherTools({ value, entries, items }: SourceNode): boolean {
  function isOurs(name: string, node: SourceNode): boolean {
    const keys = [...(node.entries?.keys() ?? [])];
    const known = keys.flatMap((key) => (key in AGENT_KEYS ? key : (nearestWord(key, Object.keys(AGENT_KEYS)) ?? [])));
    if (BUILT_IN.includes(name)) return keys.length === 0 || known.length > 0;
    return known.some((key) => !COMMON_KEYS.includes(key)) || (keys.length > 0 && known.length === keys.length);
  }
  if (items) return !items.some((item) => isOurs('', item));
  return entries ? entries.size > 0 && ![...entries].some(([name, node]) => isOurs(name, node)) : value !== null;
}

/** The file that is read for that scope or, if there is none, the one to make. */
export function configPath(home: string, top: string, scope: ConfigScope): string {
  if (scope === 'local') return localConfigFile(home, top);
  if (scope === 'user') return join(home, USER_FILE);
  return PROJECT_FILES.map((name) => join(top, name)).find(existsSync) ?? join(top, '.flow.yaml');
}

/** A missing file reads as an empty one. Undefined if it is too broken to edit. */
export async function openConfig(path: string): Promise<{ file?: TextFile; source: Source } | undefined> {
  const file = await readTextFileIfAny(path).catch(() => 'unreadable' as const);
  if (file === 'unreadable') return undefined;
  const text = file?.text ?? '';
  const source = readSource(path.endsWith('.json') && text.trim() === '' ? '{}\n' : text);
  const isMap = (node: SourceNode | undefined): boolean => !node || node.value === null || node.entries !== undefined;
  const isSound = source.root && source.problems.length === 0 && isMap(source.root) && isMap(agentsOf(source));
  return isSound ? { file, source } : undefined;
}

export function agentsOf({ root }: Source): SourceNode | undefined {
  return root?.entries?.get('agents');
}
