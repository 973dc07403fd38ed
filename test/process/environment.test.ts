import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { probeAgent } from '../../src/main/harness/health.ts';
import { findExecutable, taskEnvironment } from '../../src/main/process/environment.ts';
import { agentCall, run, supervisor } from '../harness/calls.ts';
import { makeScratch, type Scratch } from '../support/scratch.ts';
import { isRunning, node, useEnvironment } from './processes.ts';

const PATH = '/usr/bin:/bin';
let scratch: Scratch;
beforeEach(() => {
  scratch = makeScratch();
  mkdirSync(scratch.path('tools'));
});
afterEach(() => {
  vi.useRealTimers();
  scratch.remove();
});

/** The real bash with this rc file, kept from this machine's own start-up files. */
function useShell(rc: string) {
  writeFileSync(scratch.path('.bashrc'), rc);
  const wrapper = '#!/bin/sh\nexec /bin/bash --noprofile --rcfile "$HOME/.bashrc" "$@"\n';
  writeFileSync(scratch.path('bash'), wrapper, { mode: 0o755 });
  useEnvironment({ PATH, HOME: scratch.dir, SHELL: scratch.path('bash') });
}

test('an agent and its interpreter are found in a folder that only a chatty rc file adds', async () => {
  useShell('printf "Welcome! PATH=/nowhere"; echo asked >> ~/count; PATH="$HOME/tools:$PATH"');
  symlinkSync(node, scratch.path('tools', 'my-node'));
  writeFileSync(scratch.path('tools', 'my-agent'), '#!/usr/bin/env my-node\nconsole.log("found")', { mode: 0o755 });

  const call = agentCall({ cmd_template: ['my-agent'] });
  expect((await run(call, scratch.dir)).text).toBe('found\n');
  expect(await probeAgent(call.agent, supervisor)).toEqual({ ok: true, path: scratch.path('tools', 'my-agent') });
  expect((await taskEnvironment({})).PATH).toBe(`${scratch.path('tools')}:${PATH}`);
  expect(readFileSync(scratch.path('count'), 'utf8')).toBe('asked\n');
});

test('an rc file that hangs is given up on and ended', async () => {
  useShell(`sh -c 'echo $$ > ~/pid.new; mv ~/pid.new ~/pid; exec sleep 300'`);
  const { setTimeout: realTimeout } = globalThis;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const pending = taskEnvironment({});
  while (!existsSync(scratch.path('pid'))) await new Promise((go) => realTimeout(go, 20));
  vi.runAllTimers();
  vi.useRealTimers();
  expect((await pending).PATH).toBe(PATH);
  await expect.poll(() => isRunning(Number(readFileSync(scratch.path('pid'), 'utf8')))).toBe(false);
});

test.each(['/no/such/shell', '/bin/false'])('the shell %s leaves the inherited PATH', async (SHELL) => {
  useEnvironment({ PATH, HOME: scratch.dir, SHELL });
  expect((await taskEnvironment({})).PATH).toBe(PATH);
});

test("a task sees the user's settings and nothing of Fanfold's runtime, git's state or a parent agent", async () => {
  const named = (names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, '1']));
  const kept = named(`ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_BEDROCK CODEX_HOME GIT_SSH_COMMAND
    GIT_AUTHOR_NAME ELECTRON_MIRROR npm_config_registry FANFOLD_HOME`);
  const withheld = named(`ELECTRON_RUN_AS_NODE ELECTRON_OVERRIDE_DIST_PATH ELECTRON_RENDERER_URL NODE_CHANNEL_FD
    NODE_ENV_ELECTRON_VITE NODE_ENV CHROME_DESKTOP NO_AT_BRIDGE GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE CLAUDECODE
    CLAUDE_CODE_ENTRYPOINT CODEX_THREAD_ID FANFOLD_TEST_NODE FANFOLD_SLOT npm_lifecycle_event npm_package_json
    npm_config_local_prefix INIT_CWD`);
  useEnvironment({
    ...kept,
    ...withheld,
    PATH: `/fanfold/node_modules/.bin:/node_modules/.bin:/npm/node-gyp-bin:${PATH}`,
    XDG_CURRENT_DESKTOP: 'Unity',
    ORIGINAL_XDG_CURRENT_DESKTOP: 'GNOME',
  });
  const place = { marker: `m-${process.pid}`, env: { FANFOLD_TASK: 't' } };
  for (const call of [agentCall({ cmd_template: ['env'] }), { kind: 'command', command: ['env'] } as any]) {
    const { text } = await run(call, scratch.dir, place);
    const seen = Object.fromEntries(
      text
        .trim()
        .split('\n')
        .map((line) => line.split('=')),
    );
    const own = { FANFOLD_TASK: 't', FANFOLD_ATTEMPT: place.marker, PWD: scratch.dir };
    expect(seen).toEqual({ ...kept, ...own, PATH, XDG_CURRENT_DESKTOP: 'GNOME' });
  }
});

test("the user's own NODE_ENV is kept", async () => {
  useEnvironment({ NODE_ENV: 'test' });
  expect(await taskEnvironment({ A: 'b' })).toEqual({ NODE_ENV: 'test', A: 'b' });
});

test('only an executable file is found, and it is not run', async () => {
  useEnvironment({ PATH: scratch.path('tools') });
  const tool = scratch.path('tools', 'tool');
  writeFileSync(tool, `#!/bin/sh\n: > ${scratch.path('ran')}`, { mode: 0o755 });
  writeFileSync(scratch.path('tools', 'text'), '');
  mkdirSync(scratch.path('tools', 'folder'));
  const found = await Promise.all(['tool', tool, 'text', 'folder', 'none', ''].map((name) => findExecutable(name)));
  expect(found).toEqual([tool, tool, undefined, undefined, undefined, undefined]);
  expect((await probeAgent(agentCall({ cmd_template: ['tool'] }).agent, supervisor)).ok).toBe(true);
  expect((await probeAgent(agentCall({ harness: 'codex' }).agent, supervisor)).problem?.code).toBe('agent_missing');
  expect(existsSync(scratch.path('ran'))).toBe(false);
});
