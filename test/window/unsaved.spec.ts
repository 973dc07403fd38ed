import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeRepo } from '../support/repo.ts';
import {
  answerFileDialogs,
  answerMessageBoxes,
  ask,
  expect,
  expectAccessible,
  showView,
  test,
} from './support/launch.ts';
import { fillInspector, inspector, savePlan, taskEdge, taskNode } from './support/plan-view.ts';

const CONFIG = `fanfold: { verify: npm test, concurrency: 7 }
agents:
  mine: { harness: generic, cmd_template: [cat] }
`;
const PLAN = `tasks:
  - id: scout
    agent: mine # ours
    prompt: Look.
  - &worker
    id: api
    depends_on: [scout]
    prompt: Build.
  - { <<: *worker, id: web, depends_on: [scout, api] }
layout: { scout: [0, 0], api: [256, 0], web: [512, 0] }
`;
const FILES = { '.flow.yaml': CONFIG, '.fanfold/a.yaml': PLAN, '.fanfold/b.yaml': 'tasks: [{ id: other, run: ls }]\n' };
const button = (page, name: string) => page.getByRole('button', { name, exact: true });

test('the editor loses nothing that was typed, and says what an edit reaches', async ({ open, scratch }) => {
  const folder = makeRepo(scratch.path('repo'), FILES);
  const { page } = await open(folder);
  await expect(inspector(page).getByLabel('Concurrency')).toHaveAttribute('placeholder', '7 at once');
  await expect(inspector(page).getByRole('textbox', { name: 'Verify' })).toHaveAttribute(
    'aria-placeholder',
    'npm test',
  );
  await expect(taskEdge(page, 'scout', 'web').locator('path').first()).toHaveAttribute('d', /H440/);

  await taskNode(page, 'scout').click();
  await inspector(page).getByLabel('Kind of task').selectOption('command');
  await expect(page.getByText('Removed agent from scout')).toBeVisible();
  for (const kind of ['approval', 'agent']) await inspector(page).getByLabel('Kind of task').selectOption(kind);
  await expect(button(page, 'Save')).toBeDisabled();

  await taskNode(page, 'api').click();
  await fillInspector(page, { Role: 'Builder' });
  await expect(page.getByText('This also changes web')).toBeVisible();
  await inspector(page).getByText('For each, when').click();
  await fillInspector(page, { 'For each': '[a, b' });
  await taskNode(page, 'scout').click();
  await expect(page.getByRole('region', { name: 'Plan status' })).toContainText('Check “For each” of api');
  await button(page, 'Run the plan').click();
  await expect(page.getByText('“For each” of api is not valid')).toBeVisible();
  await expect(inspector(page).getByRole('textbox', { name: 'For each' })).toHaveText('[a, b');
  expect((await ask(page, 'run.list')).value).toEqual([]);

  await page.getByTitle('.fanfold/b.yaml').click();
  await expect(taskNode(page, 'other')).toBeVisible();
  await button(page, 'Delete the plan').click();
  await button(page, 'Delete').click();
  await expect(taskNode(page, 'api')).toContainText('Builder');
  expect(existsSync(join(folder, '.fanfold/b.yaml'))).toBe(false);
  await button(page, 'Undo').click();
  await expect(button(page, 'Save')).toBeDisabled();
  await button(page, 'Rename the file').click();
  await page.getByLabel('New name').fill('c');
  await button(page, 'Rename').click();
  await expect(page.getByRole('complementary', { name: 'Plans and palette' }).getByRole('listitem')).toHaveText(['c']);
  expect(readFileSync(join(folder, '.fanfold/c.yaml'), 'utf8')).toBe(PLAN);

  await button(page, 'New plan').click();
  await page.getByRole('dialog').getByLabel('Name').fill('Fresh');
  await button(page, 'Create').click();
  await button(page, 'Discard').click();
  await page
    .getByRole('dialog', { name: 'Discard .fanfold/fresh.yaml?' })
    .getByText('Discard', { exact: true })
    .click();
  await expect(taskNode(page, 'api')).toBeVisible();
});

test('an agent’s edits outlast a look at another project and hold up a quit, and its secret stays out', async ({
  open,
  scratch,
}) => {
  const folder = makeRepo(scratch.path('repo'), FILES);
  const { page, app } = await open(folder);
  const switchTo = async (other: string) => {
    await answerFileDialogs(app, other);
    await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.webContents.send('push:menu', 'open'));
  };
  const showMine = async () => {
    await showView(page, 'Agents');
    await page.getByRole('complementary', { name: 'Agent list' }).getByRole('button', { name: /^mine/ }).click();
  };
  await taskNode(page, 'scout').click();
  await fillInspector(page, { Prompt: 'See.' });
  await showMine();
  await button(page, 'Rename…').click();
  await page.getByLabel('New name').fill('mine-2');
  await button(page, 'Rename').click();
  await expect(page.getByText('Renamed mine to mine-2')).toBeVisible();
  await showView(page, 'Plan');
  await expect(taskNode(page, 'scout')).toContainText('mine-2');
  await savePlan(page);
  expect(readFileSync(join(folder, '.fanfold/a.yaml'), 'utf8')).toBe(
    PLAN.replace('mine', 'mine-2').replace('Look', 'See'),
  );

  await showMine();
  await page.getByLabel('New variable').fill('TOKEN');
  await page.keyboard.press('Enter');
  await page.getByLabel('Value of TOKEN').fill('hunter2');
  await expectAccessible(page);
  await switchTo(makeRepo(scratch.path('second'), { 'a.txt': '' }));
  await expect(page.getByText('Drag in a first task')).toBeVisible();
  expect(await page.getByText('Renamed mine to mine-2').count()).toBe(0);
  const asked = await answerMessageBoxes(app, 'Cancel');
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.close());
  await expect.poll(asked).toEqual(['Quit without saving mine-2?']);

  await switchTo(folder);
  await expect(taskNode(page, 'scout')).toBeVisible();
  await showMine();
  await button(page, 'Save').click();
  await expect(page.getByLabel('Value of TOKEN')).toHaveAttribute('placeholder', /Set for you only/);
  expect(readFileSync(join(folder, '.flow.yaml'), 'utf8')).toBe(CONFIG.replace('mine', 'mine-2'));
});
