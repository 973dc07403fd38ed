// Codex finds some of the user's settings by the folder that it runs in, and a flag replaces what its config says.

import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { type Fields, fieldsOf, textOf } from '../../../shared/json.ts';
import type { Payer } from '../../../shared/spend.ts';
import { ancestorsOf, isInside, realPathIfAny } from '../../process/fence-rules.ts';
import { repointer } from '../../process/repoint.ts';
import type { CallPlace, Env } from '../common/call.ts';
import { readSettings, settingsText } from '../common/settings-file.ts';
import { codexHome } from './session-file.ts';

interface CodexSettings {
  /** The user's `projects` entries for the repository, such as its trust level, keyed by the clone's folders. */
  projects: Fields;
  /** The hooks of the repository that the user has trusted, by their keys in the clone. */
  hookTrust: Fields;
  instructions: string;
  provider: string;
  mcpServers: string[];
  writableRoots: string[];
  /** A saved rule lets some command run outside the sandbox. */
  hasAllowRule: boolean;
}

/** A rule allows unless it says otherwise. */
function allowsAny(folder: string): boolean {
  const files = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.rules')) : [];
  const texts = files.map((name) => settingsText(join(folder, name)));
  const rules = texts.flatMap((text) => text.split(/\bprefix_rule\s*\(/).slice(1));
  return rules.some((rule) => !/decision\s*=\s*["'](forbidden|prompt)["']/.test(rule));
}

function profileIn(args: string[]): string | undefined {
  const at = args.findIndex((arg) => arg === '-p' || arg === '--profile');
  return at === -1 ? args.find((arg) => arg.startsWith('--profile='))?.slice('--profile='.length) : args[at + 1];
}

export function codexSettings(
  { root, cwd, source }: Pick<CallPlace, 'root' | 'cwd' | 'source'>,
  env: Env,
  args: string[],
): CodexSettings {
  const read = (folder: string, name = 'config.toml'): Fields => readSettings(join(folder, name), parseToml);
  const [home, profile] = [codexHome(env), profileIn(args)];
  const own = [read('/etc/codex'), read(home), ...(profile ? [read(home, `${profile}.config.toml`)] : [])];
  const merged = (part: (layer: Fields) => unknown): [string, unknown][] =>
    own.flatMap((layer) => Object.entries(fieldsOf(part(layer))));

  const byPath = new Map(merged(({ projects }) => projects).map(([path, entry]) => [realPathIfAny(path), entry]));
  const folders = [cwd, ...ancestorsOf(cwd)].filter((folder) => isInside(root, folder)).reverse();
  const [top = root, main = root] = [source?.top, source?.main];
  // Codex goes by the folder itself, then by the top of its repository, then by the main worktree.
  const entryFor = (folder: string): unknown =>
    byPath.get(join(top, relative(root, folder))) ?? byPath.get(top) ?? byPath.get(main);
  const trusted = folders.filter((folder) => fieldsOf(entryFor(folder)).trust_level === 'trusted');
  const layers = [...own, ...trusted.map((folder) => read(join(folder, '.codex')))];

  const repoint = repointer(source ? [...source.moves, [main, root]] : []);
  const hookTrust = merged(({ hooks }) => fieldsOf(hooks).state).filter(([key]) => repoint(key) !== key);
  const roots = layers.map((layer) => fieldsOf(layer.sandbox_workspace_write).writable_roots).findLast(Array.isArray);
  const configFolders = ['/etc/codex', home, ...folders.map((folder) => join(folder, '.codex'))];
  const providerArgument = /(?:^|\n)(?:--config=)?model_provider\s*=\s*["']?([\w.-]+)/.exec(args.join('\n'))?.[1];
  const configuredProvider = textOf(own.findLast((layer) => layer.model_provider)?.model_provider) || 'openai';
  return {
    projects: Object.fromEntries(
      folders.flatMap((folder) => (source && entryFor(folder) ? [[folder, entryFor(folder)]] : [])),
    ),
    hookTrust: Object.fromEntries(hookTrust.map(([key, state]) => [repoint(key), state])),
    instructions: textOf(layers.findLast((layer) => layer.developer_instructions)?.developer_instructions),
    provider: providerArgument ?? (args.includes('--oss') ? 'oss' : configuredProvider),
    mcpServers: [...new Set(layers.flatMap((layer) => Object.keys(fieldsOf(layer.mcp_servers))))],
    writableRoots: (roots ?? []).map(textOf),
    hasAllowRule: configFolders.some((folder) => allowsAny(join(folder, 'rules'))),
  };
}

/** Undefined if its login is in the system's keyring, or missing. */
export function codexPayer(provider: string, env: Env): Payer | undefined {
  if (provider !== 'openai') return { name: `your account with the model provider "${provider}"` };
  if (env.CODEX_API_KEY) return { name: 'the API key from CODEX_API_KEY' };
  const { auth_mode: mode, OPENAI_API_KEY: key, tokens } = readSettings(join(codexHome(env), 'auth.json'), JSON.parse);
  if (key && mode !== 'chatgpt') return { name: 'the API key of your log-in' };
  return tokens ? { name: 'your ChatGPT subscription', isSubscription: true } : undefined;
}
