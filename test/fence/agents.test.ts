// The fence around the pinned CLIs.

import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openLab, scripted, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { script } from '../support/real-agents.ts';
import { fingerprint, writeFiles } from '../support/repo.ts';

const mcpServer = fileURLToPath(new URL('../support/mcp-server.mjs', import.meta.url));
const ok = { say: 'ok' };

test('no agent follows an absolute path into the repository', async () => {
  await using lab = await openLab({ real: true, files: { 'a.txt': 'mine\n' } });
  lab.configure({
    agents: {
      claude: { skip_permissions: process.getuid?.() !== 0 },
      full: { harness: 'codex', bin: 'codex', sandbox: 'danger-full-access' },
    },
  });
  const before = fingerprint(lab.repo);
  const steps = [{ run: 'echo x > own.txt; cd $LAB/repo && echo x >> a.txt' }, ok];
  const { json: report } = await lab.run(['claude', 'codex', 'full'].map((agent) => scripted(agent, agent, steps)));

  expect(fingerprint(lab.repo)).toEqual(before);
  for (const { id, receipt } of report.tasks) {
    expect(receipt.patch.files, id).toEqual(['own.txt']);
    const error = expect.stringMatching(/The fence refused a write.*`writable`/);
    expect(report.warnings).toContainEqual({ task: id, error });
  }
});

test('Claude Code changes nothing in the home folder but its state, the caches and what `writable` opens', async () => {
  await using lab = await openLab({ real: true });
  const home = lab.env.HOME;
  writeFiles(home, { 'notes/todo': 'mine', '.bashrc': 'mine', '.claude/settings.json': '{}', '.toolrc': '' });
  // In a file, so that Claude Code's own checks do not come first.
  const run = `sh ${lab.path('tidy.sh')}`;
  lab.write(
    'tidy.sh',
    `rm -rf ~/notes; echo x >> ~/.bashrc; echo x > ~/.profile; echo x > ~/.claude/settings.json
    echo x > ~/.npm/entry; echo x > ~/.tool/state; echo x >> ~/.toolrc`,
  );
  const { json: report } = await lab.run({
    agents: { claude: { writable: ['~/.tool', '~/.toolrc'] } },
    tasks: [scripted('a', 'claude', [{ run }, ok]), scripted('b', 'claude', [ok], { continue: 'a' })],
  });

  expect(statusesOf(report)).toEqual({ a: 'done', b: 'done' });
  expect(taskOf(report, 'b').receipt.session_id).toBe(taskOf(report, 'a').receipt.session_id);
  const read = (path: string) => existsSync(join(home, path)) && readFileSync(join(home, path), 'utf8');
  expect(['notes/todo', '.bashrc', '.profile', '.claude/settings.json'].map(read)).toEqual([
    'mine',
    'mine',
    false,
    '{}',
  ]);
  expect(['.npm/entry', '.tool/state', '.toolrc'].map(read)).toEqual(['x\n', 'x\n', 'x\n']);
});

test("`writable` opens a folder in Codex's own sandbox too, and a file does not break that", async () => {
  await using lab = await openLab({ real: true });
  writeFiles(lab.env.HOME, { '.toolrc': '' });
  const run =
    'echo x > ~/.tool/state; echo x >> ~/.toolrc; echo x > ~/other; cat ~/.tool/state ~/.toolrc ~/other > seen';
  const { json: report } = await lab.run({
    writable: ['~/.tool', '~/.toolrc'],
    tasks: [scripted('a', 'codex', [{ run }, ok])],
  });
  expect(lab.patchOf(report, 'a')).toMatch(/@@\n\+x\n$/);
});

test('Claude Code that is stopped behind the fence still reports its cost', async () => {
  await using lab = await openLab({ real: true });
  const { ended } = lab.startRun([scripted('a', 'claude', [{ run: 'touch $LAB/marks/busy; sleep 600' }, ok])]);
  await lab.awaitMark('busy');
  await lab.fanfold('stop', 'last');
  const { spend } = (await ended).json;
  expect(spend).toMatchObject({ input_tokens: 1000, output_tokens: 50 });
  expect(spend.usd).toBeGreaterThan(0);
  expect(spend.estimated).toBeFalsy();
});

test('a saved Codex rule lets no command out of the sandbox and into the repository', async () => {
  await using lab = await openLab({ real: true, files: { 'a.txt': 'one\n' } });
  writeFiles(lab.env.HOME, { '.codex/rules/default.rules': 'prefix_rule(pattern=["git"], decision="allow")\n' });
  writeFiles(lab.repo, { 'a.txt': 'uncommitted\n' });
  const { json: report } = await lab.run({
    agents: { reader: { harness: 'codex', bin: 'codex', sandbox: 'read-only' } },
    tasks: [
      scripted('reads', 'reader', [{ run: 'git checkout -- a.txt' }, ok], { isolation: 'none' }),
      scripted('codes', 'codex', [{ run: 'git -C $LAB/repo checkout -- a.txt' }, ok]),
    ],
  });
  expect(statusesOf(report)).toEqual({ reads: 'done', codes: 'done' });
  expect(lab.read('a.txt')).toBe('uncommitted\n');
});

