import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint, makeRepo, writeFiles } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { savePlan, taskEdge, taskNode } from './support/plan-view.ts';
import { openGate, writeProgram } from './support/scripted-agent.ts';

const project = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'package-lock.json': '{}',
  'packages/api/package.json': '{}',
  'packages/web/package.json': '{}',
};

const answer = {
  name: 'Add rate limiting',
  notes: 'Clients are told apart by their API key. The counters are kept in memory.',
  tasks: [
    { id: 'store', prompt: 'Add a sliding-window counter.', depends_on: ['ghost'] },
    { id: 'api', prompt: 'Add the middleware.', depends_on: ['store'] },
    { id: 'api', prompt: 'Twice.' },
    { id: 'docs', prompt: 'Document the limit.' },
    { id: 'check', run: 'npm test -- --bail', depends_on: ['api', 'docs'] },
  ],
};

test('a goal is drafted within a budget, stopped, taken up again and opened unsaved', async ({ launch, scratch }) => {
  const bin = writeProgram(
    scratch,
    'planner',
    `if (process.argv.includes('exec')) {
      await emit({ type: 'thread.started', thread_id: '00000000-0000-7000-8000-000000000001' });
      for (const command of ['cat README.md', 'rg -n router packages/api'])
        await emit({ type: 'item.started', item: { id: command, type: 'command_execution', command } });
      await until('answer');
      const isTold = fs.existsSync(new URL('told.gate', import.meta.url));
      await emit({ type: 'item.completed', item: { id: 'a', type: 'agent_message', text: isTold ? ${JSON.stringify(JSON.stringify(answer))} : 'BLOCKED: Per key or per address?' } });
      await emit({ type: 'turn.completed', usage: { input_tokens: 410000, cached_input_tokens: 0, output_tokens: 2000 } });
    }`,
  );
  const config = JSON.stringify({ agents: { planner: { harness: 'codex', bin } } });
  const repo = makeRepo(scratch.path('shop'), { ...project, '.flow.yaml': config });
  const before = fingerprint(repo);
  const { page } = await launch({ folder: repo });
  // A toast is a dialog too.
  const dialog = page.getByRole('dialog').filter({ has: page.locator('form') });
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click();

  await press('Plan from a goal…');
  await dialog.getByLabel('Goal').fill('Limit each client to 100 requests a minute.');
  await dialog.getByLabel('Token limit').fill('1k');
  await expectAccessible(page);
  await press('Draft the plan');
  await expect(dialog).toContainText(bin);
  expect(existsSync(scratch.path('data/runs'))).toBe(false);
  await press('Allow and run');

  await expect(dialog).toContainText('Not started: the call reserves 30,000 tokens');
  await dialog.getByLabel('Token limit').fill('2M');
  await press('Go on');
  await expect(dialog.getByRole('list', { name: 'Latest steps' })).toContainText('rg -n router packages/api');
  await expectAccessible(page);
  await press('Stop');
  await expect(dialog).toContainText('The planner was stopped.');
  await press('Go on');
  await press('Hide');
  openGate(scratch, 'answer');
  await press('Plan from a goal…');
  await expect(dialog).toContainText('Per key or per address?');
  await dialog.getByLabel('Your answer').fill('Per key.');
  openGate(scratch, 'told');
  await press('Send the answer');
  await expect(dialog).toContainText('4 tasks');

  // A draft that was paid for outlives the page.
  await page.reload();
  await press('Plan from a goal…');
  await press('See its draft');
  await expect(dialog.getByRole('region', { name: 'Repairs' }).getByRole('listitem')).toHaveText([
    'Dropped entry 3: "api" is a duplicate id.',
    'Dropped the dependency of "store" on the unknown task "ghost".',
  ]);
  await expect(dialog.getByRole('region', { name: 'Commands' })).toContainText(
    'written by the modelnpm test -- --bail',
  );
  await expectAccessible(page);
  await press('Open in the editor');
  await expect(taskEdge(page, 'docs', 'check')).toBeAttached();
  expect(fingerprint(repo)).toEqual(before);

  await press('Run the plan');
  await expect(dialog).toContainText('npm test -- --bail');
  expect(readFileSync(join(repo, '.fanfold/add-rate-limiting.yaml'), 'utf8')).toContain('\nsetup: npm ci');
});

test('a template is previewed with the project’s packages, and opens unsaved', async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('shop'), project);
  const { page } = await open(repo);
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'New from template' }).click();
  await dialog.getByRole('button', { name: 'Migration by package' }).click();
  await expect(dialog.getByRole('button', { name: 'Create' })).toBeDisabled();
  await dialog.getByLabel('The migration').fill('Move to ES modules');
  await expect(dialog.getByRole('region', { name: 'Preview' })).toContainText('- packages/web');
  await expectAccessible(page);
  await page.keyboard.press('Enter');
  await expect(taskNode(page, 'migrate')).toBeVisible();
  expect(existsSync(join(repo, '.fanfold'))).toBe(false);
  await savePlan(page);
  expect(readFileSync(join(repo, '.fanfold/move-to-es-modules.yaml'), 'utf8')).toContain('verify: npm test');
});

