// The pinned Claude Code and Codex with a scripted model on loopback. Also loaded by Playwright on Node 20.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

/** One model call. model-server.mjs describes the keys. */
export type Step = Record<string, unknown>;

export interface RealAgents {
  /** The pinned executables, for an agent's `bin`. */
  claude: string;
  codex: string;
  home: string;
  /** A whole environment: pass it instead of this process's. Its PATH has the pinned CLIs, `node` and the system's tools. */
  env: Record<string, string>;
  /** What the model has been asked so far, oldest first. */
  requests(): { path: string; step: Step; body: any }[];
  close(): Promise<void>;
}

/** A prompt that makes the model play these steps. */
export function script(steps: Step[], task = 'Do the task.'): string {
  return `${task}\nSCRIPT ${JSON.stringify(steps)}\n`;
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

export async function startRealAgents(): Promise<RealAgents> {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'fanfold-agents-')));
  // TMPDIR sits beside HOME: Codex warns when its home is inside the temporary folder.
  const [home, temp, bin, log] = ['home', 'tmp', 'bin', 'requests.jsonl'].map((name) => join(scratch, name));
  for (const dir of [join(home, '.codex'), temp, bin]) mkdirSync(dir, { recursive: true });
  writeFileSync(log, '');

  const node = process.env.FANFOLD_TEST_NODE ?? process.execPath;
  const claude = pathOf('../agents/node_modules/.bin/claude');
  const codex = pathOf('../agents/node_modules/.bin/codex');
  // First on PATH, so that a search by name can only find the pinned copies.
  for (const [name, target] of Object.entries({ node, claude, codex })) symlinkSync(target, join(bin, name));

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

  return {
    claude,
    codex,
    home,
    // No SHELL, so that Fanfold asks no login shell for this machine's PATH.
    env: {
      PATH: `${bin}:/usr/bin:/bin`,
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
    },
    // The last piece is empty, or a line that is still being written.
    requests: () =>
      readFileSync(log, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    async close() {
      server.kill();
      await exited;
      rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
