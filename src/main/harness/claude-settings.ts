// Claude Code finds some of the user's settings by the folder that it runs in. These bring them to a clone.
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Agent } from '../../shared/agents/agent.ts';
import { isReadOnly } from '../../shared/agents/describe.ts';
import { type Fields, fieldsOf } from '../../shared/json.ts';
import { ancestorsOf, isInside, realPathIfAny } from '../process/fence-rules.ts';
import { repointer } from '../process/repoint.ts';
import type { Launch } from './adapter.ts';
import type { CallPlace } from './call.ts';
import { listOf, textOf } from './event-fields.ts';
import { homeIn, makeIfPossible, packageCaches } from './package-caches.ts';
import { readSettings, settingsText } from './settings-file.ts';

type Env = Record<string, string>;

const INSTRUCTION_FILES = ['CLAUDE.md', 'CLAUDE.local.md'];
export const CLAUDE_SETTINGS = [...INSTRUCTION_FILES, '.claude', '.mcp.json'];
/** What the person wrote in Claude Code's folder, as opposed to what it keeps there for itself. */
const WRITTEN_BY_USER = ['settings.json', 'CLAUDE.md', 'agents', 'commands', 'hooks', 'rules', 'skills'];

export function mayRunCommands(agent: Omit<Agent, 'env'>): boolean {
  const tools = agent.allowed_tools;
  return !isReadOnly(agent) && (!tools || tools.some((rule) => /^(Bash|PowerShell|Monitor|default)\b/.test(rule)));
}

export function configFolder(env: Env): string {
  return env.CLAUDE_CONFIG_DIR || join(homeIn(env), '.claude');
}

/** The home folder is closed to it, but for its own state and the package caches. */
export function claudeFence(env: Env): Launch['fence'] {
  const [config, dir] = [configFolder(env), realPathIfAny(homeIn(env))];
  makeIfPossible(config);
  if (dir === undefined || dir === '/') return { state: [config] };
  const links = readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
  return {
    state: [config, ...(env.CLAUDE_CODE_TMPDIR ? [env.CLAUDE_CODE_TMPDIR] : [])],
    home: { dir, prefix: '.claude' },
    // The keychain holds its log-in on macOS.
    open: [...packageCaches(env), env.TMPDIR ?? '/tmp', join(dir, 'Library', 'Keychains')],
    closed: [...WRITTEN_BY_USER.map((name) => join(config, name)), ...links.map(({ name }) => join(dir, name))],
  };
}

/** The instructions in the folders above the repository, which are not above the clone. */
export function instructionsAbove({ root, source }: CallPlace): string[] {
  const folders = source ? ancestorsOf(source.top).filter((folder) => !isInside(folder, root)) : [];
  return folders
    .reverse()
    .flatMap((folder) => INSTRUCTION_FILES.map((name) => settingsText(join(folder, name)).trim()))
    .filter(Boolean);
}

/** The deny rules that name the repository's path, written again for the clone's. */
export function denyRulesForClone({ root, cwd, source }: CallPlace, env: Env): string[] {
  if (!source) return [];
  const inProject = [root, cwd].flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name)),
  );
  const rules = [join(configFolder(env), 'settings.json'), ...inProject].flatMap((file) =>
    listOf(fieldsOf(readSettings(file, JSON.parse).permissions).deny).map(textOf),
  );
  const repoint = repointer(source.moves);
  // In a rule, an absolute path starts with two slashes.
  const absolute = rules.map((rule) => rule.replace('(~/', () => `(/${homeIn(env)}/`));
  return [...new Set(absolute.filter((rule) => repoint(rule) !== rule).map(repoint))];
}

/** The MCP servers that the user added for this project alone. Claude Code files them under the project's path. */
export function localMcpServers({ root, cwd, source }: CallPlace, env: Env): Fields {
  if (!source) return {};
  const { projects } = readSettings(join(env.CLAUDE_CONFIG_DIR || homeIn(env), '.claude.json'), JSON.parse);
  const paths = [source.main, source.top, join(source.top, relative(root, cwd))];
  return Object.assign({}, ...paths.map((path) => fieldsOf(fieldsOf(fieldsOf(projects)[path]).mcpServers)));
}
