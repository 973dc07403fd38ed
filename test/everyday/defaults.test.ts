import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/main/project/agents/config.ts';
import { reasonsToAsk } from '../../src/main/project/chat/guards.ts';
import { commandsBySource } from '../../src/main/project/consent/plan-commands.ts';
import { loadPlanText } from '../../src/main/project/plans/plan-file.ts';
import { saveDefaults } from '../../src/main/project/prompts/save-defaults.ts';
import { runNameOf, taskIdOf } from '../../src/shared/plan/prompts.ts';
import { writeFiles } from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';

const CONFIG = `# Ours.
other-tool: { steps: [a] }
fanfold:
  setup: npm ci # slow
  verify: npm test
  protect: test/**
  budget: { max_tokens: 5M, max_usd: 2 }
`;

function project(config = CONFIG) {
  const scratch = makeScratch();
  writeFiles(scratch.dir, { '.flow.yaml': config });
  const [home, top] = [scratch.path('data'), scratch.dir];
  const load = (keys: object) =>
    loadPlanText(JSON.stringify({ ...keys, tasks: [{ id: 'a', prompt: 'Work.' }] }), 'plan.json', { home, top });
  return { ...scratch, home, top, load };
}

test("a plan's own keys win over the defaults, limit by limit, and an empty command turns one off", async () => {
  using it = project();
  expect((await it.load({ retries: 1, budget: { max_usd: 9 } })).plan).toMatchObject({
    setup: 'npm ci',
    verify: 'npm test',
    retries: 1,
    protect: ['test/**'],
    budget: { max_tokens: 5e6, max_usd: 9 },
  });
  const { plan, problems } = await it.load({ setup: '', verify: '', protect: [] });
  expect([plan!.setup, plan!.verify, plan!.protect, problems]).toEqual([undefined, undefined, [], []]);
});

test('their commands need consent under the name of the config, also for a plan from a chat', async () => {
  using it = project();
  const loaded = await it.load({ verify: 'make check' });
  const commands = commandsBySource(it.home, it, loaded.plan!, loaded.inherited, 'plan.json');
  expect(commands.map(([source, found]) => [source, found.map(({ command }) => command)])).toEqual([
    ['.flow.yaml', ['npm ci']],
    ['plan.json', ['make check']],
  ]);
  const bare = await it.load({});
  expect(reasonsToAsk(bare.plan!, bare)).toEqual(['a `setup` command', 'a `verify` command']);
});

test('a fault in them is reported with its line, and another tool’s `agents` does not hide them', async () => {
  using it = project('agents: [one, two]\nfanfold:\n  verfy: x\n  concurrency: 3\n');
  const { defaults, problems } = await loadConfig(it.home, it.top);
  expect(defaults).toEqual({ concurrency: 3 });
  expect(problems).toContainEqual(
    expect.objectContaining({ severity: 'error', line: 3, fix: 'Did you mean `verify`?' }),
  );
});

test('saving them changes only their lines, and refuses a bad value', async () => {
  using it = project();
  await saveDefaults(it.home, it.top, { verify: 'npm run check', protect: null });
  const saved = CONFIG.replace('npm test', 'npm run check').replace('  protect: test/**\n', '');
  expect(readFileSync(it.path('.flow.yaml'), 'utf8')).toBe(saved);
  await expect(saveDefaults(it.home, it.top, { copy: ['../up'] })).rejects.toThrow('`copy` must be');
  expect(readFileSync(it.path('.flow.yaml'), 'utf8')).toBe(saved);
});

test.for([
  ['Please fix the off-by-one in src/app.js', 'fix-off-by-one'],
  ['🎉🎉', 'task'],
  ['Mend', 'mend-2'],
  ['../../etc\u001b[31m', 'etc-31m'],
  ['x'.repeat(500), 'x'.repeat(28)],
])('the task of the prompt %j is %s', ([prompt, id]) => {
  expect(taskIdOf(prompt, () => false)).toBe(id);
  expect(runNameOf([prompt])).toMatch(/^\P{Cc}{1,61}$/u);
});
