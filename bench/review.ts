import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { timedFanfold } from './processes.ts';
import { milliseconds, type Row } from './row.ts';
import { withWindow } from './window.ts';

/** Runs a task that changes every `old` in these files, then measures in a new window each round. */
async function inWindows<T>(
  dir: string,
  files: [string, string][],
  rounds: number,
  measure: (page: Page) => Promise<T>,
): Promise<T[]> {
  const [repo, home] = [join(dir, 'repo'), join(dir, 'home')];
  const plan = { tasks: [{ id: 'edit', run: "find src -type f -exec sed -i 's/old/new/' {} +" }] };
  for (const [path, text] of [...files, ['plan.json', JSON.stringify(plan)] as const]) {
    mkdirSync(dirname(join(repo, path)), { recursive: true });
    writeFileSync(join(repo, path), text);
  }
  mkdirSync(home);
  execFileSync('git', ['init', '-q', repo]);
  timedFanfold(['run', 'plan.json'], repo, home);
  const results: T[] = [];
  for (let round = 0; round < rounds; round++) results.push(await withWindow(repo, home, measure));
  return results;
}

function source(name: string, lines: number, changedEvery: number): string {
  const line = (n: number): string =>
    `export const ${name}_${n} = make('${n % changedEvery === 0 ? 'old' : 'kept'}', ${n});\n`;
  return Array.from({ length: lines }, (_, n) => line(n)).join('');
}

/** From the click on the view's button to the frames after the first lines, and the whole list of files, are drawn. */
async function timeOpening(page: Page): Promise<{ lines: number; list: number }> {
  const review = page.getByRole('button', { name: 'Review', exact: true });
  await review.waitFor();
  await sleep(1500);
  return review.evaluate(async (button: HTMLElement) => {
    const began = performance.now();
    async function until(isDrawn: () => unknown): Promise<number> {
      while (!isDrawn()) await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      return performance.now() - began;
    }
    button.click();
    const [lines, list] = await Promise.all([
      until(() => document.querySelector('diffs-container')?.shadowRoot?.querySelector('[data-line]')),
      until(() => document.querySelector('[aria-label=Files]')?.textContent.includes('of 5,000 viewed')),
    ]);
    return { lines, list };
  });
}

export const manyFiles: Row = {
  name: 'large-diff',
  async measure(dir, rounds) {
    const files = Array.from({ length: 5000 }, (_, n): [string, string] => [
      `src/part-${n % 100}/file-${n}.ts`,
      source(`f${n}`, 20, 15),
    ]);
    const results = await inWindows(dir, files, rounds, async (page) => {
      const first = await timeOpening(page);
      await page.getByText('Applies cleanly').waitFor({ timeout: 120_000 });
      await page.getByRole('button', { name: 'Plan', exact: true }).click();
      return { first, again: await timeOpening(page) };
    });
    const of = (opening: 'first' | 'again', part: 'lines' | 'list'): number[] =>
      results.map((result) => result[opening][part]);
    return [
      milliseconds('Open a 5,000-file diff, to its first lines', 1000, of('first', 'lines')),
      milliseconds('The same, to the list of all its files', 1000, of('first', 'list')),
      milliseconds('Open it again, to its first lines', 1000, of('again', 'lines')),
      milliseconds('The same, to the list of all its files', 1000, of('again', 'list')),
    ];
  },
};

export const longFile: Row = {
  name: 'long-file',
  async measure(dir, rounds) {
    const stalls = await inWindows(dir, [['src/long.ts', source('item', 20_000, 1)]], rounds, async (page) => {
      await page.getByRole('button', { name: 'Review', exact: true }).click();
      await page.getByText('Applies cleanly').waitFor();
      const frames = await page.evaluateHandle(() => {
        const state = { longest: 0, last: performance.now() };
        requestAnimationFrame(function onFrame() {
          state.longest = Math.max(state.longest, performance.now() - state.last);
          state.last = performance.now();
          requestAnimationFrame(onFrame);
        });
        return state;
      });
      await page.getByRole('button', { name: 'Unfold src/long.ts' }).click();
      await page.locator('[data-line]').first().hover();
      for (let turn = 0; turn < 10; turn++) await page.mouse.wheel(0, 20_000);
      await sleep(500);
      return frames.evaluate(({ longest }) => longest);
    });
    return [milliseconds('Longest frame while a 20,000-line file is unfolded and scrolled', 500, stalls)];
  },
};
