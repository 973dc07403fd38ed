import type { Locator, Page } from '@playwright/test';
import { expect } from './launch.ts';

/** A row of the results list: a task's id, or "Combined result". */
export function result(page: Page, name: string): Locator {
  return page
    .getByRole('region', { name: 'Results', exact: true })
    .getByRole('button')
    .filter({ has: page.getByText(name, { exact: true }) });
}

/** The chosen result's files. Each is named "path, status". */
export function changedFiles(page: Page): Locator {
  return page.getByRole('region', { name: 'Files', exact: true }).getByRole('button', { name: /, \w+$/ });
}

export function diff(page: Page): Locator {
  return page.getByRole('region', { name: 'Changes', exact: true });
}

export function verdict(page: Page): Locator {
  return page.getByRole('region', { name: 'Before you apply' });
}

export function applyButton(page: Page): Locator {
  return page.getByRole('banner').getByRole('button', { name: /^Apply/ });
}

/** Applies the chosen result and waits until the working tree has it. */
export async function apply(page: Page): Promise<void> {
  await expect(verdict(page)).toContainText('Applies cleanly');
  await applyButton(page).click();
  await expect(verdict(page)).toContainText('Your working tree has these changes');
}

/** One file's card in the diff. */
export function fileCard(page: Page, path: string): Locator {
  return diff(page)
    .locator('diffs-container')
    .filter({ has: page.getByRole('heading', { name: path, exact: true }) });
}

/** Comments, by mouse, on the line that has this text. */
export async function commentOn(page: Page, line: string, text: string): Promise<void> {
  const row = diff(page).locator('[data-line]').filter({ hasText: line });
  const button = diff(page).locator('[data-utility-button]:visible');
  // The viewer redraws its lines when colours or a comment arrive, and then shows the button only once the pointer moves.
  await expect(async () => {
    await page.mouse.move(0, 0);
    await row.hover();
    await button.click({ timeout: 3000 });
  }).toPass();
  await page.getByRole('textbox', { name: 'Comment' }).fill(text);
  await page.getByRole('button', { name: 'Done' }).click();
  await expect(diff(page).getByRole('article').filter({ hasText: text })).toContainText('Edit');
}
