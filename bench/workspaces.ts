// What isolation costs: tasks that each edit one file, beside a shell script that does the same with plain git.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RunReport } from '../src/shared/run/report.ts';
import { timed, timedFanfold } from './processes.ts';
import { type Row, ratio, type Samples } from './row.ts';

const AT_ONCE = 4;

const BASELINE = `
  seq 0 $(($1 - 1)) | xargs -P ${AT_ONCE} -n 1 sh -ec '
    git clone -q . "$HOME/clone-$0"
    echo edit >> "$HOME/clone-$0/src/0/$(($0 / 10))/$0.js"
    git -C "$HOME/clone-$0" diff --binary > "$HOME/$0.patch"
    rm -rf "$HOME/clone-$0"'`;

/** Ten files to a folder, and fifty folders to the one above. */
const pathOf = (index: number): string => `src/${Math.floor(index / 500)}/${Math.floor(index / 10) % 50}/${index}.js`;

/** Files of about 2 kB, all different, committed and packed as after a clone. */
function makeRepository(dir: string, files: number): string {
  const repo = join(dir, 'repo');
  for (let index = 0; index < files; index++) {
    const lines = Array.from({ length: 40 }, (_, line) => {
      const word = createHash('sha1').update(`${index} ${line}`).digest('hex');
      return `export const value${line} = compute('${word.slice(0, 12)}', ${index});\n`;
    });
    mkdirSync(dirname(join(repo, pathOf(index))), { recursive: true });
    writeFileSync(join(repo, pathOf(index)), lines.join(''));
  }
  const commit = 'git -c user.name=Bench -c user.email=bench@example.invalid -c gc.auto=0 commit -qm Start';
  timed('sh', ['-ec', `git init -q -b main; git add -A; ${commit}; git gc -q`], repo, dir);
  return repo;
}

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
    const { shell, first } = compare(dir, rounds, 200, 40);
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
