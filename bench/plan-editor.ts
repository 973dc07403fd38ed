import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { milliseconds, type Row } from './row.ts';
import { withWindow } from './window.ts';

const TASKS = 500;
const WAVE = 20;

/** With no `layout`, so that opening has to arrange it. */
function largePlan(): string {
  const tasks = Array.from({ length: TASKS }, (_, i) => {
    const dependencies = i < WAVE ? [] : [i - WAVE, ...(i % 3 === 1 ? [i - WAVE - 1] : [])];
    return [
      `  - id: t${i}`,
      ...(dependencies.length > 0 ? [`    depends_on: [${dependencies.map((n) => `t${n}`).join(', ')}]`] : []),
      `    prompt: Move package ${i} to the new API, and keep its tests passing.`,
    ].join('\n');
  });
  return `name: Large\ntasks:\n${tasks.join('\n')}\n`;
}

/** From the click on the plan's name to the frame after the one that has every task. */
function timeOpening(page: Page): Promise<number> {
  return page.getByRole('button', { name: 'Large' }).evaluate(async (button: HTMLElement, tasks) => {
    const drawn = document.getElementsByClassName('react-flow__node');
    const began = performance.now();
    button.click();
    while (drawn.length < tasks) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() - began;
  }, TASKS);
}

/** The longest time between two frames during `action`, and in the half second after it. */
async function longestFrame(page: Page, action: () => Promise<unknown>): Promise<number> {
  await sleep(500);
  const watch = await page.evaluateHandle(() => {
    const state = { longest: 0, last: performance.now(), stopped: false };
    requestAnimationFrame(function onFrame() {
      const now = performance.now();
      state.longest = Math.max(state.longest, now - state.last);
      state.last = now;
      if (!state.stopped) requestAnimationFrame(onFrame);
    });
    return state;
  });
  await action();
  await sleep(500);
  return watch.evaluate((state) => Object.assign(state, { stopped: true }).longest);
}

/** The longest frame from the press to the drop, and that of the drop. */
async function timeDrag(page: Page, id: string): Promise<number[]> {
  const box = await page.locator(`.react-flow__node[data-id=${id}]`).boundingBox();
  if (!box) throw new Error(`Task ${id} is not on the canvas.`);
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  await page.mouse.move(x, y);
  const moving = await longestFrame(page, async () => {
    await page.mouse.down();
    await page.mouse.move(x + 150, y + 90, { steps: 40 });
  });
  return [moving, await longestFrame(page, () => page.mouse.up())];
}

async function measureOnce(page: Page): Promise<Record<'open' | 'first' | 'later' | 'prompt' | 'yaml', number>> {
  await page.getByText('1 task', { exact: true }).waitFor();
  await sleep(1000);
  const open = await timeOpening(page);
  const first = await timeDrag(page, 't250');
  await page.getByText('Unsaved').waitFor();
  const later = await timeDrag(page, 't105');
  const type = (): Promise<void> => page.keyboard.type(' and more words', { delay: 100 });
  await page.getByRole('textbox', { name: 'Prompt' }).click();
  const prompt = await longestFrame(page, type);
  await page.getByRole('button', { name: 'YAML' }).click();
  await page.getByText('id: t105').waitFor();
  for (const key of ['ArrowDown', 'ArrowDown', 'End']) await page.keyboard.press(key);
  const yaml = await longestFrame(page, type);
  return { open, first: Math.max(...first), later: Math.max(...later), prompt, yaml };
}

export const planEditor: Row = {
  name: 'plan-editor',
  async measure(dir, rounds) {
    const repo = join(dir, 'repo');
    mkdirSync(join(repo, '.fanfold'), { recursive: true });
    writeFileSync(join(repo, '.fanfold', 'a.yaml'), 'tasks:\n  - { id: a, prompt: Begin. }\n');
    writeFileSync(join(repo, '.fanfold', 'large.yaml'), largePlan());
    execFileSync('git', ['init', '-q', repo]);
    const results: Awaited<ReturnType<typeof measureOnce>>[] = [];
    for (let round = 0; round < rounds; round++) {
      const home = join(dir, `home-${round}`);
      mkdirSync(home);
      results.push(await withWindow(repo, home, measureOnce));
    }
    const of = (key: keyof (typeof results)[number]): number[] => results.map((result) => result[key]);
    return [
      milliseconds('Open a 500-task plan', 1000, of('open')),
      milliseconds('Longest frame in the first drag and its drop', 100, of('first')),
      milliseconds('Longest frame in a later drag and its drop', 100, of('later')),
      milliseconds('Longest frame while typing in a prompt', 100, of('prompt')),
      milliseconds('Longest frame while typing in the YAML tab', 100, of('yaml')),
    ];
  },
};
