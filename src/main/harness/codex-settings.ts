// Codex finds some of the user's settings by the folder that it runs in, and a flag replaces what its config says.
import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { type Fields, fieldsOf } from '../../shared/json.ts';
import { ancestorsOf, isInside, realPathIfAny } from '../process/fence-rules.ts';
import { repointer } from '../process/repoint.ts';
import type { CallPlace } from './call.ts';
import { codexHome } from './codex-session-file.ts';
import { textOf } from './event-fields.ts';
import { readSettings, settingsText } from './settings-file.ts';

export const CODEX_SETTINGS = ['AGENTS.md', 'AGENTS.override.md', '.codex', '.agents'];

interface CodexSettings {
  /** What the user said of the repository, by the same folder of the clone. */
  projects: Fields;
  /** The hooks of the repository that the user has trusted, by their keys in the clone. */
  hookTrust: Fields;
  instructions: string;
  provider: string;
  mcpServers: string[];
  /** A saved rule lets some command run outside the sandbox. */
  hasAllowRule: boolean;
}

/** A rule allows unless it says otherwise. */
function allowsAny(folder: string): boolean {
  const files = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.rules')) : [];
  const rules = files.flatMap((name) =>
    settingsText(join(folder, name))
      .split(/\bprefix_rule\s*\(/)
      .slice(1),
  );
  return rules.some((rule) => !/decision\s*=\s*["'](forbidden|prompt)["']/.test(rule));
}

function profileIn(args: string[]): string | undefined {
  const at = args.findIndex((arg) => arg === '-p' || arg === '--profile');
  return at === -1 ? args.find((arg) => arg.startsWith('--profile='))?.slice('--profile='.length) : args[at + 1];
}

export function codexSettings(
  { root, cwd, source }: Pick<CallPlace, 'root' | 'cwd' | 'source'>,
  env: Record<string, string>,
  args: string[],
): CodexSettings {
  const read = (folder: string, name = 'config.toml'): Fields => readSettings(join(folder, name), parseToml);
  const [home, profile] = [codexHome(env), profileIn(args)];
  const own = [read('/etc/codex'), read(home), ...(profile ? [read(home, `${profile}.config.toml`)] : [])];
  const merged = (part: (layer: Fields) => unknown): [string, unknown][] =>
    own.flatMap((layer) => Object.entries(fieldsOf(part(layer))));

  const said = new Map(merged(({ projects }) => projects).map(([path, entry]) => [realPathIfAny(path), entry]));
  const folders = [cwd, ...ancestorsOf(cwd)].filter((folder) => isInside(root, folder)).reverse();
  const [top = root, main = root] = [source?.top, source?.main];
  // Codex goes by the folder itself, then by the top of its repository, then by the main worktree.
  const entryFor = (folder: string): unknown =>
    said.get(join(top, relative(root, folder))) ?? said.get(top) ?? said.get(main);
  const trusted = folders.filter((folder) => fieldsOf(entryFor(folder)).trust_level === 'trusted');
  const layers = [...own, ...trusted.map((folder) => read(join(folder, '.codex')))];

  const repoint = repointer(source ? [...source.moves, [main, root]] : []);
  const hookTrust = merged(({ hooks }) => fieldsOf(hooks).state).filter(([key]) => repoint(key) !== key);
  return {
    projects: Object.fromEntries(
      folders.flatMap((folder) => (source && entryFor(folder) ? [[folder, entryFor(folder)]] : [])),
    ),
    hookTrust: Object.fromEntries(hookTrust.map(([key, state]) => [repoint(key), state])),
    instructions: textOf(layers.findLast((layer) => layer.developer_instructions)?.developer_instructions),
    provider:
      /(?:^|\n)(?:--config=)?model_provider\s*=\s*["']?([\w.-]+)/.exec(args.join('\n'))?.[1] ??
      (args.includes('--oss')
        ? 'oss'
        : textOf(own.findLast((layer) => layer.model_provider)?.model_provider) || 'openai'),
    mcpServers: [...new Set(layers.flatMap((layer) => Object.keys(fieldsOf(layer.mcp_servers))))],
    hasAllowRule: ['/etc/codex', home, ...folders.map((folder) => join(folder, '.codex'))].some((folder) =>
      allowsAny(join(folder, 'rules')),
    ),
  };
}
