import { mkdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { audit, auditFiles, twentyTasks } from '../support/jobs.ts';
import { makeRepo } from '../support/repo.ts';
import type { Scratch } from '../support/scratch.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { fillInspector, taskNode as planNode, runPlan } from './support/plan-view.ts';
import { pane, runStatus, startPlan, taskNode } from './support/run-view.ts';

const shellAgent = fileURLToPath(new URL('../support/shell-agent.sh', import.meta.url));

/** Sets up the lab's agent `sh`, and gives the project's config for it. */
function withShellAgent(scratch: Scratch) {
  for (const dir of ['prompts', 'marks']) mkdirSync(scratch.path(dir));
  const sh = { harness: 'generic', cmd_template: [shellAgent], reserve_tokens: 1000, env: { LAB: scratch.dir } };
  return { '.flow.yaml': JSON.stringify({ agents: { sh } }) };
}

test('an audit’s groups fold, open their items’ panes, and are ticked together in Review', async ({
  open,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'), { ...auditFiles, ...withShellAgent(scratch) });
  const { page } = await open(repo);
  await startPlan(
    page,
    repo,
    audit({ harness: 'codex', bin: shellAgent, sandbox: 'read-only', env: { LAB: scratch.dir } }),
  );
  await expect(runStatus(page)).toHaveText('Completed');
  const fix = page.getByRole('region', { name: 'Group fix' });
  await expect(fix).toContainText('3 of 5 done · 2 skipped');
  await fix.getByRole('button', { name: 'fix[3]: src/sync.js · Possible race, Skipped' }).press('Enter');
  await expect(pane(page, 'fix[3]')).toContainText('Not needed: {{item.confirmed}} is false.');
  await expectAccessible(page);
  await fix.getByRole('button', { name: 'fix', exact: true }).click();
  await expect(fix.getByRole('listitem')).toHaveCount(0);
  await expect(page.getByRole('region', { name: 'Group review' }).getByRole('listitem')).toHaveCount(8);

  await showView(page, 'Review');
  const all = page.getByRole('checkbox', { name: 'Include the items of fix' });
  await page.getByRole('checkbox', { name: 'Include fix[2] in' }).click();
  await expect(all).toBeChecked({ indeterminate: true });
  await all.click();
  await expect(page.getByRole('button', { name: /^Combined result/ })).toContainText('3 tasks');
  await expect(page.getByText('Not every task finished')).toHaveCount(0);
});

test('a second thought: Run changed tasks says what will run, and only that does', { tag: '@full' }, async ({
  open,
  scratch,
}) => {
  const plan = JSON.stringify(twentyTasks('echo 3 > part3'), null, 2);
  const repo = makeRepo(scratch.path('repo'), { '.fanfold/plan.json': plan, ...withShellAgent(scratch) });
  const { page } = await open(repo);
  const runChanged = page.getByRole('button', { name: 'Run changed tasks' });
  await expect(planNode(page, 'part3')).toBeVisible();
  await expect(runChanged).toHaveCount(0);
  await runPlan(page);
  await expect(runStatus(page)).toHaveText('Completed');

  await showView(page, 'Plan');
  await planNode(page, 'part3').click();
  await fillInspector(page, { Prompt: 'SH echo three > part3' });
  await runChanged.click();
  const listed = (name: string) => page.getByRole('dialog').getByRole('region', { name }).getByRole('listitem');
  await expect(listed('Will run')).toHaveText(['part3 Its prompt changed']);
  await expect(listed('May run')).toHaveText(['tests3', 'summary'].map((id) => `${id} If the result of part3 changes`));
  await expect(listed('Reused at no cost')).toHaveCount(17);
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Run them' }).click();

  await expect(page.getByRole('region', { name: 'Run summary' })).toContainText('20 of 20 done · 17 reused');
  await expect(taskNode(page, 'design')).toContainText('Reused');
  const launches = readFileSync(scratch.path('launches'), 'utf8').trim().split('\n');
  expect(launches.slice(20)).toEqual(['part3', 'tests3', 'summary']);
});
