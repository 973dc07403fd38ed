import { join } from 'node:path';
import type { Page } from '@playwright/test';

/** With SCREENSHOTS set to a folder, saves the page there in light and dark, at the largest and the smallest size. */
export async function lookAt(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  const before = await page.evaluate(() => ({ width: innerWidth, height: innerHeight }));
  for (const size of [
    { width: 1440, height: 900 },
    { width: 1024, height: 700 },
  ]) {
    await page.setViewportSize(size);
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.waitForTimeout(400);
      await page.screenshot({ path: join(folder, `${name}-${size.width}-${colorScheme}.png`) });
    }
  }
  await page.setViewportSize(before);
}
