import { mkdirSync, writeFileSync } from 'node:fs';
import { openFarm } from '../support/farm.ts';
import { SYSTEM_PATH } from '../support/launcher.ts';
import { makeRepo } from '../support/repo.ts';
import { expect, showView, test } from './support/launch.ts';
import { lookAt } from './support/screenshots.ts';

const waiter = (gate: string) => ({
  harness: 'generic',
  cmd_template: [
    'sh',
    '-c',
    `echo "Building $FANFOLD_TASK"; echo x > $FANFOLD_TASK.txt; until [ -e ${gate} ]; do sleep 0.2; done`,
  ],
});

test('a plan for a pool asks once, and its many panes, its timeline and the Agents page name the workers', async ({
  launch,
  scratch,
}) => {
  const tasks = Array.from({ length: 10 }, (_, index) => ({ id: `part-${index}`, agent: 'waiter', prompt: 'Go.' }));
  const plan = { name: 'Ten parts', runs_on: 'farm', concurrency: 10, tasks };
  const repo = makeRepo(scratch.path('repo'), { '.fanfold/plan.json': JSON.stringify(plan) });
  const [home, HOME] = [scratch.path('data'), scratch.path('home')];
  mkdirSync(home);
  const farm = await openFarm({ repo, home, env: { HOME, PATH: SYSTEM_PATH } as any, path: scratch.path });
  try {
    writeFileSync(
      `${home}/config.yaml`,
      JSON.stringify({ pools: { farm: farm.pool }, agents: { waiter: waiter(scratch.path('go')) } }),
    );
    const [{ page }] = await Promise.all([launch({ folder: repo }), farm.worker('build-1', { slots: 10 })]);

    const run = page.getByRole('button', { name: 'Run the plan' });
    const question = page.getByRole('dialog', { name: 'This run leaves your machine' });
    await run.click();
    await page.getByRole('button', { name: 'Allow and run' }).click();
    await expect(question).toContainText('uncommitted work included');
    await lookAt(page, 'pool-question');
    await question.getByRole('button', { name: 'Cancel' }).click();
    expect(farm.refs()).toEqual([]);
    await run.click();
    await question.getByRole('button', { name: 'Allow for this project' }).click();

    const panes = page.getByRole('region', { name: /^Task part/ });
    await expect(panes.filter({ hasText: /on build-1.*Building/s })).toHaveCount(4);
    await page
      .getByRole('region', { name: 'Other tasks at work' })
      .getByRole('button', { name: /part-9/ })
      .click();
    await expect(page.getByRole('region', { name: 'Task part-9' })).toContainText('Building part-9');
    await expect(page.getByRole('region', { name: 'Task graph' })).toContainText('1 file');
    await lookAt(page, 'pool-run');
    await page.getByText('Timeline').click();
    await expect(page.getByRole('region', { name: 'Timeline' })).toContainText('part-0 on build-1');

    await showView(page, 'Agents');
    await page.getByRole('button', { name: /^Workers/ }).click();
    await expect(page.getByRole('row', { name: /build-1/ })).toContainText('10 of 10');
    await lookAt(page, 'pools');
    writeFileSync(scratch.path('go'), '');
    await expect(page.getByRole('row', { name: /build-1/ })).toContainText('0 of 10');
  } finally {
    await farm[Symbol.asyncDispose]();
  }
});
