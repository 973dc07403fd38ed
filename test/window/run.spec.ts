import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { sampled } from '../support/depth.ts';
import { launcher } from '../support/launcher.ts';
import { makeRepo } from '../support/repo.ts';
import type { Scratch } from '../support/scratch.ts';
import { answerMessageBoxes, expect, expectAccessible, quit, showView, test } from './support/launch.ts';
import { result, verdict } from './support/review-view.ts';
import { meter, pane, resume, runStatus, startPlan, taskNode, transcript } from './support/run-view.ts';
import { genericAgent, openGate } from './support/scripted-agent.ts';

/** Writes a file, says so, and waits for the gate named after its task. */
const worker = (scratch: Scratch) =>
  genericAgent(
    scratch,
    'worker',
    `const task = process.env.FANFOLD_TASK;
     fs.appendFileSync(new URL('launches', import.meta.url), task + '\\n');
     fs.writeFileSync(task + '.txt', task + '\\n');
     await print('working on ' + task + '\\n');
     await until(task);`,
  );
const launches = (scratch: Scratch) => readFileSync(scratch.path('launches'), 'utf8').trim().split('\n').sort();

test('a task and then the run are stopped, and Resume runs only what was not done', async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  await showView(page, 'Run');
  await expect(page.getByText('No runs yet')).toBeVisible();
  openGate(scratch, 'first');
  await startPlan(page, repo, {
    agents: { coder: worker(scratch) },
    budget: { max_tokens: '100k' },
    tasks: [
      { id: 'first', prompt: 'Go.' },
      { id: 'left', prompt: 'Go.', depends_on: ['first'] },
      { id: 'right', prompt: 'Go.', depends_on: ['first'] },
      { id: 'last', run: 'cat left.txt right.txt', depends_on: ['left', 'right'] },
    ],
  });
  await expect(transcript(page, 'left')).toContainText('working on left');
  await expect(transcript(page, 'right')).toContainText('working on right');
  await expect(taskNode(page, 'last')).toContainText('After left, right');
  await expect(meter(page, 'Tokens')).toContainText(/spent.* · (59\.\d|60)k reserved · (39\.\d|40)k free/);
  await expect(pane(page, 'first')).toHaveCount(0);
  await taskNode(page, 'first').press('Enter');
  await expect(transcript(page, 'first')).toContainText('working on first');
  await expectAccessible(page);

  await page.reload();
  await expect(transcript(page, 'left')).toContainText('working on left');
  await page.getByRole('button', { name: 'Stop left' }).click();
  await expect(taskNode(page, 'left')).toContainText('Stopped');
  await expect(taskNode(page, 'right')).toContainText('Running');
  await page.getByRole('button', { name: 'Stop run' }).click();
  await expect(runStatus(page)).toHaveText('Stopped');
  expect(launches(scratch)).toEqual(['first', 'left', 'right']);

  await showView(page, 'Review');
  await expect(result(page, 'left')).toContainText('partial');
  await result(page, 'left').click();
  await expect(verdict(page)).toContainText('Brings first along');
  await showView(page, 'Run');

  openGate(scratch, 'left');
  openGate(scratch, 'right');
  await resume(page);
  await expect(runStatus(page)).toHaveText('Completed');
  await expect(transcript(page, 'last')).toContainText('left right');
  expect(launches(scratch)).toEqual(['first', 'left', 'left', 'right', 'right']);
});