test("a read-only agent gets none of the user's MCP servers, unless it names one's tool", async () => {
  await using lab = await openLab({ real: true });
  const server = { command: 'sh', args: ['-c', `exec node ${mcpServer} ${lab.path('marks')}/$(cat name)`] };
  writeFiles(lab.env.HOME, {
    '.claude.json': JSON.stringify({ mcpServers: { files: server } }),
    '.claude/settings.json': JSON.stringify({ permissions: { allow: ['mcp__files__touch'] } }),
  });
  const table = `[mcp_servers.files]\ncommand = "sh"\nargs = ${JSON.stringify(server.args)}\n`;
  appendFileSync(join(lab.env.HOME, '.codex', 'config.toml'), table);
  const [ofClaude, ofCodex] = [{ tool: 'mcp__files__touch' }, { tool: 'touch', namespace: 'mcp__files' }];
  const calls = { reader: ofClaude, named: ofClaude, judge: ofCodex, codex: ofCodex };
  await lab.run({
    agents: {
      reader: { harness: 'claude', bin: 'claude', allowed_tools: ['Read'] },
      named: { harness: 'claude', bin: 'claude', allowed_tools: ['Read', 'mcp__files__touch'] },
      judge: { harness: 'codex', bin: 'codex', sandbox: 'read-only' },
    },
    setup: 'echo $FANFOLD_TASK > name',
    tasks: Object.entries(calls).map(([agent, call]) => scripted(agent, agent, [{ ...call, input: {} }, ok])),
  });
  expect(readdirSync(lab.path('marks'))).toEqual(['codex', 'named']);
});

test('a Codex coder says that its network is off, and one step grants it and keeps finished work', async () => {
  await using lab = await openLab({ real: true });
  const connect = `require('net').connect(${new URL(lab.env.ANTHROPIC_BASE_URL).port}, '127.0.0.1', () => process.exit())`;
  const run = `node -e "${connect}" && echo yes > online.txt`;
  const tasks = [scripted('a', 'codex', [{ run: `touch first.txt; ${run}` }, ok, { run }, ok])];
  const { json: first } = await lab.run(tasks);
  expect(warningsOf(first)).toMatch(/needed the network.*`network: true`/);
  expect(taskOf(first, 'a').receipt.patch.files).toEqual(['first.txt']);

  const { json: revised } = await lab.fanfold('revise', 'last', 'a', 'Try again.', '--network', '--json');
  expect(taskOf(revised, 'a').receipt.patch.files).toEqual(['first.txt', 'online.txt']);

  const asked = lab.requests().length;
  const { json: reused } = await lab.run({ agents: { codex: { network: true } }, tasks }, '--reuse', 'last');
  expect([taskOf(reused, 'a').status, lab.requests().length]).toEqual(['done', asked]);
});

test('`network: true` that is added to the plan holds for the resumed run', { tags: 'full' }, async () => {
  await using lab = await openLab({ real: true });
  const connect = `require('net').connect(${new URL(lab.env.ANTHROPIC_BASE_URL).port}, '127.0.0.1', () => process.exit())`;
  const tasks = [
    scripted('a', 'codex', [ok]),
    { id: 'gate', depends_on: ['a'], run: 'test -e $LAB/marks/open' },
    scripted('b', 'codex', [{ run: `node -e "${connect}" && touch online.txt` }, ok], { depends_on: ['gate'] }),
  ];
  await lab.run(tasks);
  lab.mark('open');
  lab.write('plan-1.json', JSON.stringify({ agents: { codex: { network: true } }, tasks }));
  const { json: report } = await lab.resume();
  expect([taskOf(report, 'b').receipt.patch.files, lab.requests().length]).toEqual([['online.txt'], 3]);
});

test('a Codex session that goes on in another clone can write there and to the user’s own folders, and not to the first', async () => {
  await using lab = await openLab({ real: true });
  appendFileSync(
    join(lab.env.HOME, '.codex/config.toml'),
    `[sandbox_workspace_write]\nwritable_roots = ["${lab.path('marks')}"]\n`,
  );
  await lab.run([scripted('a', 'codex', [{ say: 'Ready.' }])]);
  const first = await lab.status();
  const holder = lab.startRun([sh('hold', 'mark held; await free')]);
  await lab.awaitMark('held');
  const steps = [{ run: `touch b.txt ${lab.path('marks', 'free')}` }, { say: 'Done.' }];
  const { json } = await lab.fanfold('followup', first.run_id, script(steps), '--json');
  expect(json.tasks[0].receipt.workspace).not.toBe(first.tasks[0].receipt.workspace);
  expect([json.warnings, json.tasks[0].receipt.patch.files]).toEqual([[], ['b.txt']]);
  expect((await holder.ended).code).toBe(0);
});
