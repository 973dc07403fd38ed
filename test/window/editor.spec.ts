import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { makeRepo, writeFiles } from '../support/repo.ts';
import { expect, expectAccessible, quit, test } from './support/launch.ts';
import {
  canvasPoint,
  connectTasks,
  dragBetween,
  dragInTask,
  dragPorts,
  drawing,
  fillInspector,
  inspector,
  planGraph,
  runPlan,
  savePlan,
  tabTo,
  taskEdge,
  taskNode,
  yamlText,
} from './support/plan-view.ts';
import { runStatus } from './support/run-view.ts';

const PLAN = '.fanfold/plan.yaml';
const read = (folder: string, file = PLAN) => readFileSync(join(folder, file), 'utf8');
const button = (page, name: string) => page.getByRole('button', { name, exact: true });

/** Agents that append their prompt to a file named for the task, and answer with its id. */
function configFor(scratch): Record<string, string> {
  const script = `cat >> ${scratch.dir}/$FANFOLD_TASK.prompt; printf "done $FANFOLD_TASK"`;
  const agent = { harness: 'generic', cmd_template: ['sh', '-c', script] };
  return { '.flow.yaml': stringify({ agents: { coder: agent, lead: { ...agent } } }) };
}

test('six tasks are dragged together with the mouse, saved, reopened the same and run', async ({ launch, scratch }) => {
  const folder = makeRepo(scratch.path('repo'), configFor(scratch));
  const first = await launch({ folder });
  let { page } = first;
  const port = (id: string, side: 'source' | 'target') => taskNode(page, id).locator(`.${side}`);
  await dragInTask(page, 'lead', [0.13, 0.4]);
  await expect(taskNode(page, 'lead')).toContainText('Has no prompt');
  await fillInspector(page, { Id: 'design', Prompt: 'Design it.' });
  await dragInTask(page, 'coder', [0.48, 0.15], { Id: 'api', Role: 'Builder', Prompt: 'Build:\n{{design.text}}' });
  await page.getByRole('button', { name: '1 error' }).click();
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText('does not depend on "design"');
  await connectTasks(page, 'design', 'api');
  await inspector(page).getByText('As the agent will get it').click();
  const preview = await page.getByRole('region', { name: 'Prompt preview' }).textContent();

  await dragBetween(page, port('design', 'source'), await canvasPoint(page, [0.37, 0.4]));
  await expect(taskEdge(page, 'design', 'coder')).toBeAttached();
  await fillInspector(page, { Id: 'store', Prompt: 'Store it.' });
  await dragInTask(page, 'coder', [0.85, 0.2], { Id: 'tests', Prompt: 'Test it.' });
  await dragInTask(page, 'Command', [0.85, 0.55], { Id: 'check', Command: 'true' });
  await dragBetween(page, port('check', 'target'), await canvasPoint(page, [0.59, 0.7]));
  await expect(taskEdge(page, 'coder', 'check')).toBeAttached();
  await fillInspector(page, { Id: 'docs', Prompt: 'Document it.' });
  await connectTasks(page, 'api', 'tests');
  await connectTasks(page, 'tests', 'check');
  await dragBetween(page, port('store', 'source'), taskNode(page, 'tests'));
  await dragPorts(page, 'check', 'design');
  await expect(page.getByRole('alert').filter({ hasText: 'cycle' })).toContainText(
    'check → design → api → tests → check',
  );
  await expect(page.getByRole('region', { name: 'Plan status' })).toHaveText(
    /6 tasks 4 waves.*design → api → tests → check.*No problems.*Reserves 150k/,
  );
  await expectAccessible(page);

  expect(existsSync(join(folder, '.fanfold'))).toBe(false);
  await savePlan(page);
  const { tasks, layout } = parse(read(folder));
  expect(tasks).toEqual([
    { id: 'design', agent: 'lead', prompt: 'Design it.' },
    { id: 'api', role: 'Builder', depends_on: ['design'], prompt: 'Build:\n{{design.text}}' },
    { id: 'store', depends_on: ['design'], prompt: 'Store it.' },
    { id: 'tests', depends_on: ['api', 'store'], prompt: 'Test it.' },
    { id: 'check', depends_on: ['docs', 'tests'], run: 'true' },
    { id: 'docs', prompt: 'Document it.' },
  ]);
  await dragBetween(page, taskNode(page, 'docs'), await canvasPoint(page, [0.4, 0.9]));
  await savePlan(page);
  expect(parse(read(folder)).layout.docs[1]).toBeGreaterThan(layout.docs[1] + 50);
  await button(page, 'Tidy').click();
  await taskEdge(page, 'docs', 'check').press('Enter');
  await page.keyboard.press('Delete');
  await expect(taskEdge(page, 'docs', 'check')).toHaveCount(0);
  await savePlan(page);
  const tidied = parse(read(folder));
  expect(tidied.layout.store[0]).toBe(tidied.layout.api[0]);
  expect(tidied.tasks[4].depends_on).toEqual(['tests']);

  const drawn = await drawing(page);
  await quit(first);
  ({ page } = await launch({ folder }));
  await expect.poll(() => drawing(page)).toEqual(drawn);
  await runPlan(page);
  await expect(runStatus(page)).toHaveText('Completed');
  expect(read(scratch.dir, 'api.prompt')).toBe(preview!.replaceAll('‹the text of design›', 'done design'));
});

