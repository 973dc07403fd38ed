import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { loadAgents } from '../../src/main/project/agents/config.ts';
import { agentHealth } from '../../src/main/project/agents/health.ts';
import { plannedCommands } from '../../src/main/project/consent/plan-commands.ts';
import { acceptCommands, keepUnsaved } from '../../src/main/project/plans/editor-state.ts';
import { loadPlanFile } from '../../src/main/project/plans/plan-file.ts';
import { listPlans, savePlan } from '../../src/main/project/plans/plan-storage.ts';
import { readTextFile } from '../../src/main/storage/text-file.ts';
import { writeFiles } from '../support/repo.ts';
import { makeScratch, type Scratch } from '../support/scratch.ts';

let scratch: Scratch;
let home: string;
let top: string;
let project: any;
beforeEach(() => {
  scratch = makeScratch();
  [home, top] = [scratch.path('data'), scratch.path('repo')];
  project = { top, folder: top };
  mkdirSync(top);
  for (const [name, value] of Object.entries({
    PATH: scratch.path('bin'),
    HOME: scratch.path('home'),
    SHELL: undefined,
  }))
    vi.stubEnv(name, value);
});
afterEach(() => {
  vi.unstubAllEnvs();
  scratch.remove();
});

const text = 'name: é 🙂\ntasks:\n  - { id: a, prompt: x }\n';
const utf16 = (content) => Buffer.from(content, 'utf16le');

test('the user’s config, the project’s and the plan’s agents apply in that order', async () => {
  writeFiles(scratch.dir, {
    'data/config.yaml': 'agents:\n  coder: { model: user, timeout_s: 5, bin: ./cli }\n  planner: { bin: ~/cli }',
    'repo/.flow.json': '{ "other_tool": 1, "agents": { "coder": { "model": "project", "max_parallel": 2 } } }',
    'repo/p/plan.yaml': `agents: { coder: { model: plan }, reviewer: { bin: tools/cli } }\nsetup: [make, "{{args.n}}"]\n${text}`,
  });
  const { plan, agents, problems } = await loadPlanFile(scratch.path('repo/p/plan.yaml'), {
    home,
    top,
    args: { n: '2' },
  });
  expect(problems).toEqual([]);
  expect(plan).toMatchObject({ args: { n: '2' }, setup: ['make', '2'] });
  expect(agents).toMatchObject([
    { model: 'plan', timeout_s: 5, max_parallel: 2, bin: scratch.path('data/cli') },
    { bin: scratch.path('repo/tools/cli') },
    { bin: scratch.path('home/cli') },
  ]);
});

test('the built-ins follow what is on PATH', async () => {
  mkdirSync(scratch.path('bin'));
  symlinkSync('/bin/true', scratch.path('bin/claude'));
  expect((await loadAgents(home, top)).agents.map(({ harness }) => harness)).toEqual(['claude', 'claude', 'claude']);
});

test('faults in the config and in a schema come with their files and lines', async () => {
  writeFiles(top, {
    '.flow.yaml': 'agents:\n  coder:\n    modle: x\n',
    '.flow.yml': '',
    'plan.yaml': 'tasks:\n  - id: a\n    prompt: x\n    schema: { type: thing }\n',
  });
  const { plan, problems } = await loadPlanFile(`${top}/plan.yaml`, { home, top });
  expect(plan).toBeUndefined();
  expect(problems).toMatchObject([
    { file: `${top}/.flow.yaml`, line: 3, severity: 'error' },
    { file: `${top}/.flow.yml`, severity: 'warning' },
    { file: `${top}/plan.yaml`, line: 4, message: expect.stringContaining('not a valid JSON Schema') },
  ]);
});

test.each([
  ['UTF-8 with a mark', (content) => Buffer.from(`\uFEFF${content}`)],
  ['UTF-16LE', (content) => utf16(`\uFEFF${content}`)],
  ['UTF-16BE', (content) => utf16(`\uFEFF${content}`).swap16()],
])('a plan in %s is read, and saved the same way', async (_name, encode) => {
  writeFiles(top, { 'plan.yaml': encode(text) });
  expect((await readTextFile(`${top}/plan.yaml`)).text).toBe(text);
  await savePlan(home, project, 'plan.yaml', { saved: text, text: `${text}# more\n` });
  expect(readFileSync(`${top}/plan.yaml`)).toEqual(encode(`${text}# more\n`));
});

test.each([
  ['missing', 'There is no file'],
  ['.', 'is a folder'],
  ['latin1', 'not text in UTF-8'],
  ['unmarked-le', 'UTF-16 with a byte order mark'],
  ['unmarked-be', 'UTF-16 with a byte order mark'],
  ['large', 'size limit of 5 MB'],
])('reading %s says why it cannot', async (name, message) => {
  writeFiles(top, { latin1: Buffer.from('name: é!', 'latin1'), large: Buffer.alloc(5 * 2 ** 20 + 1, 'a') });
  writeFiles(top, { 'unmarked-le': utf16('name: a'), 'unmarked-be': utf16('name: a').swap16() });
  await expect(readTextFile(`${top}/${name}`)).rejects.toThrow(message);
});

