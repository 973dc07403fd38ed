import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { makeRepo, writeFiles } from '../support/repo.ts';
import { answerFileDialogs, expect, expectAccessible, quit, showView, test } from './support/launch.ts';
import {
  dragInTask,
  fillInspector,
  inspector,
  planGraph,
  runPlan,
  savePlan,
  taskEdge,
  taskNode,
} from './support/plan-view.ts';
import { runStatus } from './support/run-view.ts';

const PLAN = '.fanfold/plan.yaml';
const COMMENTED = `# Why this plan exists
name: Limits
tasks:
  - id: design # first
    prompt: Design it.

  - id: api
    depends_on: [design]
    prompt: Build {{design.text}}.
`.replaceAll('\n', '\r\n');
const read = (folder: string, file = PLAN) => readFileSync(join(folder, file), 'utf8');
const button = (page, name: string) => page.getByRole('button', { name, exact: true });

test('edits keep comments and line endings, and undoing them all restores the bytes', async ({ open, scratch }) => {
  const folder = makeRepo(scratch.path('repo'), { [PLAN]: COMMENTED });
  const { page } = await open(folder);
  await taskNode(page, 'design').click();
  await fillInspector(page, { Id: 'api' });
  await expect(inspector(page)).toContainText('Another task is called "api"');
  await fillInspector(page, { Id: 'sketch', Prompt: 'Sketch it.' });
  await savePlan(page);
  expect(read(folder)).toBe(COMMENTED.replaceAll('design', 'sketch').replace('Design', 'Sketch'));

  await taskNode(page, 'sketch').click();
  await page.keyboard.press('Delete');
  await expect(taskNode(page, 'sketch')).toHaveCount(0);
  for (let step = 0; step < 3; step++) await page.keyboard.press('Control+z');
  await expect(button(page, 'Undo')).toBeDisabled();
  await page.keyboard.press('Control+s');
  await expect.poll(() => read(folder)).toBe(COMMENTED);
  await button(page, 'Redo').click();
  await expect(taskEdge(page, 'sketch', 'api')).toBeAttached();
});

