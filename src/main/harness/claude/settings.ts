// Claude Code finds some of the user's settings by the folder that it runs in. These functions carry them to a clone.

import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type Fields, fieldsOf, listOf, textOf } from '../../../shared/json.ts';
import { ancestorsOf, isInside, realPathIfAny } from '../../process/fence-rules.ts';
import { repointer } from '../../process/repoint.ts';
import type { Launch } from '../common/adapter.ts';
import type { CallPlace, Env } from '../common/call.ts';
import { homeIn, makeIfPossible, packageCaches } from '../common/package-caches.ts';
import { readSettings, settingsText } from '../common/settings-file.ts';

const INSTRUCTION_FILES = ['CLAUDE.md', 'CLAUDE.local.md'];
/** The user's own files in Claude Code's config folder, which stay read-only. The rest is Claude Code's state. */
const WRITTEN_BY_USER = ['settings.json', 'CLAUDE.md', 'agents', 'commands', 'hooks', 'rules', 'skills'];

export function configFolder(env: Env): string {
  return env.CLAUDE_CONFIG_DIR || join(homeIn(env), '.claude');
}

export function savedState(env: Env): Fields {
  return readSettings(join(env.CLAUDE_CONFIG_DIR || homeIn(env), '.claude.json'), JSON.parse);
}

/** Makes the home folder read-only, except for Claude Code's own state and the package caches. */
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
  const files = folders.reverse().flatMap((folder) => INSTRUCTION_FILES.map((name) => join(folder, name)));
  return files.map((file) => settingsText(file).trim()).filter(Boolean);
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

/** The MCP servers that the user added for this project alone. Claude Code stores them under the project's path. */
export function localMcpServers({ root, cwd, source }: CallPlace, env: Env): Fields {
  if (!source) return {};
  const { projects } = savedState(env);
  const paths = [source.main, source.top, join(source.top, relative(root, cwd))];
  return Object.assign({}, ...paths.map((path) => fieldsOf(fieldsOf(fieldsOf(projects)[path]).mcpServers)));
}
