import { execFileSync } from 'node:child_process';
import { globSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { ElectronApplication, Page } from '@playwright/test';
import { type Figure, milliseconds, type Row } from './row.ts';
import { withWindow } from './window.ts';
import { openPool } from './workers.ts';

const AGENTS = 64;
const SECONDS_MEASURED = 8;
const GIGABYTE = 2 ** 30;
const PATIENCE = { timeout: 300_000 };

/** A repository whose `coder` is the chatty stand-in, and the window on it, showing the Run view. */
async function withRunView<T>(
  dir: string,
  use: (page: Page, app: ElectronApplication, run: (plan: object) => Promise<void>) => Promise<T>,
): Promise<T> {
  const [repo, bin] = [join(dir, 'repo'), join(dir, 'agent')];
  mkdirSync(repo, { recursive: true });
  const agent = fileURLToPath(new URL('chatty-agent.ts', import.meta.url));
  writeFileSync(bin, `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec "${process.execPath}" "${agent}"\n`, { mode: 0o755 });
  writeFileSync(join(repo, '.flow.yaml'), JSON.stringify({ agents: { coder: { harness: 'claude', bin } } }));
  execFileSync('git', ['init', '-q', repo], { env: { PATH: process.env.PATH, HOME: dir } });
  return withWindow(repo, dir, async (page, app) => {
    await showView(page, 'Run');
    return use(page, app, async (plan) => {
      writeFileSync(join(repo, 'plan.json'), JSON.stringify(plan));
      const reply = await page.evaluate(() => window.fanfold.request('run.start', { file: 'plan.json' }));
      if (!reply.ok) throw new Error(reply.problem.message);
    });
  });
}

function showView(page: Page, name: string): Promise<void> {
  return page.getByRole('navigation').getByRole('button', { name }).click();
}

async function untilCompleted(page: Page): Promise<void> {
  await page.getByRole('region', { name: 'Run summary' }).getByText('Completed').waitFor(PATIENCE);
}

/** For each stamp that reaches a pane in sight: the time from its printing to the end of the frame that draws it. */
function watchDelays(page: Page): Promise<{ delays: number[]; panes: number }> {
  return page.evaluate(async (seconds) => {
    const logs = [...document.querySelectorAll('[role=log]')].filter(
      (log) => log.getBoundingClientRect().top < innerHeight,
    );
    const began = Date.now();
    const newest = logs.map(() => began);
    const delays: number[] = [];
    const painted = new MessageChannel();
    while (Date.now() - began < seconds * 1000) {
      await new Promise(requestAnimationFrame);
      const fresh = logs.flatMap((log, index) => {
        const stamps = [...log.textContent.matchAll(/@(\d+);/g)].map((match) => Number(match[1]));
        const unseen = stamps.filter((stamp) => stamp > (newest[index] ?? 0));
        newest[index] = Math.max(newest[index] ?? 0, ...unseen);
        return unseen;
      });
      await new Promise((done) => {
        painted.port1.onmessage = done;
        painted.port2.postMessage(undefined);
      });
      delays.push(...fresh.map((stamp) => Date.now() - stamp));
    }
    return { delays, panes: logs.length };
  }, SECONDS_MEASURED);
}

/** The longest that a timer of the main process, due every 2 ms, had to wait. */
function watchStalls(app: ElectronApplication): Promise<number> {
  return app.evaluate(async (_electron, seconds) => {
    let [last, longest] = [performance.now(), 0];
    const timer = setInterval(() => {
      longest = Math.max(longest, performance.now() - last);
      last = performance.now();
    }, 2);
    await new Promise((done) => setTimeout(done, seconds * 1000));
    clearInterval(timer);
    return longest;
  }, SECONDS_MEASURED);
}

/** Starts that many agents, and watches the panes and the main process for some rounds. */
async function measureStreams(
  [page, app, run]: [Page, ElectronApplication, (plan: object) => Promise<void>],
  { agents, rounds, pool }: { agents: number; rounds: number; pool?: string },
): Promise<{ slowest: number[]; stalls: number[]; seen: string }> {
  const tasks = Array.from({ length: agents }, (_, index) => ({ id: `agent-${index}`, prompt: 'stream 3600' }));
  await run({ concurrency: agents, runs_on: pool, tasks });
  // Each has spent something by then.
  const streaming = page.getByRole('region', { name: /^Task / }).or(page.getByTitle(/^Open the pane of/));
  await streaming
    .filter({ hasText: /\d.? tokens/ })
    .nth(agents - 1)
    .waitFor(PATIENCE);
  await sleep(3000);
  const [slowest, stalls]: [number[], number[]] = [[], []];
  let seen = '';
  for (let round = 0; round < rounds; round += 1) {
    const [{ delays, panes }, stall] = await Promise.all([watchDelays(page), watchStalls(app)]);
    slowest.push(delays.toSorted((a, b) => a - b)[Math.floor(delays.length * 0.95)] ?? Infinity);
    stalls.push(stall);
    seen = `The last round saw ${delays.length} stamps in the ${panes} panes in sight.`;
  }
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${agents}-agents.png`) });
  await page.getByRole('button', { name: 'Stop run' }).click();
  await page.getByRole('button', { name: 'Resume…' }).waitFor(PATIENCE);
  return { slowest, stalls, seen };
}

export const manyAgents: Row = {
  name: 'many-agents',
  async measure(dir, rounds) {
    const { slowest, stalls, seen } = await withRunView(dir, (...window) =>
      measureStreams(window, { agents: AGENTS, rounds }),
    );
    const delay = milliseconds('Output to screen, 95th percentile', 50, slowest);
    const stall = milliseconds('Longest stall of the main process', 25, stalls);
    return [
      { ...delay, detail: `${delay.detail}. ${seen}` },
      { ...stall, value: Math.max(...stalls) },
    ];
  },
};

export const poolOutput: Row = {
  name: 'pool-output',
  measure: (dir, rounds) =>
    withRunView(dir, async (page, app, run) => {
      await using _pool = await openPool(dir, join(dir, 'repo'), join(dir, 'fanfold'), 2, 4);
      await page.evaluate(() => window.fanfold.request('pools.allow', { name: 'farm' }));
      const { slowest } = await measureStreams([page, app, run], { agents: 8, rounds, pool: 'farm' });
      return [milliseconds('From the output of 8 agents at workers to their panes, 95th percentile', 1000, slowest)];
    }),
};

export const longTranscript: Row = {
  name: 'long-transcript',
  measure: (dir, rounds) =>
    withRunView(dir, async (page, _app, run): Promise<Figure[]> => {
      await run({ tasks: [{ id: 'long', prompt: 'burst 100000' }] });
      await untilCompleted(page);
      const times: number[] = [];
      for (let round = 0; round < rounds; round += 1) {
        // A new page, which has read and drawn nothing of the run.
        await showView(page, 'Plan');
        await page.reload();
        await sleep(1500);
        const toRun = page.getByRole('navigation').getByRole('button', { name: 'Run' });
        times.push(
          await toRun.evaluate(async (button: HTMLElement) => {
            const began = performance.now();
            button.click();
            const isShown = (): unknown => document.querySelector('[role=log]')?.textContent.includes('That is all.');
            while (!isShown()) await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
            return performance.now() - began;
          }),
        );
      }
      return [milliseconds('Opening a transcript of 100,000 events', 300, times)];
    }),
};

/** Resident megabytes of a process and of each of its descendants, by pid. Linux only. */
function memoryOf(pid: number): [number, number][] {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap((thread) =>
      readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').split(' ').filter(Boolean),
    );
    const own = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
    return [[pid, own], ...children.flatMap((child) => memoryOf(Number(child)))];
  } catch {
    return [];
  }
}

/** How much the window's processes and the owner's had grown when they held the most during `work`, and which of them had. */
async function peakGrowth(
  app: ElectronApplication,
  ownerPid: number,
  work: () => Promise<void>,
): Promise<{ total: number; shares: string }> {
  const metrics = await app.evaluate((electron) => electron.app.getAppMetrics());
  const memory = (): [number, number][] => [app.process().pid ?? 0, ownerPid].flatMap(memoryOf);
  const sum = (sizes: [number, number][]): number => sizes.reduce((total, [, size]) => total + size, 0);
  const before = memory();
  let peak = before;
  const timer = setInterval(() => {
    const now = memory();
    if (sum(now) > sum(peak)) peak = now;
  }, 100);
  await work().finally(() => clearInterval(timer));

  const total = sum(peak) - sum(before);
  const growthOf = (type: string): number => {
    const isOfType = ([pid]: [number, number]): boolean => metrics.some((one) => one.pid === pid && one.type === type);
    return sum(peak.filter(isOfType)) - sum(before.filter(isOfType));
  };
  const [main, page] = [growthOf('Browser'), growthOf('Tab')];
  return {
    total,
    shares: `main process ${main.toFixed()}, page ${page.toFixed()}, the others ${(total - main - page).toFixed()}`,
  };
}

/** The owner of the one run under `dir`. It is no descendant of the window. */
function ownerIn(dir: string): number {
  const [log = ''] = globSync(join(dir, '**/runs/*/owner.log'));
  return Number(/\[(\d+)\]/.exec(readFileSync(log, 'utf8'))?.[1]);
}

export const gigabyte: Row = {
  name: 'gigabyte',
  async measure(dir, rounds): Promise<Figure[]> {
    const growths: { total: number; shares: string }[] = [];
    for (let round = 0; round < rounds; round += 1) {
      const home = join(dir, 'round');
      const growth = await withRunView(home, async (page, app, run) => {
        const line = 'compiling module 1234 of 9999: src/components/table/virtual-rows.tsx, 0 errors, 2 warnings';
        const script = `echo ready; until [ -e "$0" ]; do sleep 0.1; done; yes "${line}" | head -c ${GIGABYTE}`;
        const loud = { harness: 'generic', cmd_template: ['sh', '-c', script, join(home, 'go')] };
        await run({ agents: { loud }, tasks: [{ id: 'loud', agent: 'loud', prompt: 'Go.' }] });
        await page.getByRole('log').getByText('ready').waitFor(PATIENCE);
        await sleep(2000);
        return peakGrowth(app, ownerIn(home), () => {
          writeFileSync(join(home, 'go'), '');
          return untilCompleted(page);
        });
      });
      growths.push(growth);
      rmSync(home, { recursive: true });
    }
    const detail = `Rounds: ${growths.map(({ total, shares }) => `${total.toFixed()} (${shares})`).join(', ')}`;
    const value = Math.max(...growths.map(({ total }) => total));
    return [{ what: 'Growth of memory while an agent prints 1 GB, in MB', value, target: 100, detail }];
  },
};