test('a new plan is built without dragging, and the inspector writes every key', async ({ open, scratch }) => {
  const folder = makeRepo(scratch.path('repo'));
  const { page } = await open(folder);
  await button(page, 'New plan').press('Enter');
  await page.getByRole('dialog').getByLabel('Name').fill('Fix the tests!');
  await page.keyboard.press('Enter');
  await expect(page.getByText('.fanfold/fix-the-tests.yaml')).toBeVisible();
  await inspector(page).getByText('Arguments').press('Enter');
  await inspector(page).getByText('own agents').press('Enter');
  await fillInspector(page, {
    'Max tokens': '2M',
    'Max dollars': '1.50',
    Concurrency: '2',
    'Context limit': '500',
    Setup: 'npm ci',
    Copy: '.env\nx',
    Base: 'main',
    Args: 'n: 1',
    Agents: 'mine: { harness: claude }',
  });
  await button(page, 'Fail the task').press('Enter');
  await expectAccessible(page);

  await button(page, 'Add mine').press('Enter');
  await fillInspector(page, { Prompt: 'One' });
  await button(page, 'Add coder').press('Enter');
  await inspector(page).getByRole('combobox', { name: 'Agent' }).selectOption('mine');
  await inspector(page).getByLabel('Add a dependency').click();
  await page.getByRole('option', { name: 'mine', exact: true }).click();
  await inspector(page).getByText('Answer schema').press('Enter');
  await inspector(page).getByText('Continue a session').press('Enter');
  await inspector(page).getByRole('combobox', { name: 'Session' }).selectOption('mine');
  await fillInspector(page, { Prompt: 'Two', Role: 'Fixer', Reserve: '40k', Timeout: '60', Schema: 'type: thing' });
  await expect(inspector(page)).toContainText('not a valid JSON Schema');
  await fillInspector(page, { Schema: 'type: object' });
  await button(page, 'In place').press('Enter');
  await button(page, 'Carry on').press('Enter');
  await expect(taskNode(page, 'coder')).toContainText('Runs in place');

  await button(page, 'Add Approval').press('Enter');
  await fillInspector(page, { Question: 'Go on?' });
  await button(page, 'Add reviewer').press('Enter');
  await inspector(page).getByText('For each, when').press('Enter');
  await inspector(page).getByText('Several candidates').press('Enter');
  await inspector(page).getByRole('combobox', { name: 'Review' }).selectOption('mine');
  await fillInspector(page, { 'For each': '- path: [', Verify: 'npm test', Retries: '2', Rounds: '3', 'Best of': '2' });
  await expect(inspector(page)).toContainText('Not in the plan yet');
  await fillInspector(page, { 'For each': '- path: a', When: '{{args.n}} == 1' });
  await inspector(page).getByRole('combobox', { name: 'Judge' }).selectOption('I choose');
  await inspector(page).getByRole('textbox', { name: 'Prompt' }).pressSequentially('{{item.');
  await page.getByRole('option', { name: /item\.path/ }).click();
  await expect(taskNode(page, 'reviewer')).toContainText('each of 1when+3');
  await savePlan(page);
  expect(parse(read(folder, '.fanfold/fix-the-tests.yaml'))).toEqual({
    name: 'Fix the tests!',
    args: { n: 1 },
    budget: { max_tokens: '2M', max_usd: 1.5 },
    concurrency: 2,
    context_limit: 500,
    on_rate_limit: 'fail',
    base: 'main',
    setup: 'npm ci',
    copy: ['.env', 'x'],
    agents: { mine: { harness: 'claude' } },
    tasks: [
      { id: 'mine', agent: 'mine', prompt: 'One' },
      {
        id: 'coder',
        role: 'Fixer',
        agent: 'mine',
        depends_on: ['mine'],
        continue: 'mine',
        prompt: 'Two',
        schema: { type: 'object' },
        isolation: 'none',
        required: false,
        reserve_tokens: '40k',
        timeout_s: 60,
      },
      { id: 'approval', approval: 'Go on?' },
      {
        id: 'reviewer',
        agent: 'reviewer',
        for_each: [{ path: 'a' }],
        when: '{{args.n}} == 1',
        prompt: '{{item.path}}',
        verify: 'npm test',
        retries: 2,
        review: { agent: 'mine', rounds: 3 },
        best_of: 2,
        judge: 'me',
      },
    ],
    layout: { mine: [0, 0], coder: [256, 0], approval: [512, 0], reviewer: [768, 0] },
  });
});

test('unsaved work outlives a quit, and neither an outside edit nor a broken file is overwritten', async ({
  launch,
  scratch,
}) => {
  const broken = 'tasks:\n  - id: a\n    prompt: Fix: this\n';
  const folder = makeRepo(scratch.path('repo'), { [PLAN]: COMMENTED, 'other/broken.yaml': broken });
  const first = await launch({ folder });
  await taskNode(first.page, 'design').click();
  await fillInspector(first.page, { Prompt: 'Mine.' });
  await quit(first);

  const theirs = COMMENTED.replace('Design it.', 'Theirs.');
  writeFiles(folder, { [PLAN]: theirs });
  const { page, app } = await launch({ folder });
  await expect(taskNode(page, 'design')).toContainText('Mine.');
  await button(page, 'Save').click();
  await page.getByRole('dialog').getByText('Save mine as a copy').click();
  await expect.poll(() => existsSync(join(folder, '.fanfold/plan-copy.yaml'))).toBe(true);
  expect([read(folder), read(folder, '.fanfold/plan-copy.yaml')]).toEqual([
    theirs,
    COMMENTED.replace('Design it.', 'Mine.'),
  ]);

  await expect(button(page, 'Save')).toBeDisabled();
  writeFiles(folder, { '.fanfold/plan-copy.yaml': theirs });
  await expect(taskNode(page, 'design')).toContainText('Theirs.');

  await taskNode(page, 'design').click();
  await fillInspector(page, { Prompt: 'Mine again.' });
  writeFiles(folder, { '.fanfold/plan-copy.yaml': COMMENTED });
  await button(page, 'Load the file').click();
  await expect(taskNode(page, 'design')).toContainText('Design it.');
  await button(page, 'Undo').click();
  writeFiles(folder, { '.fanfold/plan-copy.yaml': theirs });
  await button(page, 'Overwrite it').click();
  await expect.poll(() => read(folder, '.fanfold/plan-copy.yaml')).toContain('Mine again.');

  writeFiles(folder, { 'other/drafted.json': '{"agents": [{"id": "a", "task": "Go", "depends_on": ["ghost"]}]}' });
  await answerFileDialogs(app, join(folder, 'other/drafted.json'));
  await button(page, 'Open…').click();
  await button(page, 'Edit a copy').click();
  await savePlan(page);
  expect(parse(read(folder, '.fanfold/drafted.yaml')).tasks).toEqual([{ id: 'a', prompt: 'Go', depends_on: [] }]);

  await answerFileDialogs(app, join(folder, 'other/broken.yaml'));
  await button(page, 'Open…').click();
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText(/Not valid YAML.*line 3/);
  await expect(planGraph(page)).toHaveCount(0);
  await expect(button(page, 'Save')).toBeDisabled();
});

