import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { git, makeRepo, writeFiles } from '../support/repo.ts';
import { ask, expect, expectAccessible, showView, test } from './support/launch.ts';
import { taskNode as card, connectTasks, dragInTask, fillInspector } from './support/plan-view.ts';
import { apply } from './support/review-view.ts';
import { paneButton, runStatus, taskNode } from './support/run-view.ts';
import { lookAt } from './support/screenshots.ts';

test('with six agents at work, a task is dragged in, one rewired, an item skipped and a proposal accepted', async ({
  open,
  scratch,
}) => {
  const line = `hold() { until [ -e ${scratch.dir}/$1 ]; do sleep 0.2; done; }; echo $FANFOLD_TASK >> ${scratch.path('launches')}; eval "$(head -n 1)"; echo "$said"`;
  const plan = `# Six at once.
concurrency: 9
tasks:
${['a', 'b', 'c', 'd', 'e', 'f'].map((id) => `  - { id: ${id}, prompt: hold go; echo ${id} > ${id}.txt }`).join('\n')}
  - id: scout
    prompt: 'said="PROPOSE: echo p > proposed.txt"'
  - id: each
    for_each: [good, bad]
    prompt: test {{item}} = good || exit 1; echo i > {{item}}.txt
  - id: join # collects
    depends_on: [each]
    prompt: ls *.txt > all
  - { id: slow, prompt: hold soon }
  - { id: late, depends_on: [slow], prompt: echo old > late.txt }
`;
  const coder = { harness: 'generic', cmd_template: ['sh', '-c', line] };
  const repo = makeRepo(scratch.path('repo'), {
    '.flow.yaml': JSON.stringify({ agents: { coder } }),
    'plan.yaml': plan,
  });
  const { page } = await open(repo);
  await ask(page, 'run.start', { file: 'plan.yaml' });
  await showView(page, 'Run');
  await expect(taskNode(page, 'join')).toContainText('Skipped');
  await lookAt(page, 'proposal');

  await page.getByRole('button', { name: 'Edit', exact: true }).click();
  await expect(card(page, 'a')).toContainText('Running');
  await dragInTask(page, 'Command', [0.85, 0.2], { Id: 'extra', Command: 'cp a.txt extra.txt' });
  await connectTasks(page, 'a', 'extra');
  await connectTasks(page, 'b', 'join');
  await card(page, 'late').click();
  await fillInspector(page, { Prompt: 'echo new > late.txt' });
  const bar = page.getByRole('region', { name: 'Pending edits' });
  await expect(bar).toContainText('Adds: extra · Changes before they start: join, late · Reuses 1 finished task');

  // The edits outlast a look elsewhere, and meanwhile `late` runs as it was.
  await showView(page, 'Plan');
  await expect(card(page, 'extra')).toHaveCount(0);
  writeFiles(scratch.dir, { soon: '' });
  await showView(page, 'Run');
  await page.getByRole('button', { name: 'Edit (pending)' }).click();
  await expect(bar).toContainText('late has moved on since you edited it');
  await expect(card(page, 'late')).toContainText(/Done.*edited/);
  await expect(bar.getByRole('button', { name: 'Apply to the run' })).toBeDisabled();
  await card(page, 'late').click();
  await expectAccessible(page);
  await lookAt(page, 'live-edit');
  await bar.getByRole('button', { name: 'Keep my edit' }).click();
  await bar.getByRole('button', { name: 'Save to the plan' }).click();
  await expect(page.getByText('Saved to the plan')).toBeVisible();
  expect(readFileSync(join(repo, 'plan.yaml'), 'utf8')).toBe(
    `${plan.replace('[each]', '[each, b]').replace('echo old', 'echo new')}  - id: extra\n    depends_on: [a]\n    run: cp a.txt extra.txt\n`,
  );
  await bar.getByRole('button', { name: 'Apply to the run' }).click();
  await expect(page.getByRole('dialog', { name: /execute/ })).toContainText('cp a.txt extra.txt');
  await page.getByRole('button', { name: 'Allow and run' }).click();

  await page.getByRole('button', { name: /^each\[1\]: bad/ }).click();
  await paneButton(page, 'each[1]', 'Skip each[1]').click();
  await taskNode(page, 'echo-p-proposed-txt').click();
  await page.getByRole('button', { name: 'Accept' }).click();
  await expect(taskNode(page, 'echo-p-proposed-txt')).toContainText('Done');
  await expect(taskNode(page, 'f')).toContainText('Running');
  writeFiles(scratch.dir, { go: '' });
  await expect(runStatus(page)).toHaveText('Completed');
  await lookAt(page, 'edited-run');
  await showView(page, 'Review');
  await apply(page);
  expect(git(repo, 'status', '--porcelain').match(/\?\? .*/g)).toHaveLength(11);
  expect(
    ['all', 'late.txt', 'extra.txt', 'proposed.txt'].map((file) => readFileSync(join(repo, file), 'utf8')),
  ).toEqual(['b.txt\ngood.txt\n', 'new\n', 'a\n', 'p\n']);
  const launches = readFileSync(scratch.path('launches'), 'utf8').trim().split('\n');
  expect(launches.filter((id, at) => launches.indexOf(id) !== at)).toEqual(['late']);
});