test('a task that the budget cannot cover says so, and runs once the budget is raised', async ({ open, scratch }) => {
  const repo = makeRepo(scratch.path('repo'));
  const { page } = await open(repo);
  const tasks = ['one', 'two'].map((id) => ({ id, prompt: 'Go.' }));
  await startPlan(page, repo, { agents: { coder: worker(scratch) }, budget: { max_tokens: '10k' }, tasks });
  await expect(runStatus(page)).toHaveText('Failed');
  await expect(pane(page, 'one').getByRole('alert')).toContainText('Failed: budget');

  await page.getByRole('button', { name: 'Resume…' }).click();
  await page.getByLabel('Token limit').fill('lots');
  await expect(page.getByRole('dialog')).toContainText('Give a count');
  await expect(page.getByRole('button', { name: 'Resume', exact: true })).toBeDisabled();
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  await resume(page, { tokenLimit: '50k' });
  await expect(page.getByRole('region', { name: 'Task graph' })).toContainText(/WaitingNeeds 30k, (19\.\d|20)k free/);
  openGate(scratch, 'one');
  openGate(scratch, 'two');
  await expect(runStatus(page)).toHaveText('Completed');
});

test('quitting with a live run asks first, and a run that is stopped then can be resumed later, also from a terminal', async ({
  launch,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'));
  const first = await launch({ folder: repo });
  const runId = await startPlan(first.page, repo, {
    agents: { coder: worker(scratch) },
    tasks: [{ id: 'long', prompt: 'Go.' }],
  });
  await expect(transcript(first.page, 'long')).toContainText('working on long');

  const asked = await answerMessageBoxes(first.app, 'Cancel');
  await first.app.evaluate(({ app }) => app.quit());
  await expect.poll(asked).toEqual(['Quit with 1 run in progress?']);
  await expect(runStatus(first.page)).toHaveText('Running');
  await quit(first);

  const { page, env } = await launch({ folder: repo });
  await showView(page, 'Run');
  await expect(runStatus(page)).toHaveText('Interrupted');

  const terminal = spawn(process.execPath, [launcher, 'resume', runId], { cwd: repo, env, stdio: 'ignore' });
  const exited = once(terminal, 'exit');
  try {
    await expect(transcript(page, 'long')).toContainText(/Attempt 2.*working on long/s);
    await page.getByRole('button', { name: 'Stop run' }).click();
    await expect(runStatus(page)).toHaveText('Stopped');
    await exited;
  } finally {
    terminal.kill();
  }
});

for (const how of sampled(['quit', 'SIGTERM', 'SIGKILL'] as const, 0)) {
  test(`a run goes on after the window's ${how}, is found again, and finishes with no window`, async ({
    launch,
    scratch,
  }) => {
    const repo = makeRepo(scratch.path('repo'));
    const first = await launch({ folder: repo });
    const tasks = [
      { id: 'one', prompt: 'Go.' },
      { id: 'two', prompt: 'Go.', depends_on: ['one'] },
    ];
    const runId = await startPlan(first.page, repo, { agents: { coder: worker(scratch) }, tasks });
    await expect(transcript(first.page, 'one')).toContainText('working on one');
    const closed = first.app.waitForEvent('close', { timeout: 60_000 });
    if (how === 'quit') {
      await answerMessageBoxes(first.app, 'Keep running');
      await first.app.evaluate(({ app }) => app.quit());
    } else process.kill(how === 'SIGKILL' ? -first.app.process().pid! : first.app.process().pid!, how);
    await closed;

    openGate(scratch, 'one');
    const second = await launch({ folder: repo });
    await second.page.getByRole('button', { name: /^Watch: / }).click();
    await expect(runStatus(second.page)).toHaveText('Running');
    await expect(transcript(second.page, 'two')).toContainText('working on two');
    await quit(second);

    openGate(scratch, 'two');
    const watched = await promisify(execFile)(process.execPath, [launcher, 'watch', runId, '--json'], {
      cwd: repo,
      env: first.env,
    });
    expect(JSON.parse(watched.stdout)).toMatchObject({
      status: 'completed',
      tasks: [{ status: 'done' }, { status: 'done' }],
    });
    const { stdout } = await promisify(execFile)(process.execPath, [launcher, 'trace', runId, '--json'], {
      cwd: repo,
      env: first.env,
    });
    expect(JSON.parse(stdout).leaves.map(({ attempts }: any) => attempts)).toEqual([1, 1]);
  });
}
