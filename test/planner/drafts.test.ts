import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { mendTasks } from '../../src/main/project/planner/mend-tasks.ts';
import { projectFacts } from '../../src/main/project/planner/project-facts.ts';
import { withoutSecrets } from '../../src/shared/agents/agent.ts';
import { isReadOnly } from '../../src/shared/agents/describe.ts';
import { resolveAgents } from '../../src/shared/agents/resolve.ts';
import { validatePlan } from '../../src/shared/plan/validate.ts';
import { fillPlanTemplate, PLAN_TEMPLATES } from '../../src/shared/planner/plan-templates.ts';
import { tidyYaml } from '../../src/shared/planner/tidy-yaml.ts';
import { readSource } from '../../src/shared/yaml/source.ts';
import { makeRepo } from '../support/repo.ts';
import { makeScratch } from '../support/scratch.ts';

const agents = resolveAgents([], { codex: true, claude: true }).agents.map(withoutSecrets);

test('any text survives the tidy YAML, and a goal cannot leave its comment', async () => {
  const pieces = [
    ' ',
    '\n',
    '\n\n',
    '\r',
    '\t',
    '#',
    ': ',
    '- ',
    '"',
    '\u2028',
    '\u001b',
    'é😀',
    'word '.repeat(25),
    'tasks:',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((parts) => parts.join(''));
  await fc.assert(
    fc.property(text, text, text, (goal, prompt, run) => {
      const plan = {
        name: goal,
        setup: run,
        tasks: [
          { id: 'a', prompt },
          { id: '007', depends_on: ['a'], run },
        ],
      };
      expect(readSource(tidyYaml(plan, goal)).root?.value).toEqual(plan);
    }),
    { seed: 5, numRuns: 300 },
  );
});

test('a check that misses a change is made to wait for it, and a plan that only reads gets none', () => {
  const drafting = { goal: '', maxTasks: 12, test: 'npm test' };
  const partial = [
    { id: 'a', prompt: 'A' },
    { id: 'b', prompt: 'B' },
    { id: 'test', run: 'npm test', depends_on: ['a'] },
  ];
  const { tasks, repairs } = mendTasks(partial, drafting, agents);
  expect(tasks.map(({ depends_on }) => depends_on)).toEqual([[], [], ['a', 'b']]);
  expect(repairs).toEqual(['Made "test" depend on b too, so that it checks every change.']);
  const reading = mendTasks([{ id: 'read', agent: 'reviewer', prompt: 'Read.' }], drafting, agents);
  expect([reading.tasks.length, reading.repairs]).toEqual([1, []]);
});

test.for(PLAN_TEMPLATES)('the template $title has no problem, whatever the project', (template) => {
  const projects = [
    { packages: [] },
    {
      setup: 'npm ci',
      test: 'npm test',
      packages: ['apps/web', 'libs/web', 'libs/check', 'libs/args', 'my lib.v2', '7'],
    },
  ];
  for (const facts of projects) {
    const { plan, problems } = validatePlan(fillPlanTemplate(template, facts, 'Name', 'use {{x}}: "this"'));
    expect(problems).toEqual([]);
    expect(plan).toMatchObject({ context_limit: 20_000, args: { [template.arg.name]: 'use {{x}}: "this"' } });
    const writes = plan!.tasks.some(
      (task: any) => task.agent && !isReadOnly(agents.find(({ name }) => name === task.agent) ?? agents[0]),
    );
    expect(writes).toBe(!template.isReadOnly);
    expect(plan!.setup).toBe(writes ? facts.setup : undefined);
    const last: any = plan!.tasks.at(-1);
    expect(last.run ?? last.verify).toBe(writes ? facts.test : undefined);
  }
});

test('packages are the folders with a manifest, or else the main folders', async () => {
  const scratch = makeScratch('facts');
  const packagesOf = async (name: string, ...paths: string[]) =>
    (await projectFacts(makeRepo(scratch.path(name), Object.fromEntries(paths.map((path) => [path, '{}']))))).packages;
  try {
    const manifests = ['package.json', 'apps/web/package.json', 'apps/web/e2e/package.json', 'crates/core/Cargo.toml'];
    const strangers = ['vendor/x/go.mod', 'test/fixtures/a/package.json'];
    expect(await packagesOf('many', ...manifests, ...strangers)).toEqual(['apps/web', 'crates/core']);
    const sources = ['package.json', 'src/api/a.js', 'src/ui/b.js', 'scripts/c.js', 'docs/d.md', '.github/e.yml'];
    expect(await packagesOf('one', ...sources)).toEqual(['scripts', 'src/api', 'src/ui']);
  } finally {
    scratch.remove();
  }
});