test('the Agents page edits both files, keeps secrets, and runs the project’s program only when asked', {
  tag: '@full',
}, async ({ launch, scratch }) => {
  const ran = scratch.path('ran');
  const bin = writeProgram(scratch, 'cli', `fs.writeFileSync(${JSON.stringify(ran)}, ''); await print('1.2.3');`);
  const config = `# Ours.
other: { tool: 1 }
agents:
  coder:
    harness: codex # pinned
    bin: ${bin}
    env: { TOKEN: hunter2, OLD: x }
`;
  const repo = makeRepo(scratch.path('shop'), { '.flow.yaml': config });
  const absent = { bin: scratch.path('absent') };
  writeFiles(scratch.path('data'), {
    'config.yaml': JSON.stringify({ agents: { reviewer: absent, planner: absent } }),
  });
  const { page } = await launch({ folder: repo });
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
  const list = page.getByRole('complementary', { name: 'Agent list' });
  const health = page.getByRole('region', { name: 'Health' });
  const projectFile = () => readFileSync(join(repo, '.flow.yaml'), 'utf8');

  await showView(page, 'Agents');
  await expect(list.getByRole('button', { name: /^coder/ })).toContainText('built in + .flow.yaml');
  await expect(list.getByRole('img', { name: 'Not ready' })).toHaveCount(2);
  await expect(health).toContainText(`TOKEN=… OLD=… ${bin}`);
  expect(existsSync(ran)).toBe(false);
  await expectAccessible(page);
  await press('Run the check');
  await expect(health).toContainText('Version 1.2.3');
  const sent = await page.evaluate(() =>
    Promise.all(['agents.list', 'plan.list'].map((channel) => (window as any).fanfold.request(channel, {}))),
  );
  expect(JSON.stringify(sent)).toContain('TOKEN');
  expect(JSON.stringify(sent)).not.toContain('hunter2');

  await press('Allow the network');
  await page.getByLabel('Sandbox', { exact: true }).selectOption('danger-full-access');
  await expect(page.getByText('only the fence holds it back')).toBeVisible();
  await page.getByLabel('Reserved tokens').fill('lots');
  await expect(page.getByText('Must be a whole number')).toBeVisible();
  await page.getByLabel('Reserved tokens').fill('40k');
  await press('Remove OLD');
  await page.keyboard.press('Control+s');
  await expect
    .poll(projectFile)
    .toBe(
      `${config.replace(', OLD: x', '')}    network: true\n    sandbox: danger-full-access\n    reserve_tokens: 40k\n`,
    );
  await expect(health).toContainText('Not checked');

  await list.getByRole('button', { name: /^reviewer/ }).click();
  await expect(health).toContainText('Install Claude Code');
  await press('Add an agent');
  await page.getByRole('dialog').getByLabel('Name').fill('local');
  await page.getByRole('dialog').getByLabel('Harness').selectOption('generic');
  await page.getByRole('dialog').getByLabel('Save for').selectOption('user');
  await page.getByRole('dialog').getByLabel('Command').fill('cat\n{prompt_file}');
  await press('Add');
  await expect(health).toContainText('found, but not tried');
  await page.getByLabel('New variable').fill('KEY');
  await page.keyboard.press('Enter');
  await page.getByLabel('Value of KEY').fill('007');
  await press('Save');
  await expect(page.getByLabel('Value of KEY')).toHaveValue('');
  expect(JSON.parse(readFileSync(scratch.path('data/config.yaml'), 'utf8')).agents.local).toEqual({
    harness: 'generic',
    cmd_template: ['cat', '{prompt_file}'],
    env: { KEY: '007' },
  });

  await showView(page, 'Plan');
  await expect(page.getByRole('button', { name: 'Add local', exact: true })).toBeVisible();
  await showView(page, 'Agents');
  const plan = 'tasks:\n  - { id: local, agent: local, prompt: Go. } # Mine.\n';
  writeFiles(repo, { '.fanfold/uses.yaml': plan });
  const userFile = () => readFileSync(scratch.path('data/config.yaml'), 'utf8');
  const before = userFile();
  await press('Rename…');
  await page.getByLabel('New name').fill('coder');
  await press('Rename');
  await expect(page.getByRole('dialog', { name: 'Rename local' })).toContainText(
    'There is an agent called "coder" already.',
  );
  await page.getByLabel('New name').fill('local-2');
  await press('Rename');
  await expect(page.getByRole('region', { name: 'Agent local-2' })).toBeVisible();
  expect([userFile(), readFileSync(join(repo, '.fanfold/uses.yaml'), 'utf8')]).toEqual([
    before.replace('"local"', '"local-2"'),
    plan.replace('agent: local', 'agent: local-2'),
  ]);
  await press('Remove from config.yaml');
  await press('Remove');
  await expect(list.getByRole('button', { name: /^local/ })).toHaveCount(0);
  await showView(page, 'Plan');
  await expect(page.getByRole('button', { name: 'Add coder', exact: true })).toBeVisible();
  await expect(page.getByRole('button', { name: /^Add local/ })).toHaveCount(0);
});
