import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { makeRepo, writeFiles } from '../support/repo.ts';
import { answerFileDialogs, expect, expectAccessible, test } from './support/launch.ts';

test('a folder that is no repository gets a clear error, and a repository then opens and is remembered', async ({
  launch,
  scratch,
}) => {
  const plain = scratch.path('plain');
  mkdirSync(plain);
  const repo = makeRepo(scratch.path('shop'));
  writeFiles(repo, { 'notes.txt': 'unsaved\n' });

  const { app, page } = await launch({ folder: plain });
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
});