test('saving stays inside the project, and spares changed and broken files', async () => {
  writeFiles(scratch.dir, { 'outside/keep': '', 'repo/changed.yaml': '# theirs', 'repo/broken.yaml': 'tasks: [' });
  symlinkSync(scratch.path('outside'), `${top}/link`);
  for (const file of ['../outside/a.yaml', 'link/new/a.yaml', scratch.path('a.yaml'), '.git/a.yaml', 'a.sh']) {
    await expect(savePlan(home, project, file, { saved: null, text })).rejects.toThrow(
      'not a YAML or JSON file inside',
    );
  }
  expect(readdirSync(scratch.path('outside'))).toEqual(['keep']);
  expect(await savePlan(home, project, 'changed.yaml', { saved: null, text })).toEqual({ changed: true });
  for (const [file, version] of [
    ['broken.yaml', { saved: text, text: `${text}# more`, overwrite: true }],
    ['broken.yaml', { saved: 'tasks: [', text: 'tasks: [a' }],
    ['changed.yaml', { saved: '# theirs', text: 'tasks: [' }],
  ] as const) {
    await expect(savePlan(home, project, file, version)).rejects.toThrow('will not overwrite');
  }
  expect(['changed', 'broken'].map((name) => readFileSync(`${top}/${name}.yaml`, 'utf8'))).toEqual([
    '# theirs',
    'tasks: [',
  ]);
});

test('the list has saved and unsaved plans, by name', async () => {
  writeFiles(top, {
    '.fanfold/a.yaml': text,
    '.fanfold/b.json': '{\n  "name": "B",\n  "tasks": []\n}',
    '.fanfold/notes.md': '',
  });
  keepUnsaved(home, project, '.fanfold/c.yaml', { saved: null, text: 'tasks: []' });
  expect(await listPlans(home, project)).toEqual([
    { file: '.fanfold/a.yaml', name: 'é 🙂', unsaved: false },
    { file: '.fanfold/b.json', name: 'B', unsaved: false },
    { file: '.fanfold/c.yaml', unsaved: true },
  ]);
});

test('the commands of the plan, the config, hooks and MCP servers are listed, and new again once changed', async () => {
  const flow = (token) =>
    `agents: { local: { harness: generic, cmd_template: [my-agent, "a b"], env: { TOKEN: ${token} } } }`;
  writeFiles(top, {
    'plan.yaml': `args: { n: 1 }\nsetup: npm ci\n${text}  - { id: b, prompt: x, agent: reviewer }\n  - { id: c, prompt: x, agent: local }\n  - { id: d, run: "make {{args.n}}" }\n`,
    '.flow.yaml': flow('one'),
    '.claude/settings.json': JSON.stringify({
      hooks: { Stop: [{ hooks: [{ type: 'command', command: './lint' }] }] },
      apiKeyHelper: './key',
    }),
    '.mcp.json': JSON.stringify({ mcpServers: { db: { command: 'node', args: ['db.js'], env: { KEY: 'hidden' } } } }),
    '.codex/config.toml': 'notify = ["./ping"]\n',
  });
  const commands = await plannedCommands(home, project, 'plan.yaml');
  expect(commands.map(({ source, purpose, command }) => `${source} | ${purpose} | ${command}`)).toEqual([
    'plan.yaml | setup | npm ci',
    'plan.yaml | d | make {{args.n}}\n# args.n is 1',
    "Agents | local | TOKEN=… my-agent 'a b'",
    '.codex/config.toml | the whole file | notify = ["./ping"]',
    '.claude/settings.json | Stop hook | ./lint',
    '.claude/settings.json | apiKeyHelper | ./key',
    '.mcp.json | MCP server db | KEY=… node db.js',
  ]);
  acceptCommands(
    home,
    project,
    commands.map(({ fingerprint }) => fingerprint),
  );
  writeFiles(top, { '.flow.yaml': flow('two') });
  expect((await plannedCommands(home, project, 'plan.yaml')).filter(({ accepted }) => !accepted)).toMatchObject([
    { purpose: 'local' },
  ]);
});

test('what a project would have an ACP agent execute is listed, and no health check runs it unasked', async () => {
  writeFiles(top, {
    'plan.yaml': 'tasks: [{ id: a, prompt: x, agent: reviewer }]',
    '.flow.yaml': 'agents: { reviewer: { harness: acp, cmd_template: [./agent, acp] } }',
    'opencode.json': JSON.stringify({
      plugin: ['p'],
      mcp: { db: { command: ['node', 'db.js'], environment: { KEY: 'x' } } },
    }),
    '.opencode/plugins/a.js': 'run();',
  });
  const commands = await plannedCommands(home, project, 'plan.yaml');
  expect(commands.map(({ source, command }) => `${source} | ${command}`)).toEqual([
    'Agents | ./agent acp',
    'opencode.json | ["p"]',
    'opencode.json | KEY=… node db.js',
    '.opencode/plugins/a.js | run();',
  ]);
  expect(await agentHealth(home, top, 'reviewer')).toMatchObject({ status: 'held', command: './agent acp' });
  expect((await loadAgents(home, top)).agents.find(({ name }) => name === 'reviewer')?.read_only).toBe(true);
});
