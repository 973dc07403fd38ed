import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Agent, programOf } from '../../../shared/agents/agent.ts';
import { isReadOnly } from '../../../shared/agents/describe.ts';
import { instructionsFor } from '../../../shared/agents/instructions.ts';
import { isRecord } from '../../../shared/json.ts';
import { isInside } from '../../process/fence-rules.ts';
import type { Adapter, Driver, Warning } from '../common/adapter.ts';
import type { AgentCall, CallPlace, Env } from '../common/call.ts';
import { packageCaches } from '../common/package-caches.ts';
import { strictSchema, withSchema } from '../common/schema.ts';
import { CodexParser } from './parser.ts';
import { codexHome } from './session-file.ts';
import { codexPayer, codexSettings } from './settings.ts';

// Longer instructions go before the prompt, since an argument cannot hold them everywhere.
const MAX_INSTRUCTIONS = 16_000;
/** Codex's sandbox mounts over these in each writable folder, and makes them where they are missing. */
const MOUNT_POINTS = ['.agents', '.aws', '.codex', '.git'];
const NO_NETWORK =
  /\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH)\b|(listen|connect) EPERM|could(n't| not) resolve host|failure in name resolution|network is unreachable|dial (tcp|udp).*not permitted|failed to establish a new connection|dns error/i;

/** JSON's strings are TOML's, except for DEL and lone surrogates. */
function toml(value: unknown): string {
  if (!isRecord(value)) {
    return JSON.stringify(typeof value === 'string' ? value.toWellFormed() : value).replaceAll('\x7f', '\\u007f');
  }
  const entries = Object.entries(value).map(([key, inner]) => `${toml(key)}=${toml(inner)}`);
  return `{${entries.join(',')}}`;
}

/** A config override. A table is merged into the user's, and may have dots in its keys, which a dotted path may not. */
function setting(key: string, value: string | boolean | object): string[] {
  return toml(value) === '{}' ? [] : ['-c', `${key}=${toml(value)}`];
}

function writeAccess({ network = false }: Agent, place: CallPlace, env: Env, usersRoots: string[]): string[] {
  const { root, cwd, source, opened = [] } = place;
  // A download is of little use unless its cache can be written.
  const caches = network ? packageCaches(env) : [];
  const folders = [
    ...(cwd === root ? [] : [root]),
    ...(source ? [join(root, '.git')] : []),
    ...caches.filter((path) => !source || !(isInside(path, source.top) || isInside(source.top, path))),
    ...opened,
    // If one of them is a file, the sandbox fails to run any command.
  ].filter((path) => !statSync(path, { throwIfNoEntry: false })?.isFile());
  return [
    // These hold also where the agent's `args` replace the setting below.
    ...folders.flatMap((path) => ['--add-dir', path]),
    // Without it a resumed session keeps the folders of its earlier clone, which the fence has closed.
    ...setting('sandbox_workspace_write.writable_roots', [...usersRoots, ...folders]),
    ...setting('sandbox_workspace_write.network_access', network),
    // The user's repository and other clones may lie in /tmp. The call gets a TMPDIR of its own instead.
    ...setting('sandbox_workspace_write.exclude_slash_tmp', true),
  ];
}

function codexAdapter(call: AgentCall): Adapter {
  const { agent, session } = call;
  const sandbox = agent.sandbox ?? 'workspace-write';
  const schema = call.schema && strictSchema(call.schema);
  const prompt = schema ? call.prompt : withSchema(call.prompt, call.schema);
  return {
    format: 'events',
    prompt,
    hasSandbox: sandbox !== 'danger-full-access',
    stateFolder: codexHome,
    launch(place, { tempDir, env, isFenced }) {
      const user = codexSettings(place, env, agent.args);
      const instructions = [user.instructions, instructionsFor(agent)].filter(Boolean).join('\n\n');
      const fits = instructions.length <= MAX_INSTRUCTIONS;
      const schemaFile = join(tempDir, 'schema.json');
      const images = new Map(
        call.images?.map(({ type, data }, index) => [
          join(tempDir, `image-${index + 1}.${type}`),
          Buffer.from(data, 'base64'),
        ]),
      );
      // Commands that a saved rule allows, and MCP servers, run outside Codex's sandbox.
      const isSandboxRequired = isReadOnly(agent) || (place.fence !== undefined && !isFenced);
      const servers = isReadOnly(agent) ? user.mcpServers : [];
      return {
        file: programOf(agent),
        args: [
          ...['exec', '--json', '--skip-git-repo-check', '-s', sandbox, '-C', place.cwd],
          ...setting('approval_policy', 'never'),
          // Not --disable, which a version without this feature would refuse.
          ...setting('features.unbounded_connection_retries', false),
          ...(sandbox === 'workspace-write' ? writeAccess(agent, place, env, user.writableRoots) : []),
          ...(isSandboxRequired && user.hasAllowRule ? ['--ignore-rules'] : []),
          ...setting('mcp_servers', Object.fromEntries(servers.map((name) => [name, { enabled: false }]))),
          ...(isReadOnly(agent) ? [...setting('features.plugins', false), ...setting('features.apps', false)] : []),
          ...setting('projects', user.projects),
          ...setting('hooks.state', user.hookTrust),
          ...(fits ? setting('developer_instructions', instructions) : []),
          ...(agent.model ? ['-m', agent.model] : []),
          ...(schema ? ['--output-schema', schemaFile] : []),
          ...agent.args,
          // `resume` accepts few of the options, so they all come before it.
          ...(session ? ['resume', session.id] : []),
          // With `=`, since the option would otherwise take the `-` for another image.
          ...[...images.keys()].map((file) => `--image=${file}`),
          '-',
        ],
        stdin: fits ? prompt : `${instructionsFor(agent)}\n\n${prompt}`,
        env: { ...(sandbox === 'workspace-write' && { TMPDIR: tempDir }), ...agent.env },
        files: { ...(schema && { [schemaFile]: schema }), ...Object.fromEntries(images) },
        leftovers: [place.root, place.cwd].flatMap((folder) => MOUNT_POINTS.map((name) => join(folder, name))),
        payer: codexPayer(user.provider, env),
        fence: { state: [codexHome(env)] },
      };
    },
    explain(output): Warning | undefined {
      if (sandbox !== 'workspace-write' || agent.network || !NO_NETWORK.test(output)) return undefined;
      const message = `A command needed the network, which is off in the sandbox of the agent "${agent.name}" unless it has \`network: true\`.`;
      return { kind: 'warning', message, lacks: 'network' };
    },
    createParser: (context) => new CodexParser(call, context),
  };
}

export const codex: Driver = {
  adapter: codexAdapter,
  sessionFiles: (env, id) => ({ folder: codexHome(env), globs: [`sessions/*/*/*/rollout-*-${id}.jsonl`] }),
  async healthCheck(ask, { args }, env) {
    const { provider } = codexSettings({ root: '/', cwd: '/' }, env, args);
    const payer = codexPayer(provider, env);
    // `login status` reports only OpenAI's own login, which is not needed with an API key or another provider.
    if (env.CODEX_API_KEY || provider !== 'openai') return { payer };
    return /not logged in/i.test((await ask(['login', 'status'])).tail) ? undefined : { payer };
  },
  // Codex has its own sandbox, which only an explicit setting turns off.
  runsUnconfined: () => false,
};