test('Run saves, shows the commands first, and asks again only when they change', async ({ open, scratch }) => {
  const folder = makeRepo(scratch.path('repo'));
  const { page } = await open(folder);
  const marker = scratch.path('ran');
  await dragInTask(page, 'Command', [0.5, 0.5]);
  await button(page, 'Run the plan').click();
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText('has no command');

  await fillInspector(page, { Command: `echo one >> ${marker}` });
  await button(page, 'Run the plan').click();
  await expect(page.getByRole('dialog')).toContainText('echo one');
  await expectAccessible(page);
  await button(page, 'Cancel').click();
  expect([existsSync(join(folder, PLAN)), existsSync(marker)]).toEqual([true, false]);
  await runPlan(page);
  await expect.poll(() => existsSync(marker)).toBe(true);

  await showView(page, 'Plan');
  await button(page, 'Run the plan').click();
  await expect.poll(() => readFileSync(marker, 'utf8')).toBe('one\none\n');
  await expect(planGraph(page)).toHaveCount(0);
  await showView(page, 'Plan');
  await fillInspector(page, { Command: 'echo two' });
  await button(page, 'Run the plan').click();
  await expect(page.getByRole('dialog')).toContainText('echo two');
  await button(page, 'Cancel').click();

  // A run goes on with the config's variables as they are then.
  const coder = { harness: 'generic', cmd_template: ['sh', '-c', `test -n "$WORD" && echo $WORD >> ${marker}`] };
  const config = (WORD: string) => ({
    '.flow.yaml': JSON.stringify({ agents: { coder: { ...coder, env: { WORD } } } }),
  });
  writeFiles(folder, config(''));
  await inspector(page).getByLabel('Kind of task').selectOption('agent');
  await fillInspector(page, { Verify: 'echo checked' });
  await button(page, 'Run the plan').click();
  await expect(page.getByRole('dialog')).toContainText('echo checked');
  await button(page, 'Allow and run').click();
  await expect(runStatus(page)).toHaveText('Failed');
  writeFiles(folder, config('new'));
  await page.getByRole('button', { name: /^Resume/ }).click();
  const resume = page.getByRole('dialog').getByRole('button', { name: 'Resume' });
  await resume.click();
  await page.getByRole('dialog').filter({ hasText: 'WORD=…' }).getByRole('button', { name: 'Cancel' }).click();
  await expect(page.getByRole('dialog')).toContainText('nothing has run');
  expect(readFileSync(marker, 'utf8')).toBe('one\none\n');
  await resume.click();
  await button(page, 'Allow and run').click();
  await expect(runStatus(page)).toHaveText('Completed');
  expect(readFileSync(marker, 'utf8')).toBe('one\none\nnew\n');
});