test('six tasks are made by keyboard alone, saved, reopened the same and run', { tag: '@full' }, async ({
  launch,
  scratch,
}) => {
  const folder = makeRepo(scratch.path('repo'), configFor(scratch));
  const first = await launch({ folder });
  let { page } = first;
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const name = async (id: string) => {
    await press('Escape', 'F2');
    await page.keyboard.type(id);
    await press('Enter', 'Escape');
    await expect(taskNode(page, id)).toBeFocused();
  };
  const add = async (key: string, id: string, text: string) => {
    await press(key);
    await page.keyboard.type(text);
    await name(id);
  };
  const choose = async (id: string, key = 'Enter') => {
    await tabTo(page, taskNode(page, id), 'Shift+Tab');
    await press(key);
  };

  await tabTo(page, button(page, 'Add lead'));
  await add('Enter', 'design', 'Plan');
  await press('n');
  await page.keyboard.type('Do {{te');
  await expect(page.getByRole('option', { name: /design\.text/ })).toBeVisible();
  await press('Enter');
  await name('api');
  await press('Control+d');
  await expect(taskNode(page, 'api-2')).toBeFocused();
  await name('store');
  await choose('api', 'Control+Space');
  await add('n', 'tests', 'Test');
  await choose('design');
  await add('n', 'docs', 'Tell');
  await add('Shift+N', 'check', 'true');
  await press('Enter');
  await tabTo(page, inspector(page).getByLabel('Add a dependency'));
  await page.keyboard.type('tes');
  await expect(page.getByRole('option', { name: 'tests' })).toBeVisible();
  await press('Enter');
  await expect(taskEdge(page, 'tests', 'check')).toBeAttached();
  await expect(page.getByRole('option', { name: 'tests' })).toHaveCount(0);
  await press('Escape', 't', 'ArrowDown', 'Control+s');
  await expect(button(page, 'Save')).toBeDisabled();
  expect(parse(read(folder)).tasks).toEqual([
    { id: 'design', agent: 'lead', prompt: 'Plan' },
    { id: 'api', depends_on: ['design'], prompt: 'Do {{design.text}}' },
    { id: 'store', depends_on: ['design'], prompt: 'Do {{design.text}}' },
    { id: 'tests', depends_on: ['store', 'api'], prompt: 'Test' },
    { id: 'docs', depends_on: ['design'], prompt: 'Tell' },
    { id: 'check', depends_on: ['docs', 'tests'], run: 'true' },
  ]);

  const drawn = await drawing(page);
  await quit(first);
  ({ page } = await launch({ folder }));
  await expect.poll(() => drawing(page)).toEqual(drawn);
  await press('Control+Enter');
  await tabTo(page, button(page, 'Allow and run'));
  await press('Enter');
  await expect(runStatus(page)).toHaveText('Completed');
  expect(read(scratch.dir, 'tests.prompt')).toBe('Test\n[store]:done store\n[api]:done api');
});

const TWO = `# Why
tasks:
  - id: design
    prompt: Design it.
  - id: api
    depends_on: [design]
    prompt: Build {{design.text}}.
`;

test('tasks are cut, copied and pasted between plans, and a large plan is drawn in outline', async ({
  open,
  scratch,
}) => {
  const tasks = Array.from({ length: 160 }, (_, i) => ({
    id: `t${i}`,
    depends_on: i < 10 ? [] : `t${i - 10}`,
    run: 'x',
  }));
  const large = stringify({ tasks });
  const folder = makeRepo(scratch.path('repo'), {
    '.fanfold/first.yaml': TWO,
    '.fanfold/large.yaml': large,
    [PLAN]: 'tasks:\n  - id: design\n    prompt: Mine.\n',
  });
  const { page, app } = await open(folder);
  const clipboard = async () => parse(await app.evaluate((electron) => electron.clipboard.readText()));
  await taskNode(page, 'design').click();
  await taskNode(page, 'api').click({ modifiers: ['Shift'] });
  await page.keyboard.press('Control+x');
  await expect(taskNode(page, 'api')).toHaveCount(0);
  await expect.poll(async () => (await clipboard())?.tasks).toEqual(parse(TWO).tasks);
  await page.keyboard.press('Control+z');
  await expect(button(page, 'Save')).toBeDisabled();

  await button(page, 'plan').click();
  await expect(taskNode(page, 'design')).toContainText('Mine.');
  await page.keyboard.press('Control+v');
  await expect(taskEdge(page, 'design-2', 'api')).toBeAttached();
  await expect(taskNode(page, 'api')).toContainText('Build {{design-2.text}}.');
  await page.keyboard.press('Control+a');
  await page.keyboard.press('Control+c');
  await expect.poll(async () => (await clipboard()).tasks.length).toBe(3);

  await button(page, 'large').click();
  await expect(taskNode(page, 't159')).toHaveText('t159');
  await dragBetween(page, taskNode(page, 't55'), await canvasPoint(page, [0.5, 0.1]));
  await savePlan(page);
  expect(read(folder, '.fanfold/large.yaml').replace(large, '')).toMatch(/^layout:\n {2}t55: \[.*\]\n$/);
  for (let step = 0; step < 6; step++) await page.keyboard.press('+');
  await expect(taskNode(page, 't85')).toContainText('no tokens');
  await connectTasks(page, 't74', 't85');
});

