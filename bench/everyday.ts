// The composer, the home view and an edit of a live run.
import assert from 'node:assert';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { insertEvents, selectEvents } from '../src/main/journal/events.ts';
import { insertRun } from '../src/main/journal/runs.ts';
import { findRunId } from '../src/main/reading/read-run.ts';
import { summariesFile } from '../src/main/storage/data-folder.ts';
import { openEngine } from '../src/main/storage/engine.ts';
import { openProject } from './engine.ts';
import { timed, timedFanfold } from './processes.ts';
import { milliseconds, type Row } from './row.ts';
import { withWindow } from './window.ts';

/** Its first act is to write the time, in milliseconds. */
const stamping = (file: string): string => `date +%s%3N > ${file}.new; mv ${file}.new ${file}`;

async function stampIn(file: string): Promise<number> {
  while (!existsSync(file)) await sleep(50);
  const at = Number(readFileSync(file, 'utf8'));
  rmSync(file);
  return at;
}

function withCoder(home: string, line: string): void {
  const config = { agents: { coder: { harness: 'generic', cmd_template: ['sh', '-c', `${line}; echo Done.`] } } };
  timed('mkdir', ['-p', join(home, 'fanfold')], '/', home);
  writeFileSync(join(home, 'fanfold', 'config.yaml'), JSON.stringify(config));
}

export const composer: Row = {
  name: 'composer',
  async measure(dir, rounds) {
    const [repo, home, stamp] = [join(dir, 'repo'), join(dir, 'home'), join(dir, 'stamp')];
    timed(
      'sh',
      ['-ec', 'git clone -q "$0" repo; cp -a "$0/node_modules" repo', fileURLToPath(new URL('..', import.meta.url))],
      dir,
      dir,
    );
    withCoder(home, stamping(stamp));
    const times = await withWindow(repo, home, async (page) => {
      const found: number[] = [];
      await page.getByRole('navigation', { name: 'Views' }).waitFor();
      for (let round = 0; round <= rounds; round += 1) {
        await page.keyboard.press('Control+n');
        await page.getByRole('textbox', { name: 'Prompt' }).fill(`Chore ${round}`);
        // As long as the shortest prompt takes to type.
        await sleep(1500);
        const began = Date.now();
        await page.keyboard.press('Enter');
        if (round === 0) await page.getByRole('button', { name: 'Allow and run' }).click();
        found.push((await stampIn(stamp)) - began);
        await page.getByRole('region', { name: 'Run summary' }).getByText('Completed').waitFor();
      }
      return found.slice(1);
    });
    return [milliseconds('From Enter to the agent’s process', 1000, times)];
  },
};

export const homeView: Row = {
  name: 'home',
  async measure(dir, rounds) {
    const { repo, home } = openProject(dir, 10);
    withCoder(home, 'echo edit >> edited.txt');
    timedFanfold(['do', 'A chore', '--verify', 'true'], repo, home);
    {
      using engine = await openEngine(join(home, 'fanfold'));
      const first = await findRunId(engine, 'last');
      await engine.journal.write((db) => {
        const text = JSON.stringify(selectEvents(db, first).events);
        for (let copy = 1; copy < 2000; copy += 1) {
          const [id, project] = [copy.toString(16).padStart(8, '0'), `${repo}-${copy % 8}`];
          const shift = (key: string, value: unknown): unknown =>
            key === 'at' ? Number(value) - copy * 20 * 60_000 : value;
          insertRun(db, id, project);
          insertEvents(db, id, JSON.parse(text.replaceAll(first, id).replaceAll(repo, project), shift));
        }
      });
    }
    const open = (): Promise<number> =>
      withWindow(repo, home, async (page) => {
        await page.getByText('Ready to review · 2,000').waitFor();
        await page.getByRole('navigation', { name: 'Views' }).getByRole('button', { name: 'Agents' }).click();
        // So that the page has nothing left of the view.
        await page.reload();
        await sleep(2500);
        return page.evaluate(async () => {
          const began = performance.now();
          document.querySelector<HTMLElement>('nav button')?.click();
          while (!document.querySelector('[aria-label=Spend]')) await new Promise(requestAnimationFrame);
          await new Promise(requestAnimationFrame);
          return performance.now() - began;
        });
      });
    const times: number[] = [];
    for (let round = 0; round < rounds; round += 1) times.push(await open());
    const inbox = (): number => timedFanfold(['inbox'], repo, home).seconds * 1000;
    const usual = Math.round(inbox());
    rmSync(summariesFile(join(home, 'fanfold')));
    const figure = milliseconds('Opening Home on 2,000 runs', 300, times);
    return [
      {
        ...figure,
        detail: `${figure.detail}. \`fanfold inbox\` takes ${usual} ms, and ${Math.round(inbox())} with no summaries kept`,
      },
    ];
  },
};

export const liveEdit: Row = {
  name: 'live-edit',
  async measure(dir, rounds) {
    const { repo, home } = openProject(dir, 10);
    const [file, stamp] = [join(repo, 'plan.json'), join(dir, 'stamp')];
    withCoder(home, 'true');
    const rest = Array.from({ length: 999 }, (_, at) => ({
      id: `t${at + 1}`,
      prompt: `Do part ${at}.`,
      depends_on: [`t${at >> 1}`],
    }));
    writeFileSync(file, JSON.stringify({ tasks: [{ id: 't0', run: 'sleep 600' }, ...rest] }));
    const runId: string = JSON.parse(timedFanfold(['run', file, '--detach', '--json'], repo, home).stdout).run_id;
    using engine = await openEngine(join(home, 'fanfold'));
    const startOf = async (taskId: string): Promise<number> => {
      await stampIn(stamp);
      const { events } = await engine.journal.read((db) => selectEvents(db, runId));
      return events.find((event) => event.type === 'task.started' && event.taskId === taskId)?.at ?? Number.NaN;
    };
    try {
      const inWindow = await withWindow(repo, home, async (page) => {
        const times: number[] = [];
        await page.getByRole('region', { name: 'Running' }).waitFor();
        for (let round = 0; round < rounds; round += 1) {
          await sleep(1000);
          const edit = { kind: 'tasks', tasks: [{ id: `w${round}`, run: stamping(stamp) }], removed: [], mayRedo: [] };
          const began = await page.evaluate<number>(
            `(window.fanfold.request('run.edit', ${JSON.stringify({ runId, edit })}), Date.now())`,
          );
          times.push((await startOf(`w${round}`)) - began);
        }
        return times;
      });
      const atTerminal: number[] = [];
      for (let round = 0; round < rounds; round += 1) {
        const { seconds, stdout } = timedFanfold(
          ['add', runId, '--id', `c${round}`, '--run', stamping(stamp)],
          repo,
          home,
        );
        const began = Date.now() - seconds * 1000;
        assert.match(stdout, /running/);
        atTerminal.push(Math.round((await startOf(`c${round}`)) - began));
      }
      const figure = milliseconds('From an edit of 1,000 live tasks to the new task’s start', 250, inWindow);
      return [{ ...figure, detail: `${figure.detail}. From the start of \`fanfold add\`: ${atTerminal.join(', ')}` }];
    } finally {
      timedFanfold(['stop', runId], repo, home);
    }
  },
};
