import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from '@playwright/test';
import { ask, expect, type Fanfold, showView } from './launch.ts';

/** Runs a plan without the editor and shows it. Call it once a project: the view opens on the latest run. */
export async function startPlan(page: Page, repo: string, plan: object): Promise<string> {
  writeFileSync(join(repo, 'plan.json'), JSON.stringify(plan));
  const reply = await ask(page, 'run.start', { file: 'plan.json' });
  expect(reply).toMatchObject({ ok: true });
  await showView(page, 'Run');
  return reply.value.runId;
}

/** The run's status word: Running, Completed, Failed, Stopped or Interrupted. */
export function runStatus(page: Page): Locator {
  return page.getByRole('region', { name: 'Run summary' }).getByRole('status');
}

/** The header's figures, such as "412k spent · 160k reserved · 28k free". */
export function meter(page: Page, name: 'Tokens' | 'Cost'): Locator {
  return page.getByRole('region', { name, exact: true });
}

/** A task in the live graph. Clicking it opens or closes its pane. */
export function taskNode(page: Page, taskId: string): Locator {
  return page.getByRole('region', { name: 'Task graph' }).locator(`.react-flow__node[data-id="${taskId}"]`);
}

export function pane(page: Page, taskId: string): Locator {
  return page.getByRole('region', { name: `Task ${taskId}`, exact: true });
}

export function transcript(page: Page, taskId: string): Locator {
  return pane(page, taskId).getByRole('log');
}

export async function resume(page: Page, { tokenLimit }: { tokenLimit?: string } = {}): Promise<void> {
  await page.getByRole('button', { name: 'Resume…' }).click();
  if (tokenLimit) await page.getByLabel('Token limit').fill(tokenLimit);
  await page.getByRole('dialog').getByRole('button', { name: 'Resume', exact: true }).click();
  await expect(page.getByRole('dialog', { name: /^Resume/ })).toHaveCount(0);
}

export function paneButton(page: Page, taskId: string, name: string): Locator {
  return pane(page, taskId).getByRole('button', { name, exact: true });
}

/** Stands in for the desktop's notification service, which the test's display lacks. */
export async function catchNotifications({ app }: Fanfold) {
  const shown = await app.evaluateHandle(({ Notification }) => {
    const list: any[] = [];
    Notification.isSupported = () => true;
    Notification.prototype.show = function () {
      list.push(this);
    };
    return list;
  });
  return {
    texts: () => shown.evaluate((list) => list.map(({ title, body }) => `${title} | ${body}`)),
    clickLast: () => shown.evaluate((list) => list.at(-1).emit('click')),
  };
}
