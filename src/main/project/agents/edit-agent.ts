// Changes one agent's entry in a config file, and leaves every other byte as it was typed.

import { realpath } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { readAgents } from '../../../shared/agents/layer.ts';
import { resolveAgents } from '../../../shared/agents/resolve.ts';
import { isRecord, type Json, type JsonObject } from '../../../shared/json.ts';
import { rewrite } from '../../../shared/plan/edit/rewrite.ts';
import { FanfoldError, notWritten } from '../../../shared/problem.ts';
import type { Scope } from '../../../shared/scope.ts';
import type { AgentChanges } from '../../../shared/window/agents.ts';
import { reportTo } from '../../../shared/yaml/fields.ts';
import { isError, type PlanProblem } from '../../../shared/yaml/finding.ts';
import type { Source, SourceNode } from '../../../shared/yaml/source.ts';
import { encodeTextFile } from '../../storage/text-file.ts';
import { isInWorkingTree } from '../repository/project-paths.ts';
import { agentsOf, configPath, loadConfig, openConfig } from './config.ts';

/** `changes` apply to the file as it is now, so another program's edits are kept. Null removes the entry. */
export async function editAgent(
  home: string,
  top: string,
  scope: Scope,
  name: string,
  changes: AgentChanges | null,
): Promise<void> {
  const path = configPath(home, top, scope);
  const { layers, installed } = await loadConfig(home, top);
  const others = layers.filter(({ file }) => file !== path);
  function errorsOf(source: Source): PlanProblem[] {
    const problems: PlanProblem[] = [];
    const own = { file: path, agents: readAgents(agentsOf(source), reportTo(problems, path)) };
    const resolved = resolveAgents(scope === 'user' ? [own, ...others] : [...others, own], installed);
    return [...problems, ...resolved.problems].filter(isError);
  }

  const { source, edited, write } = await prepareEdit(home, top, scope, (before) => withChanges(before, name, changes));
  // Only new errors refuse the edit, so that a file's existing ones can be fixed one at a time.
  const known = new Set(errorsOf(source).map(({ message }) => message));
  const errors = errorsOf(edited).filter(({ message }) => !known.has(message));
  if (errors.length > 0) {
    const message = errors.map((error) => (error.file === path ? error.message : `${error.file}: ${error.message}`));
    throw new FanfoldError('bad_input', { message: message.join('\n'), next: errors[0]?.fix });
  }
  await write();
}

/** Makes a change to the text of the scope's file, or refuses it. Nothing is written until `write`. */
export async function prepareEdit(
  home: string,
  top: string,
  scope: Scope,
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
    await writeFileAtomic(path, bytes, !file && scope === 'user' ? { mode: 0o600 } : {}).catch((cause: unknown) => {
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
  const wanted = (settingsOf: (agent: SourceNode) => Json): JsonObject => {
    const agents = new Map([...(agentsOf(source)?.entries ?? [])].map(([key, node]) => [key, settingsOf(node)]));
    const entry = changes && changedEntry(agents.get(name), changes);
    if (entry) agents.set(name, entry);
    else if (!agents.delete(name)) return objectOf(source.root?.value);
    return { ...objectOf(source.root?.value), agents: agents.size > 0 ? Object.fromEntries(agents) : null };
  };
  const [plain, exact] = [wanted(({ value }) => value), wanted(withSpelledText)];
  const edited = rewrite(source, plain);
  // Writing out an alias goes by values, which would turn the variable `007` into `7`.
  const settings = (each: Source): string =>
    JSON.stringify(readAgents(agentsOf(each), () => {}).map((agent) => [agent.settings.env, agent.settings.args]));
  const quoted = rewrite(source, exact);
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
