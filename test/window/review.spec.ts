import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint, makeRepo, writeFiles } from '../support/repo.ts';
import { expect, expectAccessible, showView, test } from './support/launch.ts';
import { apply, applyButton, changedFiles, diff, result, verdict } from './support/review-view.ts';
import { runStatus, startPlan } from './support/run-view.ts';

test('a conflict names its file and changes nothing, and the result applies once it is cleared', async ({
  launch,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'), { 'limit.txt': 'limit: 1\n' });
  const { page } = await launch({ folder: repo });
  await showView(page, 'Review');
  await expect(page.getByText('Nothing to review yet')).toBeVisible();
  await startPlan(page, repo, { tasks: [{ id: 'raise', run: 'echo "limit: 2" > limit.txt; echo new > new.txt' }] });
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Review');
  await expect(verdict(page)).toContainText('Applies cleanly');

  // After the check, so that it is the apply itself that must refuse.
  writeFiles(repo, { 'limit.txt': 'limit: 99\n' });
  const before = fingerprint(repo);
  await applyButton(page).click();
  await expect(verdict(page).getByRole('alert')).toContainText(/Does not apply cleanly.*limit\.txt/s);
  await expect(verdict(page)).not.toContainText('new.txt');
  await expect(applyButton(page)).toBeDisabled();
  expect(fingerprint(repo)).toEqual(before);
  await expectAccessible(page);

  writeFiles(repo, { 'limit.txt': 'limit: 1\n' });
  await page.getByRole('button', { name: 'Check again' }).click();
  await apply(page);
  expect(readFileSync(join(repo, 'limit.txt'), 'utf8')).toBe('limit: 2\n');
  await expect(result(page, 'raise')).toContainText('applied');
});

test('binaries, renames, modes, links and odd names each get their own row, and lines stay with their file', async ({
  launch,
  scratch,
}) => {
  const repo = makeRepo(scratch.path('repo'), {
    'a-link': 'was a file\n',
    'old.txt': 'moved as it is\n',
    'run.sh': 'exit 0\n',
    'z.ts': 'export const last = 1;\n',
  });
  const { page } = await launch({ folder: repo });
  const odd = '<b>"né" 東京.txt';
  await startPlan(page, repo, {
    tasks: [
      {
        id: 'shapes',
        run: `ln -sf z.ts a-link; printf 'a\\0b' > logo.bin; mv old.txt new.txt; chmod +x run.sh; echo odd line > '${odd}'`,
      },
      { id: 'code', run: "echo 'export const last = 2;' > z.ts; echo changed it" },
    ],
  });
  await expect(runStatus(page)).toHaveText('Completed');
  await showView(page, 'Review');

  await expect(changedFiles(page)).toHaveCount(6);
  await expect(applyButton(page)).toHaveText('Apply 6 files');
  const file = (path: string) =>
    diff(page)
      .locator('diffs-container')
      .filter({ has: page.getByRole('heading', { name: path, exact: true }) });
  await expect(file(odd)).toContainText('odd line');
  await expect(file('a-link')).toContainText('plain file → symbolic link');
  await expect(file('logo.bin')).toContainText('new · binary');
  await expect(file('new.txt')).toContainText('renamed from old.txt');
  await expect(file('run.sh')).toContainText('plain file → executable');
  await changedFiles(page).filter({ hasText: 'z.ts' }).click();
  await expect(file('z.ts')).toContainText('export const last = 2;');

  await result(page, 'code').click();
  await expect(changedFiles(page)).toHaveText(['z.tsm']);
  await expect(page.getByRole('region', { name: 'The command’s output' })).toContainText('changed it');
  await page.getByRole('button', { name: 'Split' }).click();
  await expect(file('z.ts').locator('[data-deletions]')).toContainText('last = 1');
  await expect(file('z.ts').locator('[data-additions]')).toContainText('last = 2');
  await page.getByRole('button', { name: 'Fold z.ts' }).click();
  await expect(file('z.ts')).not.toContainText('last = 2');
});
