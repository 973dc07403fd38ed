import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import AxeBuilder from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';

const builderFile = createRequire(import.meta.url).resolve('@axe-core/playwright');
const axeSource = readFileSync(createRequire(builderFile).resolve('axe-core/axe.min.js'), 'utf8');

/** The two schemes differ in their colours alone, and these are the rules that read a colour. */
const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];

/** axe finds no serious or critical fault, in light or in dark. */
export async function expectAccessible(page: Page): Promise<void> {
  // Left to itself, the builder sends the page all of axe twice for every analysis.
  if (await page.evaluate(() => !('axe' in window))) await page.evaluate(axeSource);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page, axeSource: 'undefined' })
      // Electron refuses the blank page that axe otherwise opens.
      .setLegacyMode()
      .options({ preload: false, resultTypes: ['violations'] });
    const { violations } = await (colorScheme === 'dark' ? axe.withRules(COLOUR_RULES) : axe).analyze();
    const faults = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme} ${id}: ${node.html} ${node.failureSummary}`));
    expect(faults).toEqual([]);
  }
}
