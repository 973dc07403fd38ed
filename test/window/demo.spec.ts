import { git } from '../support/repo.ts';
import { ask, expect, expectAccessible, showView, test } from './support/launch.ts';
import { apply, applyButton, changedFiles, diff, result } from './support/review-view.ts';
import { runStatus } from './support/run-view.ts';

test('the demo goes from the welcome screen to an applied result with no agent installed', async ({ launch }) => {
  const { page } = await launch();
  const demo = page.getByRole('button', { name: 'Run the demo' });
  await expect(demo).toContainText('scripted');
  await demo.click();

  await expect(runStatus(page)).toHaveText('Completed');
  await expect(page.getByRole('region', { name: 'Run summary' })).toContainText(/scripted/i);
  await expect(page.getByRole('log').first()).not.toBeEmpty();
  await expectAccessible(page);
  const { folder } = (await ask(page, 'project.current')).value.project;
  const status = () => git(folder, 'status', '--porcelain', '-uall').split('\n').filter(Boolean);
  const before = status();

  await page.getByRole('button', { name: 'Review changes' }).click();
  await expect(result(page, 'Combined result')).toHaveAttribute('aria-current', 'true');
  // Tokens get their colours from the worker.
  await expect(diff(page).locator('[data-line] span[style*="--diffs-token"]').first()).toBeVisible();
  await expectAccessible(page);
  const shown = await changedFiles(page).evaluateAll((rows) => rows.map((row) => row.title.replace(/, \w+$/, '')));
  await expect(applyButton(page)).toHaveText(`Apply ${shown.length} files`);

  await apply(page);
  const written = status().filter((line) => !before.includes(line));
  expect(written.map((line) => line.slice(3)).sort()).toEqual(shown.sort());
  await expect(applyButton(page)).toBeDisabled();
  await showView(page, 'Run');
  await expect(page.getByRole('region', { name: 'Runs', exact: true })).toContainText('Applied');
});
