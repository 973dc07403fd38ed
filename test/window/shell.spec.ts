import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { makeRepo, writeFiles } from '../support/repo.ts';
import { answerFileDialogs, expect, expectAccessible, quit, test } from './support/launch.ts';
import { taskNode } from './support/plan-view.ts';
import { runStatus } from './support/run-view.ts';

test('a folder that is no repository gets a clear error, and a repository then opens, is driven from the palette and is remembered', async ({
  launch,
  scratch,
}) => {
  const plain = scratch.path('plain');
  mkdirSync(plain);
  const repo = makeRepo(scratch.path('shop'), {
    '.fanfold/a.yaml': 'tasks: [{ id: first, run: "true" }]',
    '.fanfold/b.yaml': 'name: Tidy up\ntasks: [{ id: second, run: "true" }]',
  });
  writeFiles(repo, { 'notes.txt': 'unsaved\n' });

  const first = await launch({ folder: plain });
  const { app, page } = first;
  await expect(page.getByRole('alert')).toContainText(plain);
  await expect(page.getByRole('alert')).toContainText('git init');
  expect(readdirSync(plain)).toEqual([]);
  await expectAccessible(page);

  await answerFileDialogs(app, repo);
  await page.getByRole('button', { name: 'Open a repository' }).click();
  await page.getByRole('button', { name: 'shop · main · 1 uncommitted' }).click();
  await page.getByRole('menuitem', { name: 'Close this repository' }).click();
  await expect(page.getByRole('alert')).toHaveCount(0);
  await page.getByRole('region', { name: 'Recent' }).getByRole('button', { name: 'shop' }).click();
  await expect(page).toHaveTitle('shop – Fanfold');

  expect(await app.evaluate(({ app }) => app.getPath('userData'))).toBe(scratch.path('data', 'window'));
  expect(statSync(scratch.path('data')).mode & 0o777).toBe(0o700);

  const palette = page.getByRole('dialog', { name: 'Command palette' });
  async function choose(typed: string, found: string) {
    await page.keyboard.press('Control+k');
    await palette.getByRole('combobox').fill(typed);
    await expect(palette.getByRole('option').first()).toContainText(found);
    await page.keyboard.press('Enter');
    await expect(palette).toHaveCount(0);
  }
  await choose('tidy up', '.fanfold/b.yaml');
  await expect(taskNode(page, 'second')).toBeVisible();
  await choose('run the', 'Ctrl+Enter');
  await page.getByRole('button', { name: 'Allow and run' }).click();
  await expect(runStatus(page)).toHaveText('Completed');
  await choose('go plan', 'Go to Plan');
  await expect(taskNode(page, 'second')).toBeVisible();
  await choose('runs tidy', 'completed');
  await expect(runStatus(page)).toHaveText('Completed');
  await choose('dark', 'Theme: dark');
  await choose('shortcuts', 'Keyboard shortcuts');
  await expect(page.getByRole('dialog')).toContainText('Next and previous hunk');
  await app.evaluate(({ Menu }) => Menu.getApplicationMenu()!.getMenuItemById('palette')!.click());
  await expect(palette).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toHaveCount(0);

  const bounds = { x: 20, y: 30, width: 1100, height: 760 };
  await app.evaluate(({ BrowserWindow }, to) => BrowserWindow.getAllWindows()[0].setBounds(to), bounds);
  await expect.poll(() => page.evaluate(() => innerWidth)).toBe(bounds.width);
  await quit(first);
  const again = await launch();
  const remembered = await again.app.evaluate(({ BrowserWindow, Menu, nativeTheme }) => {
    Menu.getApplicationMenu()!.getMenuItemById('recent')!.submenu!.items[0].click();
    return [BrowserWindow.getAllWindows()[0].getBounds(), nativeTheme.shouldUseDarkColors];
  });
  expect(remembered).toEqual([bounds, true]);
  await expect(again.page).toHaveTitle('shop – Fanfold');
});
