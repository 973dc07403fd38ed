import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeRepo } from '../support/repo.ts';
import type { Scratch } from '../support/scratch.ts';
import { ask, expect, expectAccessible, showView, test } from './support/launch.ts';
import {
  catchNotifications,
  meter,
  pane,
  paneButton,
  runStatus,
  startPlan,
  taskNode,
  transcript,
} from './support/run-view.ts';
import { genericAgent, openGate, writeProgram } from './support/scripted-agent.ts';
import { inTerminal } from './support/terminal.ts';

/** Waits for the gate named after its task. One whose name begins with `flaky` fails the first time. */
const worker = (scratch: Scratch) =>
  genericAgent(
    scratch,
    'worker',
    `const [task, log] = [process.env.FANFOLD_TASK, new URL('launches', import.meta.url)];
     fs.appendFileSync(log, task + '\\n');
     const launch = fs.readFileSync(log, 'utf8').split('\\n').filter((each) => each === task).length;
     await print((task + ', launch ' + launch + '\\n').repeat(100));
     if (task.startsWith('flaky') && launch === 1) process.exit(1);
     await until(task);`,
  );
const launches = (scratch: Scratch) => readFileSync(scratch.path('launches'), 'utf8').trim().split('\n').sort();

test("a terminal's run has its budget raised and a task retried from the window, and notifies when it ends", async ({
  launch,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'));
  const fanfold = await launch({ folder: repo });
  const { page, env } = fanfold;
  const notifications = await catchNotifications(fanfold);
  for (const gate of ['flaky', 'flaky2', 'after']) openGate(scratch, gate);
  const plan = {
    name: 'Nightly',
    agents: { coder: worker(scratch) },
    budget: { max_tokens: '50k' },
    tasks: [
      { id: 'long', prompt: 'Go.' },
      { id: 'huge', prompt: 'Go.', reserve_tokens: '60k' },
      { id: 'start', run: [writeProgram(scratch, 'start', "await until('start')")] },
      { id: 'flaky', prompt: 'Go.', depends_on: ['start'] },
      { id: 'flaky2', prompt: 'Go.', depends_on: ['start'] },
      { id: 'after', prompt: 'Go.', depends_on: ['flaky'] },
      { id: 'both', run: 'true', depends_on: ['flaky', 'flaky2'] },
    ],
  };
  writeFileSync(join(repo, 'plan.json'), JSON.stringify(plan));
  const terminal = inTerminal(['run', 'plan.json', '--json'], repo, env);
  try {
    await showView(page, 'Run');
    await expect(transcript(page, 'long')).toContainText('long, launch 1');
    openGate(scratch, 'start');
    await expect(taskNode(page, 'flaky')).toContainText('WaitingNeeds 30k, 20k free');
    await expect(taskNode(page, 'huge')).toContainText('Failed');

    await page.getByRole('button', { name: 'Raise budget' }).click();
    await expect(page.getByLabel('Cost limit')).toBeDisabled();
    await page.getByLabel('Token limit').fill('40k');
    await page.keyboard.press('Enter');
    await expect(page.getByRole('dialog').getByRole('alert')).toContainText('The token limit is already 50,000.');
    await page.getByLabel('Token limit').fill('1M');
    await page.keyboard.press('Enter');
    await expect(meter(page, 'Tokens')).toContainText(/1M$/);
    await expect(taskNode(page, 'huge')).toContainText('Running');
    for (const id of ['flaky', 'flaky2']) await expect(taskNode(page, id)).toContainText('Failed');
    await expect(taskNode(page, 'after')).toContainText('Skipped');

    // Its pane has stayed if the window saw it fail.
    if (!(await pane(page, 'flaky').isVisible())) await taskNode(page, 'flaky').click();
    await paneButton(page, 'flaky', 'Retry flaky').click();
    await expect(taskNode(page, 'after')).toContainText('Done');
    await expect(taskNode(page, 'both')).toContainText('SkippedIt needs flaky2');
    await expect(transcript(page, 'flaky')).toContainText('launch 2');
    await pane(page, 'flaky').getByLabel('Attempt').selectOption('Attempt 1 (failed: agent_error)');
    await expect(transcript(page, 'flaky')).toContainText('launch 1');
    await expect(transcript(page, 'flaky')).not.toContainText('launch 2');

    await paneButton(page, 'huge', 'Stop huge').click();
    await expect(taskNode(page, 'huge')).toContainText('Stopped');
    await showView(page, 'Plan');
    openGate(scratch, 'long');
    expect(JSON.parse(await terminal.output)).toMatchObject({ status: 'failed', budget: { max_tokens: 1e6 } });
  } finally {
    terminal.child.kill();
  }
  await expect.poll(notifications.texts).toEqual(['Nightly failed | 4 of 7 tasks done.']);
  await notifications.clickLast();

  await paneButton(page, 'flaky2', 'Retry flaky2').click();
  await expect(taskNode(page, 'both')).toContainText('Done');
  await expect(runStatus(page)).toHaveText('Stopped');
  expect(launches(scratch)).toEqual(['after', 'flaky', 'flaky', 'flaky2', 'flaky2', 'huge', 'long']);

  await page.getByRole('button', { name: 'Timeline' }).click();
  const timeline = page.getByRole('region', { name: 'Timeline' });
  await expect(timeline).toContainText('Critical path start → flaky2 → both');
  await expect(
    timeline.getByRole('button', {
      name: /^flaky2 Done ?, on the critical path: waiting .*, workspace .*, agent .*, capture /,
    }),
  ).toBeVisible();
  await expectAccessible(page);
});

test('a crash of the page disturbs no run, and a rate limit is notified', async ({ launch, scratch }) => {
  const repo = makeRepo(scratch.path('repo'));
  const fanfold = await launch({ folder: repo });
  const { app, page } = fanfold;
  const notifications = await catchNotifications(fanfold);
  const limited = genericAgent(
    scratch,
    'limited',
    "console.error('429 Too Many Requests. Try again in 60 minutes.'); process.exit(1);",
  );
  await startPlan(page, repo, {
    name: 'Steady',
    agents: { coder: worker(scratch), limited },
    tasks: [
      { id: 'long', prompt: 'Go.' },
      { id: 'held', agent: 'limited', prompt: 'Go.' },
    ],
  });
  await expect(transcript(page, 'long')).toContainText('long, launch 1');
  await expect(taskNode(page, 'held')).toContainText(/WaitingRate limit, .* left/);
  await expect
    .poll(notifications.texts)
    .toEqual([expect.stringMatching(/^Steady: limited hit a rate limit \| Its tasks go on in /)]);

  // Playwright lets go of a page that has crashed, so the new one is read through the main process.
  const window = await app.browserWindow(page);
  await window.evaluate(async ({ webContents }) => {
    const reloaded = new Promise((done) => webContents.once('did-finish-load', done));
    process.kill(webContents.getOSProcessId(), 'SIGKILL');
    await reloaded;
  });
  const text = () => window.evaluate(({ webContents }) => webContents.executeJavaScript('document.body.textContent'));
  await expect.poll(text).toMatch(/longRunning.*long, launch 1/s);
  openGate(scratch, 'long');
  await expect.poll(text).toContain('longDone');
  expect(launches(scratch)).toEqual(['long']);
});

test("a script's run grows by phase, shows a schema repair, and is found among more than 50 runs", {
  tag: '@full',
}, async ({ open, scratch }) => {
  const coder = genericAgent(
    scratch,
    'coder',
    `const mark = new URL(process.env.FANFOLD_TASK + '.mark', import.meta.url);
     await print(fs.existsSync(mark) ? '{"ok":true}' : 'Just prose.');
     fs.writeFileSync(mark, '');
     await until('go');`,
  );
  const repo = makeRepo(scratch.path('repo'), {
    '.flow.yaml': JSON.stringify({ agents: { coder } }),
    'survey.mjs': `export default async (wf) => {
      wf.phase('explore');
      await wf.parallel(['north', 'süd'].map((label) => () => wf.code('Look.', { label })));
      wf.phase('decide');
      await wf.code('Decide.', { label: 'verdict', schema: { type: 'object' } });
    }`,
    'quick.json': JSON.stringify({
      name: 'Quick',
      base: 'HEAD',
      tasks: [{ id: 'nothing', run: 'true', isolation: 'none' }],
    }),
  });
  const { page, env } = await open(repo);
  const terminal = inTerminal(['run', 'survey.mjs'], repo, env);
  const phases = page.getByRole('region', { name: 'Task graph' }).getByRole('heading');
  try {
    await showView(page, 'Run');
    await expect(phases).toHaveText(['explore 0 of 2 done']);
    openGate(scratch, 'go');
    await expect(phases).toHaveText(['explore 2 of 2 done', 'decide 1 of 1 done']);
    await terminal.output;
  } finally {
    terminal.child.kill();
  }
  const frame = (await phases.nth(1).locator('..').boundingBox())!;
  expect((await taskNode(page, 'north').boundingBox())!.x).toBeLessThan(frame.x);
  expect((await taskNode(page, 'verdict').boundingBox())!.x).toBeGreaterThan(frame.x);

  const attempt = pane(page, 'verdict').getByLabel('Attempt');
  await expect(attempt.getByRole('option')).toHaveText(['Attempt 1 (answered)', 'Schema repair 1 (answered)']);
  await expect(transcript(page, 'verdict').locator('pre')).toHaveText('{"ok":true}');
  await attempt.selectOption({ index: 0 });
  await expect(transcript(page, 'verdict').locator('pre')).toHaveText('Just prose.');

  for (let count = 0; count < 50; count++)
    expect(await ask(page, 'run.start', { file: 'quick.json' })).toMatchObject({ ok: true });
  const runs = page.getByRole('complementary', { name: 'Run history' }).getByRole('listitem');
  await expect(runs.filter({ hasText: 'QuickCompleted' })).toHaveCount(50);
  await expect(runs).toHaveCount(50);
  await page.getByLabel('Search the runs').fill('SÜD surv');
  await expect(runs).toHaveText([/^surveyCompleted/]);
  await expectAccessible(page);
  await page.getByLabel('Search the runs').clear();
  await page.getByRole('button', { name: 'Show older runs' }).click();
  await expect(runs).toHaveCount(51);
});
