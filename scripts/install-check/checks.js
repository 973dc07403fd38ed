// What a person does with a new install.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { chromium, expect } from '@playwright/test';
import { binOf, say } from '../shell.js';
import { checkConfinement } from './confinement.js';

/** @typedef {import('./site.js').Site} Site */

export const DEBUGGING = '--remote-debugging-port=0';
const PATIENCE_MS = 120_000;

const SCRIPT = `import { computeWaves, type Workflow } from 'fanfold';
export default async (wf: Workflow) => [typeof wf.code, typeof computeWaves];
`;

const PROGRAM = `import { type RunReport, runWorkflow } from 'fanfold';
const report: RunReport = await runWorkflow({ repo: 'repo', args: { n: 21 }, run: async (_wf, { n }) => n * 2 });
// @ts-expect-error: the types are real ones.
report.no_such_field;
console.log(report.result);
`;

/**
 * @param {Site} site
 * @param {string[]} argv
 * @param {{ cwd?: string, input?: string, env?: Record<string, string> }} [options]
 */
function output(site, [file = '', ...args], { cwd = site.dir, input, env } = {}) {
  const settings = { cwd, input, env: { ...site.env, ...env }, timeout: PATIENCE_MS };
  return execFileSync(file, args, { ...settings, encoding: 'utf8', stdio: 'pipe' });
}

/**
 * The demo, a script, and the MCP server and the hook as `hook install` has a host start them.
 * @param {Site} site
 * @param {string} fanfold
 */
export async function checkCommands(site, fanfold) {
  assert.equal(JSON.parse(output(site, [fanfold, 'demo', '--json'])).status, 'completed');
  say('the demo ran');

  const cwd = join(site.dir, 'repo');
  output(site, ['git', 'init', cwd]);
  writeFileSync(join(cwd, 'flow.ts'), SCRIPT);
  assert.deepEqual(JSON.parse(output(site, [fanfold, 'run', 'flow.ts', '--json'], { cwd })).result, [
    'function',
    'function',
  ]);
  say('a script ran');

  output(site, [fanfold, 'hook', 'install', '--for', 'claude'], { cwd });
  const settingsIn = (/** @type {string} */ name) => JSON.parse(readFileSync(join(site.home, name), 'utf8'));
  const { command, args, env } = settingsIn('.claude.json').mcpServers.fanfold;
  const client = new Client({ name: 'install-check', version: '1' });
  await client.connect(
    new StdioClientTransport({ command, args: [...args, '--allow-commands'], env: { ...site.env, ...env }, cwd }),
  );
  /** @type {(name: string, input: Record<string, unknown>) => Promise<Record<string, unknown>>} */
  const call = async (name, input) => {
    const { structuredContent, content } = await client.callTool({ name, arguments: input });
    assert.ok(structuredContent, JSON.stringify(content));
    return { ...structuredContent };
  };
  try {
    const plan = { tasks: [{ id: 'hello', run: 'echo hello > hello.txt' }] };
    const { run_id } = await call('fanfold_start_run', { plan, max_tokens: 1000 });
    assert.equal((await call('fanfold_wait', { run_id })).status, 'completed');
    say('a run started over MCP completed');

    const hook = settingsIn('.claude/settings.json').hooks.SessionStart[0].hooks[0].command;
    const input = JSON.stringify({ cwd, hook_event_name: 'SessionStart', source: 'compact' });
    assert.match(output(site, ['sh', '-c', hook], { cwd, input }), new RegExp(String(run_id)));
    say('the hook named that run');
  } finally {
    await client.close();
  }
}

/**
 * Needs the repository that `checkCommands` makes.
 * @param {Site} site
 */
export function checkLibrary(site) {
  writeFileSync(join(site.dir, 'program.mts'), PROGRAM);
  output(site, [process.execPath, binOf('typescript', 'tsc'), '--strict', '--module', 'nodenext', 'program.mts']);
  // The library needs a newer Node than the one that runs this may be.
  assert.equal(output(site, [site.runtime.executable, 'program.mjs'], { env: { ELECTRON_RUN_AS_NODE: '1' } }), '42\n');
  say('a TypeScript program compiled against the library and ran');
}

/**
 * A runtime folder whose Electron lets Playwright attach, since `fanfold` passes no switches on.
 * @param {Site} site
 */
export function debuggableRuntime({ dir, runtime }) {
  const dist = join(dir, 'runtime');
  mkdirSync(dist);
  const wrapper = `#!/bin/sh\n[ "$ELECTRON_RUN_AS_NODE" ] || set -- "$@" ${DEBUGGING}\nexec '${runtime.executable}' "$@"\n`;
  writeFileSync(join(dist, 'electron'), wrapper, { mode: 0o755 });
  return dist;
}

/**
 * Opens the window and looks at a diff of the demo that `checkCommands` ran.
 * @param {Site} site
 * @param {string[]} argv
 * @param {Record<string, string>} [env]
 */
export async function checkWindow(site, [file = '', ...args], env) {
  const app = spawn(file, args, { cwd: site.dir, env: { ...site.env, ...env }, detached: true });
  const exited = once(app, 'exit');
  try {
    const address = await debuggingAddress(app.stderr);
    await pageLoaded(address);
    const browser = await chromium.connectOverCDP(address);
    const page = browser.contexts()[0]?.pages()[0];
    assert.ok(page);
    page.setDefaultTimeout(PATIENCE_MS);
    await page.getByRole('button', { name: /^Review: .*scripted demo/ }).click();
    await expect(page.getByRole('button', { name: /^Apply \d+ files/ })).toBeEnabled({ timeout: PATIENCE_MS });
    // The colours come from a worker.
    await page.locator('[data-line] span[style*="--diffs-token"]').first().waitFor();
    say('the window showed the demo’s changes');
    await checkConfinement(page);
    await browser.close();
  } finally {
    if (app.pid && app.exitCode === null) process.kill(-app.pid, 'SIGKILL');
    await exited;
  }
}

/**
 * Playwright can miss a window that opens while it attaches.
 * @param {string} address
 */
async function pageLoaded(address) {
  const targets = async () => (await fetch(`http://${new URL(address).host}/json`)).json();
  await expect
    .poll(targets, { timeout: PATIENCE_MS })
    .toContainEqual(expect.objectContaining({ type: 'page', title: 'Fanfold' }));
}

/** @param {import('node:stream').Readable} stderr */
async function debuggingAddress(stderr) {
  const lines = [];
  for await (const line of createInterface(stderr)) {
    const address = /^DevTools listening on (\S+)/.exec(line)?.[1];
    if (address) return address;
    lines.push(line);
  }
  throw new Error(`The window did not open:\n${lines.join('\n')}`);
}
