// Changes one agent's entry in a config file, and leaves every other byte as it was typed.

import { mkdir, realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { type AgentLayer, readAgents } from '../../../shared/agents/layer.ts';
import { resolveAgents } from '../../../shared/agents/resolve.ts';
import { isRecord, type Json, type JsonObject } from '../../../shared/json.ts';
import { rewriteShared } from '../../../shared/plan/edit/rewrite.ts';
import { reachedParts } from '../../../shared/plan/edit/sharing.ts';
import { FanfoldError, notWritten } from '../../../shared/problem.ts';
import { type AgentChanges, CONFIG_SCOPES, type ConfigScope } from '../../../shared/window/agents.ts';
import { reportTo } from '../../../shared/yaml/fields.ts';
import { isError, type PlanProblem } from '../../../shared/yaml/finding.ts';
import type { Source, SourceNode } from '../../../shared/yaml/source.ts';
import { encodeTextFile } from '../../storage/text-file.ts';
import { isInWorkingTree } from '../repository/project-paths.ts';
import { agentsOf, configPath, loadConfig, openConfig } from './config.ts';

/**
 * Saves what the Agents page has changed. A variable is often a secret, so its value goes to the user's own file for the
 * project and not into the repository, unless `sharesEnv` says so.
 */
export function saveAgent(
  home: string,
  top: string,
  scope: ConfigScope,
  name: string,
  { keys, env, sharesEnv }: AgentChanges & { sharesEnv?: boolean },
): Promise<string[]> {
  if (scope !== 'project' || Object.keys(env).length === 0) return editAgent(home, top, scope, name, { keys, env });
  const removals = Object.fromEntries(Object.entries(env).filter(([, value]) => value === null));
  // A value of the user's own would hide the one that is shared.
  const cleared = Object.fromEntries(Object.keys(env).map((variable) => [variable, null]));
  return editFiles(home, top, name, [
    ['project', { keys, env: sharesEnv ? env : removals }],
    ['local', { keys: {}, env: sharesEnv ? cleared : env }],
  ]);
}

/**
 * `changes` apply to the file as it is now, so another program's edits are kept. Null removes the entry. Gives the other
 * agents that the change reached through a YAML anchor.
 */
export function editAgent(
  home: string,
  top: string,
  scope: ConfigScope,
  name: string,
  changes: AgentChanges | null,
): Promise<string[]> {
  return editFiles(home, top, name, [[scope, changes]]);
}

/** All are checked before any is written. */
async function editFiles(
  home: string,
  top: string,
  name: string,
  changesByFile: [ConfigScope, AgentChanges | null][],
): Promise<string[]> {
  const { layers, installed } = await loadConfig(home, top);
  const edits = await Promise.all(
    changesByFile.map(async ([scope, changes]) => ({
      scope,
      ...(await prepareEdit(home, top, scope, (before) => withChanges(before, name, changes))),
    })),
  );
  function errorsOf(side: 'source' | 'edited'): PlanProblem[] {
    const problems: PlanProblem[] = [];
    const all = CONFIG_SCOPES.flatMap((scope): AgentLayer[] => {
      const [file, edit] = [configPath(home, top, scope), edits.find((each) => each.scope === scope)];
      if (!edit) return layers.filter((layer) => layer.file === file);
      const agents = readAgents(agentsOf(edit[side]), reportTo(problems, file));
      return [{ file, agents, ...(scope === 'local' && { isLocal: true }) }];
    });
    return [...problems, ...resolveAgents(all, installed).problems].filter(isError);
  }

  // Only new errors refuse the edit, so that a file's existing ones can be fixed one at a time.
  const known = new Set(errorsOf('source').map(({ message }) => message));
  const errors = errorsOf('edited').filter(({ message }) => !known.has(message));
  if (errors.length > 0) {
    const isEdited = (file?: string): boolean => edits.some(({ scope }) => configPath(home, top, scope) === file);
    const message = errors.map((error) => (isEdited(error.file) ? error.message : `${error.file}: ${error.message}`));
    throw new FanfoldError('bad_input', { message: message.join('\n'), next: errors[0]?.fix });
  }
  for (const { write } of edits) await write();
  return edits.flatMap(({ source, edited }) =>
    reachedParts(source, edited, (each) => agentsOf(each)?.entries ?? new Map()),
  );
}

/** Makes a change to the text of the scope's file, or refuses it. Nothing is written until `write`. */
export async function prepareEdit(
  home: string,
  top: string,
  scope: ConfigScope,
  change: (source: Source) => Source,
): Promise<{ source: Source; edited: Source; write(): Promise<void> }> {
  const path = configPath(home, top, scope);
  if (scope === 'project') await checkInside(top, path);
  const opened = await openConfig(path);
  if (!opened) {
    throw new FanfoldError('refused', {
      message: `${path} cannot be read as a config, so Fanfold will not write to it.`,
      next: 'Mend it in a text editor.',
    });
  }
  const { file, source } = opened;
  const edited = change(source);
  async function write(): Promise<void> {
    if (edited.text === source.text) return;
    const bytes = encodeTextFile({ encoding: 'utf-8', bom: false, ...file, text: edited.text });
    if (scope === 'local') await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(path, bytes, !file && scope !== 'project' ? { mode: 0o600 } : {}).catch((cause: unknown) => {
      throw notWritten(path, cause, 'Check its permissions, and try again.');
    });
  }
  return { source, edited, write };
}

/** A repository can ship its config as a link to any file. */
async function checkInside(top: string, path: string): Promise<void> {
  if (isInWorkingTree(top, await realpath(path).catch(() => path))) return;
  throw new FanfoldError('refused', {
    message: `${path} is a link that leads out of the working tree, so Fanfold will not write through it.`,
    next: 'Edit it in a text editor.',
  });
}

function withChanges(source: Source, name: string, changes: AgentChanges | null): Source {
  if (changes && Object.keys({ ...changes.keys, ...changes.env }).length === 0) return source;
  const wanted = (settingsOf: (agent: SourceNode) => Json): JsonObject => {
    const agents = new Map([...(agentsOf(source)?.entries ?? [])].map(([key, node]) => [key, settingsOf(node)]));
    const entry = changes && changedEntry(agents.get(name), changes);
    if (entry) agents.set(name, entry);
    else if (!agents.delete(name)) return objectOf(source.root?.value);
    return { ...objectOf(source.root?.value), agents: agents.size > 0 ? Object.fromEntries(agents) : null };
  };
  const [plain, exact] = [wanted(({ value }) => value), wanted(withSpelledText)];
  if (!source.root?.entries && Object.keys(plain).length === 0) return source;
  const edited = rewriteShared(source, plain);
  // Writing out an alias goes by values, which would turn the variable `007` into `7`.
  const settings = (each: Source): string =>
    JSON.stringify(readAgents(agentsOf(each), () => {}).map((agent) => [agent.settings.env, agent.settings.args]));
  const quoted = rewriteShared(source, exact);
  return settings(edited) === settings(quoted) ? edited : quoted;
}

function withSpelledText({ value, entries }: SourceNode): Json {
  if (!entries) return value;
  return Object.fromEntries(
    [...entries].map(([key, node]) => [key, key === 'env' || key === 'args' ? node.spelled : node.value]),
  );
}

function changedEntry(entry: Json | undefined, { keys, env }: AgentChanges): JsonObject | null {
  const variables = Object.keys(env).length > 0 && { env: merged(objectOf(entry).env, env) };
  return merged(entry, { ...keys, ...variables });
}

/** Null if nothing is left. */
function merged(map: Json | undefined, changes: JsonObject): JsonObject | null {
  const entries = new Map(Object.entries(objectOf(map)));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) entries.delete(key);
    else entries.set(key, value);
  }
  return entries.size > 0 ? Object.fromEntries(entries) : null;
}

function objectOf(value: Json | undefined): JsonObject {
  return isRecord(value) ? value : {};
}
