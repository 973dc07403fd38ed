// What the user set up for their terminal holds in a clone.
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openLab, scripted, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { writeFiles } from '../support/repo.ts';

const acpAgent = fileURLToPath(new URL('../support/acp-agent.mjs', import.meta.url));
const ok = { say: 'ok' };

test("Claude Code has the user's ignored notes, deny rules and hooks, and none is in the patch", async () => {
  const ignored = 'CLAUDE.local.md\n.claude/settings.local.json\n';
  await using lab = await openLab({ real: true, files: { '.gitignore': ignored, 'private.txt': 'PLOVER-9' } });
  const hooks = { PostToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'touch $LAB/marks/hook' }] }] };
  const deny = ['Bash(touch:*)', `Read(/${lab.repo}/private.txt)`];
  writeFiles(lab.repo, {
    'CLAUDE.local.md': 'Rule HERON-17.\n',
    '.claude/settings.local.json': JSON.stringify({ permissions: { deny }, hooks }),
  });
  lab.write('CLAUDE.md', 'Rule EGRET-2.\n');
  const steps = [
    { run: 'touch denied' },
    { tool: 'Read', input: { file_path: 'private.txt' } },
    { run: 'mkdir d; ls > d/f' },
  ];
  const { json: report } = await lab.run([scripted('a', 'claude', [...steps, ok])]);

  expect(['HERON-17', 'EGRET-2', 'PLOVER-9'].map(lab.modelSaw)).toEqual([true, true, false]);
  expect(taskOf(report, 'a').receipt.patch.files).toEqual(['d/f']);
  expect(readdirSync(lab.path('marks'))).toEqual(['hook']);
});

test("Codex has the user's instructions, and the project's config only where the user trusts it", async () => {
  await using lab = await openLab({ real: true, files: { '.codex/config.toml': 'model = "of-project"\n' } });
  const config = join(lab.env.HOME, '.codex', 'config.toml');
  writeFiles(lab.env.HOME, {
    '.codex/config.toml': `developer_instructions = "Rule IBIS-4."\n${readFileSync(config)}`,
  });
  await lab.run([scripted('a', 'codex', [ok])]);
  appendFileSync(config, `[projects."${lab.repo}"]\ntrust_level = "trusted"\n`);
  const before = readFileSync(config, 'utf8');
  await lab.run([scripted('a', 'codex', [ok])]);

  expect(lab.requests().map(({ body }) => body.model)).toEqual(['scripted', 'of-project']);
  expect(['IBIS-4', 'working unattended'].map(lab.modelSaw)).toEqual([true, true]);
  expect(readFileSync(config, 'utf8')).toBe(before);
});

test('Claude Code has no tool for worktrees or timers, and no memory that a later run would read', async () => {
  await using lab = await openLab({ real: true });
  await lab.run([scripted('a', 'claude', [ok])]);
  const { tools, system } = lab.requests()[0].body;
  const names = tools.map(({ name }: any) => name);
  expect(names).toContain('Bash');
  expect(names.filter((name: string) => /Worktree|Cron/.test(name))).toEqual([]);
  expect(JSON.stringify(system)).not.toMatch(/projects\/[^"]*\/memory/);

  const wake = { tool: 'ScheduleWakeup', input: { delaySeconds: 600, reason: 'Later.', prompt: 'Again.' } };
  // With a timer set, it would wait past this test's limit.
  const { json: report } = await lab.run([scripted('a', 'claude', [wake, ok])]);
  expect(statusesOf(report)).toEqual({ a: 'done' });
});

test('the advice for a denied tool works as given, and a protected file is named as such', async () => {
  await using lab = await openLab({ real: true });
  const write = (file_path: string) => ({ tool: 'Write', input: { file_path, content: 'x' } });
  const search = { tool: 'WebSearch', input: { query: 'fences' } };
  const tasks = [
    scripted('a', 'claude', [search, write('.vscode/settings.json'), write('a.txt'), { run: 'ls > b.txt' }, ok]),
  ];
  const warned = warningsOf((await lab.run(tasks)).json);
  expect(warned).toMatch(/\.vscode.*is a protected file/);

  const advice = /`allowed_tools: \[(.*?)\]`/.exec(warned)![1].split(', ');
  const { json: report } = await lab.run({ agents: { claude: { allowed_tools: advice } }, tasks });
  expect(warningsOf(report)).not.toMatch(/WebSearch/);
  expect(warningsOf(report)).toMatch(/\.vscode.*is a protected file/);
  expect(taskOf(report, 'a').receipt.patch.files).toEqual(['a.txt', 'b.txt']);
});

test('an agent that cannot find its session goes on in a new one, with the task and its answer', async () => {
  await using lab = await openLab();
  const replies = { 'session/load': { error: { code: -32603, message: 'Invalid session identifier' } } };
  const cmd_template = [process.env.FANFOLD_TEST_NODE, acpAgent, JSON.stringify({ can: 'load', replies })];
  const { json: report } = await lab.run({
    agents: { gemini: { harness: 'acp', cmd_template } },
    tasks: [
      { id: 'a', agent: 'gemini', prompt: 'Name a bird.\nSCRIPT [{"say":"S\\u0074ork"}]' },
      { id: 'b', agent: 'gemini', continue: 'a', prompt: 'Name another.' },
    ],
  });
  expect(statusesOf(report)).toEqual({ a: 'done', b: 'done' });
  expect(warningsOf(report)).toMatch(/could not continue the session/);
  expect((await lab.fanfold('logs', 'last', 'b')).stdout).toMatch(/Name a bird.*Stork.*Name another/s);
});

test("started from the desktop, tasks and Fanfold's own git get the login shell's PATH and variables", async () => {
  await using lab = await openLab({ files: { '.gitattributes': '*.bin filter=own\n', 'a.bin': 'one\n' } });
  lab.write('tools/sort', '#!/bin/sh\necho own sort\n', 0o755);
  lab.write('tools/own-filter', '#!/bin/sh\ncat\n', 0o755);
  lab.shell(
    'for side in clean smudge; do git config filter.own.$side own-filter; done; git config filter.own.required true',
  );
  const rc = `export PATH=${lab.path('tools')}:$PATH JAVA_HOME=/opt/jdk STAGE=of-rc`;
  const SHELL = lab.write('login-shell', `#!/bin/sh\n${rc}\nfor last; do :; done; exec /bin/sh -c "$last"\n`, 0o755);
  Object.assign(lab.env, { PATH: '/usr/bin:/bin', SHELL, STAGE: 'given' });
  writeFiles(lab.repo, { 'a.bin': 'two\n' });

  const { json: report } = await lab.run([sh('a', 'sort; echo $JAVA_HOME $STAGE; echo three >> a.bin')]);
  expect(taskOf(report, 'a').receipt.text.trim()).toBe('own sort\n/opt/jdk given');
  expect((await lab.fanfold('apply', 'last')).code).toBe(0);
  expect(lab.read('a.bin')).toBe('two\nthree\n');
});

test.each([
  'agents:\n  writer: { model: m, role: Writes, tools: [web] }\n  reviewer: { goal: Checks }\n',
  'preset: board\nagents: { authors: [some-bot], require_human_review: true }\n',
  '- a list\n',
  'a: [\n',
])("another tool's .flow.yaml blocks nothing: %j", async (text) => {
  await using lab = await openLab({ files: { '.flow.yaml': text } });
  expect((await lab.run([{ id: 'a', run: 'touch $LAB/marks/ran' }])).code).toBe(0);
  expect(existsSync(lab.path('marks', 'ran'))).toBe(true);
});
