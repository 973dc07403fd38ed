// The commands that a project's settings files would make an agent CLI run.

import { glob } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Agent } from '../../../shared/agents/agent.ts';
import { HARNESSES } from '../../../shared/agents/harnesses.ts';
import { fieldsOf, isRecord } from '../../../shared/json.ts';
import { formatCommand } from '../../../shared/plan/command-line.ts';
import type { PlannedCommand } from '../../../shared/plan/stored.ts';
import { ignoringErrors, messageOf } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import { readTextFileIfAny } from '../../storage/text-file.ts';

const HELPER_KEY = /^(?:command|url|\w+Helper|\w+AuthRefresh|awsCredentialExport)$/;

/** `hidden` counts as a change but is not shown: the values of environment variables. */
export type FoundCommand = Pick<PlannedCommand, 'purpose' | 'command'> & { hidden?: unknown };

/** By the file's path from the top of the repository. */
export async function commandsBySettingsFile(
  project: Project,
  used: readonly Agent[],
): Promise<Map<string, FoundCommand[]>> {
  const sources = new Map<string, FoundCommand[]>();
  for (const name of new Set(used.flatMap(({ harness }) => HARNESSES[harness].executes.settings))) {
    for (const path of new Set([join(project.top, name), join(project.folder, name)])) {
      sources.set(relative(project.top, path), await commandsOfSettings(path));
    }
  }
  for (const pattern of new Set(used.flatMap(({ harness }) => HARNESSES[harness].executes.modules ?? []))) {
    for (const dir of new Set([project.top, project.folder])) {
      for await (const file of glob(pattern, { cwd: dir })) {
        sources.set(relative(project.top, join(dir, file)), await commandsOfSettings(join(dir, file)));
      }
    }
  }
  return sources;
}

export function commandLine(env: unknown, argv: string): string {
  return [...Object.keys(fieldsOf(env)).map((name) => `${name}=…`), argv].join(' ').trim();
}

async function commandsOfSettings(path: string): Promise<FoundCommand[]> {
  let text: string;
  try {
    text = (await readTextFileIfAny(path))?.text ?? '';
  } catch (error) {
    return [{ purpose: 'unreadable', command: `# ${messageOf(error)}` }];
  }
  if (text.trim() === '') return [];
  // Shown whole if it is TOML, or JSON that the agent may read more leniently than this.
  return (
    ignoringErrors(() => commandsIn(JSON.parse(text), [])) ?? [{ purpose: 'the whole file', command: text.trim() }]
  );
}

function commandsIn(value: unknown, keys: string[]): FoundCommand[] {
  if (Array.isArray(value)) return value.flatMap((item) => commandsIn(item, keys));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, child]): FoundCommand[] => {
    const [section, name] = [...keys, key];
    if (keys.length === 0 && key === 'env')
      return [{ purpose: 'environment', command: commandLine(child, ''), hidden: child }];
    if (key === 'enabledPlugins' || key === 'plugin') return [{ purpose: 'plugins', command: JSON.stringify(child) }];
    if (key === 'command' && Array.isArray(child)) {
      const command = commandLine(value.environment, formatCommand(child.map(String)));
      return [{ purpose: keys.join('.'), command, hidden: value.environment }];
    }
    if (typeof child !== 'string' || !HELPER_KEY.test(key)) return commandsIn(child, [...keys, key]);
    const args = Array.isArray(value.args) ? formatCommand(value.args.map(String)) : '';
    const purpose =
      section === 'hooks' ? `${name} hook` : section === 'mcpServers' ? `MCP server ${name}` : [...keys, key].join('.');
    const env = keys.length > 0 ? value.env : undefined;
    return [{ purpose, command: commandLine(env, `${child} ${args}`), hidden: env }];
  });
}
