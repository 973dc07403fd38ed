// What the engine adds to its tasks' own time, and how that grows with their number.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AS_NODE } from '../src/main/process/own-runtime.ts';
import { computeWaves } from '../src/shared/graph/schedule.ts';
import type { RunReport } from '../src/shared/run/views/report.ts';
import { timed, timedFanfold } from './processes.ts';
import { makeRepository, pathOf } from './repository.ts';
import { describe, median, milliseconds, type Row, ratio, type Samples } from './row.ts';

const FILES = 200;
/** A start-up is short and noisy, so each round takes several. */
const STARTS_A_ROUND = 5;

/** A repository, and a way to run a plan on it with an empty data folder. */
export function openProject(dir: string, files = FILES) {
  const [repo, home, file] = [makeRepository(dir, files), join(dir, 'home'), join(dir, 'plan.json')];
  function run(plan: { tasks: object[]; concurrency?: number }, env?: Record<string, string>): number {
    rmSync(home, { recursive: true, force: true });
    mkdirSync(home);
    writeFileSync(file, JSON.stringify(plan));
    const { seconds, stdout } = timedFanfold(['run', file, '--json'], repo, home, env);
    const { tasks }: RunReport = JSON.parse(stdout);
    assert.equal(tasks.filter(({ status }) => status === 'done').length, plan.tasks.length);
    return seconds;
  }
  return { repo, home, run };
}

export function commands(count: number, run: (index: number) => string): { tasks: object[] } {
  return { tasks: Array.from({ length: count }, (_, index) => ({ id: `t${index}`, run: run(index) })) };
}

/** Each task sleeps for 0.5 to 3 s, and depends on up to three earlier ones. A seed always gives the same graph. */
function randomGraph(seed: number): { id: string; depends_on: string[]; seconds: number }[] {
  let draws = 0;
  const below = (limit: number): number =>
    createHash('sha1').update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
  return Array.from({ length: 40 }, (_, index) => ({
    id: `t${index}`,
    depends_on: [...new Set(Array.from({ length: index && below(4) }, () => `t${below(index)}`))],
    seconds: (50 + below(251)) / 100,
  }));
}

export const taskGraph: Row = {
  name: 'task-graph',
  async measure(dir, rounds) {
    const { run } = openProject(dir);
    const [paths, fanfold, make, barriers]: [Samples, Samples, Samples, Samples] = [[], [], [], []];
    for (let round = 0; round < rounds; round++) {
      const graph = randomGraph(round);
      const endOf = new Map<string, number>();
      for (const { id, depends_on, seconds } of graph) {
        endOf.set(id, seconds + Math.max(0, ...depends_on.map((other) => endOf.get(other) ?? 0)));
      }
      const path = Math.max(...endOf.values());
      const longestIn = (wave: string[]): number =>
        Math.max(...graph.map(({ id, seconds }) => (wave.includes(id) ? seconds : 0)));
      const rules = graph.map(({ id, depends_on, seconds }) => `${id}: ${depends_on.join(' ')}\n\tsleep ${seconds}\n`);
      writeFileSync(join(dir, 'Makefile'), rules.join(''));
      const tasks = graph.map(({ seconds, ...task }) => ({ ...task, run: `sleep ${seconds}` }));

      paths.push(path);
      fanfold.push(run({ concurrency: tasks.length, tasks }) / path);
      make.push(timed('make', ['-j', ...endOf.keys()], dir, dir).seconds / path);
      barriers.push(computeWaves(graph).waves.reduce((sum, wave) => sum + longestIn(wave), 0) / path);
    }
    const detail = [
      `Rounds: ${fanfold.map((each) => each.toFixed(3)).join(', ')}`,
      `Critical path: ${describe(paths)}`,
      `make -j: ${median(make).toFixed(2)}`,
      `Wave barriers, with no other cost: ${median(barriers).toFixed(2)}`,
    ].join('. ');
    return [
      { what: 'A random graph of 40 sleeps, over its critical path', value: median(fanfold), target: 1.05, detail },
    ];
  },
};

export const manyTasks: Row = {
  name: 'many-tasks',
  async measure(dir, rounds) {
    const { run } = openProject(dir);
    const [preload, peakFile] = [join(dir, 'peak.cjs'), join(dir, 'peak')];
    const report = `require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS))`;
    writeFileSync(preload, `if (process.argv[2] === 'owner') process.on('exit', () => ${report});`);
    const measure = (count: number): { seconds: number; megabytes: number } => ({
      seconds: run(
        commands(count, () => 'true'),
        { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` },
      ),
      megabytes: Number(readFileSync(peakFile, 'utf8')) / 1024,
    });
    const all = Array.from({ length: rounds }, () => ({ 1: measure(1), 100: measure(100), 1000: measure(1000) }));

    // Start-up would weigh on the smaller run, and hide a cost that grows.
    const msEach = (count: 100 | 1000): number =>
      median(all.map((round) => (1000 * (round[count].seconds - round[1].seconds)) / (count - 1)));
    const peak = (count: 100 | 1000): number => median(all.map((round) => round[count].megabytes));
    return [
      {
        what: 'Time a task, 1,000 over 100',
        value: msEach(1000) / msEach(100),
        target: 1.1,
        detail: `${msEach(1000).toFixed(1)} ms over ${msEach(100).toFixed(1)} ms`,
      },
      {
        what: 'Peak memory',
        value: peak(1000) / peak(100),
        target: 1.3,
        detail: `${peak(1000).toFixed(0)} MB over ${peak(100).toFixed(0)} MB`,
      },
    ];
  },
};

export const statusCommand: Row = {
  name: 'status',
  async measure(dir, rounds) {
    const { repo, home, run } = openProject(dir);
    run(commands(40, (index) => `echo edit >> ${pathOf(index)}`));
    const empty = join(dir, 'empty.js');
    writeFileSync(empty, '');
    const [measured, bare]: [Samples, Samples] = [[], []];
    for (let start = 0; start < rounds * STARTS_A_ROUND; start++) {
      const { seconds, stdout } = timedFanfold(['status', 'last'], repo, home);
      assert.match(stdout, /t39/);
      measured.push(seconds);
      bare.push(timed(process.execPath, [empty], repo, home, AS_NODE).seconds);
    }
    return [ratio('`fanfold status` of 40 tasks, over bare start-up', 4, measured, bare)];
  },
};

export const manyResults: Row = {
  name: 'many-results',
  async measure(dir, rounds) {
    const { repo, home, run } = openProject(dir, 500);
    const diff = (): number => {
      const { seconds, stdout } = timedFanfold(['diff', 'last'], repo, home);
      assert.equal(stdout.match(/^\+edit$/gm)?.length, 500);
      return seconds * 1000;
    };
    const [first, again]: [number[], number[]] = [[], []];
    for (let round = 0; round < rounds; round++) {
      run(commands(500, (index) => `echo edit >> ${pathOf(index)}`));
      first.push(diff());
      again.push(diff());
    }
    return [milliseconds('`fanfold diff` of 500 results', 2000, first), milliseconds('The same again', 1000, again)];
  },
};
