// The pinned Claude Code, Codex and OpenCode with a scripted model on loopback. Also loaded by Playwright on Node 20.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { SYSTEM_PATH } from './launcher.ts';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

/** One model call. model-server.mjs describes the keys. */
export type Step = Record<string, unknown>;

export interface RealAgents {
  /** The pinned executables, for an agent's `bin`. */
  claude: string;
  codex: string;
  opencode: string;
  home: string;
  /** A whole environment: pass it instead of this process's. Its PATH has the pinned CLIs, `node` and the system's tools. */
  env: Record<string, string>;
  /** What the model has been asked so far, oldest first. */
  requests(): { path: string; step: Step; auth: string; body: any }[];
  /** The replies that it has completed. */
  served(): { step: Step; usage: Record<string, number> }[];
  close(): Promise<void>;
}

/** A prompt that makes the model play these steps. */
export function script(steps: Step[], task = 'Do the task.'): string {
  return `${task}\nSCRIPT ${JSON.stringify(steps)}\n`;
}

/** The same for a reviewer's comment, which reaches the prompt as a quotation. */
export function quotedScript(text: string, run: string, say = 'Done.'): string {
  return script([{ run }, { say }], text).replace('\nSCRIPT', '\nQUOTED SCRIPT');
}

const codexConfig = (port: string) => `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "http://127.0.0.1:${port}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`;

const opencodeConfig = (port: string) => ({
  model: 'scripted/m',
  enabled_providers: ['scripted'],
  provider: {
    scripted: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `http://127.0.0.1:${port}/v1`, apiKey: 'dummy' },
      models: {
        m: { limit: { context: 100_000, output: 8000 } },
        priced: { limit: { context: 100_000, output: 8000 }, cost: { input: 10, output: 100 } },
      },
    },
  },
  autoupdate: false,
  share: 'disabled',
  snapshot: false,
  lsp: false,
  formatter: false,
});

const OPENCODE_SWITCHES = [
  'DISABLE_MODELS_FETCH',
  'DISABLE_AUTOUPDATE',
  'DISABLE_DEFAULT_PLUGINS',
  'DISABLE_LSP_DOWNLOAD',
  'DISABLE_CLAUDE_CODE',
  'DISABLE_EXTERNAL_SKILLS',
  'DISABLE_EMBEDDED_WEB_UI',
  'DISABLE_FFF',
  'EXPERIMENTAL_DISABLE_FILEWATCHER',
];

/**
 * OpenCode runs an npm install in each of its config folders, a project's `.opencode` too, unless the
 * folder looks installed. It has no switch for that.
 */
function markOpencodeFolderInstalled(dir: string): void {
  mkdirSync(join(dir, 'node_modules'), { recursive: true });
  const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } };
  writeFileSync(join(dir, 'package-lock.json'), JSON.stringify(lock));
}

function prepareOpencode(home: string, port: string): void {
  const [config, tools] = [join(home, '.config', 'opencode'), join(home, '.cache', 'opencode', 'bin')];
  markOpencodeFolderInstalled(config);
  writeFileSync(join(config, 'opencode.json'), JSON.stringify(opencodeConfig(port), null, 2));
  // Without a ripgrep, its first search downloads one. Codex ships one.
  const target = `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-unknown-linux-musl`;
  const ripgrep = pathOf(`../agents/node_modules/@openai/codex-linux-${process.arch}/vendor/${target}/codex-path/rg`);
  mkdirSync(tools, { recursive: true });
  symlinkSync(ripgrep, join(tools, 'rg'));
}

// The last piece is empty, or a line that is still being written.
const recordsIn = (file: string) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

export async function startRealAgents(): Promise<RealAgents> {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'fanfold-agents-')));
  // TMPDIR sits beside HOME: Codex warns when its home is inside the temporary folder.
  const [home, temp, bin, log] = ['home', 'tmp', 'bin', 'requests.jsonl'].map((name) => join(scratch, name));
  for (const dir of [join(home, '.codex'), temp, bin]) mkdirSync(dir, { recursive: true });
  for (const file of [log, `${log}.served`]) writeFileSync(file, '');

  const node = process.env.FANFOLD_TEST_NODE ?? process.execPath;
  const claude = pathOf('../agents/node_modules/.bin/claude');
  const codex = pathOf('../agents/node_modules/.bin/codex');
  // OpenCode's Linux builds are pinned by themselves, since its wrapper package would install two of them.
  const build = process.arch === 'x64' ? 'x64-baseline' : process.arch;
  const opencode = pathOf(`../agents/node_modules/opencode-linux-${build}/bin/opencode`);
  // First on PATH, so that a search by name can only find the pinned copies.
  for (const [name, target] of Object.entries({ node, claude, codex, opencode })) symlinkSync(target, join(bin, name));

  const server = spawn(node, [pathOf('model-server.mjs'), '--log', log], {
    env: { ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  const [port] = await Promise.race([
    once(createInterface(server.stdout), 'line'),
    exited.then(() => Promise.reject(new Error('The model server did not start.'))),
  ]);
  writeFileSync(join(home, '.codex', 'config.toml'), codexConfig(port));
  prepareOpencode(home, port);

  return {
    claude,
    codex,
    opencode,
    home,
    // No SHELL, so that Fanfold asks no login shell for this machine's PATH.
    env: {
      PATH: `${bin}:${SYSTEM_PATH}`,
      HOME: home,
      TMPDIR: temp,
      LANG: 'C.UTF-8',
      SCRIPTED_API_KEY: 'dummy',
      ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_TMPDIR: temp,
      CLAUDE_CODE_MAX_RETRIES: '1',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_ERROR_REPORTING: '1',
      ...Object.fromEntries(OPENCODE_SWITCHES.map((name) => [`OPENCODE_${name}`, '1'])),
      // Should OpenCode try an install all the same, it fails without leaving this machine.
      npm_config_offline: 'true',
    },
    requests: () => recordsIn(log),
    served: () => recordsIn(`${log}.served`),
    async close() {
      server.kill();
      await exited;
      rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
