// What isolation costs: tasks that each edit one file, beside a shell script that does the same with plain git.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunReport } from '../src/shared/run/report.ts';
import { timed, timedFanfold } from './processes.ts';
import { makeRepository, pathOf } from './repository.ts';
import { type Row, ratio, type Samples } from './row.ts';

const AT_ONCE = 4;
/** A small run takes a second and varies by a tenth, so the median of only five is unsteady. */
const SMALL_RUNS_A_ROUND = 5;

const BASELINE = `
  seq 0 $(($1 - 1)) | xargs -P ${AT_ONCE} -n 1 sh -ec '
    git clone -q . "$HOME/clone-$0"
    echo edit >> "$HOME/clone-$0/src/0/$(($0 / 10))/$0.js"
    git -C "$HOME/clone-$0" diff --binary > "$HOME/$0.patch"
    rm -rf "$HOME/clone-$0"'`;

function compare(
  dir: string,
  rounds: number,
  files: number,
  tasks: number,
): Record<'shell' | 'first' | 'second', Samples> {
  const repo = makeRepository(dir, files);
  const plan = join(dir, 'plan.json');
  const edits = Array.from({ length: tasks }, (_, index) => ({
    id: `t${index}`,
    run: `echo edit >> ${pathOf(index)}`,
  }));
  writeFileSync(plan, JSON.stringify({ concurrency: AT_ONCE, tasks: edits }));
  const home = join(dir, 'home');
  const checkPatch = (file: string): void => assert.match(readFileSync(file, 'utf8'), /^\+edit$/m);

  function fanfold(): number {
    const { seconds, stdout } = timedFanfold(['run', plan, '--json'], repo, home);
    const report: RunReport = JSON.parse(stdout);
    for (const { receipt } of report.tasks) checkPatch(join(report.run_dir, receipt?.patch?.patch ?? ''));
    return seconds;
  }

  const samples = { shell: [] as number[], first: [] as number[], second: [] as number[] };
  for (let round = 0; round < rounds; round++) {
    mkdirSync(home);
    samples.shell.push(timed('sh', ['-ec', BASELINE, 'sh', String(tasks)], repo, home).seconds);
    for (const index of edits.keys()) checkPatch(join(home, `${index}.patch`));
    samples.first.push(fanfold());
    samples.second.push(fanfold());
    rmSync(home, { recursive: true });
  }
  return samples;
}

export const smallRepository: Row = {
  name: 'small-repo',
  async measure(dir, rounds) {
    const { shell, first } = compare(dir, rounds * SMALL_RUNS_A_ROUND, 200, 40);
    return [ratio('40 tasks on 200 files, over the shell script', 1.5, first, shell)];
  },
};

export const largeRepository: Row = {
  name: 'large-repo',
  async measure(dir, rounds) {
    const { shell, first, second } = compare(dir, rounds, 25_000, 16);
    return [
      ratio('16 tasks on 25,000 files, over the shell script', 0.6, first, shell),
      ratio('The second run', 0.4, second, shell),
    ];
  },
};