test('a broken file is mended in the YAML tab, which stays in step with the graph and the disk', async ({
  open,
  scratch,
}) => {
  const sound = TWO.replaceAll('\n', '\r\n');
  const broken = sound.replace('Design it.', 'Design: it');
  const folder = makeRepo(scratch.path('repo'), { [PLAN]: broken });
  const { page } = await open(folder);
  const problems = page.getByRole('list', { name: 'Problems' });
  await expect(problems).toContainText(/Not valid YAML.*line 4/);
  await expect(page.locator('.cm-lint-marker-error')).toHaveCount(1);
  await expectAccessible(page);
  await problems.getByRole('button').click();
  await expect(yamlText(page)).toBeFocused();
  await page.keyboard.type('!');
  await page.keyboard.press('Control+s');
  await expect(page.getByText('will not overwrite')).toBeVisible();
  expect(read(folder)).toBe(broken);

  for (let left = 5; left > 0; left--) await page.keyboard.press('Backspace');
  await page.keyboard.press('Enter');
  await page.keyboard.insertText('role: Lead');
  await savePlan(page);
  const mended = sound.replace('Design it.', 'Design\r\n    role: Lead');
  expect(read(folder)).toBe(mended);
  await button(page, 'Graph').click();
  await expect(taskNode(page, 'design')).toContainText('Lead · Design');
  await fillInspector(page, { Id: 'sketch' });
  await page.keyboard.press('Control+e');
  await expect(yamlText(page)).toContainText('{{sketch.text}}');
  await yamlText(page).press('Control+z');
  await expect(yamlText(page)).toContainText('{{design.text}}');
  await expect(button(page, 'Save')).toBeDisabled();

  writeFiles(folder, { 'next.yaml': sound.replace('Design it.', 'Theirs.'), '.fanfold/added.yaml': TWO });
  renameSync(join(folder, 'next.yaml'), join(folder, PLAN));
  await expect(yamlText(page)).toContainText('Theirs.');
  await expect(button(page, 'added')).toBeVisible();
  await yamlText(page).press('Control+End');
  await page.keyboard.insertText('# Mine');
  writeFiles(folder, { [PLAN]: broken });
  await button(page, 'Overwrite it').click();
  await expect(page.getByText('will not overwrite it')).toBeVisible();
  await expect(yamlText(page)).toContainText('# Mine');
  expect(read(folder)).toBe(broken);
  await button(page, 'Load the file').click();
  await expect(problems).toContainText('Not valid YAML');
  await expect(planGraph(page)).toHaveCount(0);

  rmSync(join(folder, PLAN));
  await expect(page.getByText('Unsaved')).toBeVisible();
  await expect(yamlText(page)).toContainText('Design: it');
});

test('in a large plan, typing with no pause after it is undone, saved and kept over a quit', { tag: '@full' }, async ({
  launch,
  scratch,
}) => {
  const tasks = Array.from({ length: 4 }, (_, i) => ({ id: `t${i}`, prompt: 'Go.' }));
  const large = `${stringify({ tasks })}${'# A long comment.\n'.repeat(1000)}`;
  const folder = makeRepo(scratch.path('repo'), { [PLAN]: large });
  const first = await launch({ folder });
  let { page } = first;
  await taskNode(page, 't0').click();
  const prompt = inspector(page).getByRole('textbox', { name: 'Prompt' });
  await prompt.press('End');
  await page.keyboard.type(' Now.');
  await expect(taskNode(page, 't0')).toContainText('Go. Now.');

  // From here on the debounce never ends by itself, nor through news of the saved file, which may come at any time.
  await first.app.evaluate(({ BrowserWindow }) => {
    BrowserWindow.getAllWindows()[0].webContents.send = () => {};
  });
  await page.evaluate(() => {
    const real = window.setTimeout;
    window.setTimeout = ((action: () => void, ms: number) => real(action, ms === 200 ? 3_600_000 : ms)) as typeof real;
  });
  await prompt.press('Control+s');
  await expect(button(page, 'Save')).toBeDisabled();
  await page.keyboard.type(' Wrong.');
  await expect(taskNode(page, 't0')).not.toContainText('Wrong');
  await page.keyboard.press('Control+z');
  await expect(prompt).toHaveText('Go. Now.');
  await page.keyboard.type(' Fast.');
  await savePlan(page);
  expect(parse(read(folder)).tasks[0].prompt).toBe('Go. Now. Fast.');

  await button(page, 'YAML').click();
  await expect(yamlText(page)).toBeFocused();
  await page.keyboard.type('-last');
  await quit(first);
  ({ page } = await launch({ folder }));
  await expect(taskNode(page, 't0-last')).toContainText('Go. Now. Fast.');
});
