// What isolation costs: tasks that each make a small change, beside a shell script that does the same with plain git.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { RunReport } from '../src/shared/run/views/report.ts';
import { timed, timedFanfold } from './processes.ts';
import { makeRepository } from './repository.ts';
import { type Row, ratio, type Samples } from './row.ts';

const AT_ONCE = 4;
/** A small run takes a second and varies by a tenth, so the median of only five is unsteady. */
const SMALL_RUNS_A_ROUND = 5;

interface Work {
  tasks: number;
  /** What a task runs, with its number as `$0`. It adds the line `edit`. */
  run: string;
  verify?: string;
  /** The shell script's steps for task `$0`, which leave its patch in HOME. */
  byHand: string;
  env?: Record<string, string>;
}

function newFiles(tasks: number): Work {
  const run = 'echo edit > src/0/new-$0.js';
  const byHand = `git clone -q . "$HOME/clone-$0"; cd "$HOME/clone-$0"; ${run}
    git add -A; git diff --cached --binary > "$HOME/$0.patch"; rm -rf "$HOME/clone-$0"`;
  return { tasks, run, byHand };
}

function compare(repo: string, rounds: number, work: Work): Record<'shell' | 'first' | 'second', Samples> {
  const [plan, home] = [join(dirname(repo), 'plan.json'), join(dirname(repo), 'home')];
  const { verify, env } = work;
  const tasks = Array.from({ length: work.tasks }, (_, index) => ({
    id: `t${index}`,
    run: work.run.replaceAll('$0', String(index)),
    verify,
  }));
  writeFileSync(plan, JSON.stringify({ concurrency: AT_ONCE, tasks }));
  const checkPatch = (file: string): void => assert.match(readFileSync(file, 'utf8'), /^\+edit$/m);

  function fanfold(): number {
    const { seconds, stdout } = timedFanfold(['run', plan, '--json'], repo, home, env);
    const report: RunReport = JSON.parse(stdout);
    // A machine with no fence would show here.
    assert.deepEqual(report.warnings, []);
    for (const task of report.tasks) {
      checkPatch(join(report.run_dir, task.receipt?.patch?.patch ?? ''));
      assert.equal(task.verify?.passed, verify && true);
    }
    return seconds;
  }

  const script = ['-ec', `seq 0 ${work.tasks - 1} | xargs -P ${AT_ONCE} -n 1 sh -ec "$0"`, work.byHand];
  const samples = { shell: [] as number[], first: [] as number[], second: [] as number[] };
  for (let round = 0; round < rounds; round++) {
    mkdirSync(home);
    samples.shell.push(timed('sh', script, repo, home, env).seconds);
    for (const index of tasks.keys()) checkPatch(join(home, `${index}.patch`));
    samples.first.push(fanfold());
    samples.second.push(fanfold());
    rmSync(home, { recursive: true });
  }
  return samples;
}

export const smallRepository: Row = {
  name: 'small-repo',
  async measure(dir, rounds) {
    const { shell, first } = compare(makeRepository(dir, 200), rounds * SMALL_RUNS_A_ROUND, newFiles(40));
    return [ratio('40 tasks on 200 files, over the shell script', 2.3, first, shell)];
  },
};

export const largeRepository: Row = {
  name: 'large-repo',
  async measure(dir, rounds) {
    const { shell, first, second } = compare(makeRepository(join(dir, 'large'), 25_000), rounds, newFiles(16));
    const medium = compare(makeRepository(join(dir, 'medium'), 10_000), rounds, newFiles(8));
    return [
      ratio('16 tasks on 25,000 files, over the shell script', 0.4, first, shell),
      ratio('The second run', 0.15, second, shell),
      ratio('8 tasks on 10,000 files', 0.7, medium.first, medium.shell),
    ];
  },
};

export const realProject: Row = {
  name: 'real-project',
  async measure(dir, rounds) {
    const [root, repo] = [fileURLToPath(new URL('..', import.meta.url)), join(dir, 'repo')];
    timed('sh', ['-ec', 'git clone -q "$0" repo; cp -a "$0/node_modules" repo', root], dir, dir);
    const ofNpm = (key: string): string => execFileSync('npm', ['config', 'get', key]).toString().trim();
    const env = {
      npm_config_cache: ofNpm('cache'),
      npm_config_registry: ofNpm('registry'),
      // Or the script's `npm ci` would build Fanfold too.
      FANFOLD_INSTALLING: '1',
    };
    const run = 'echo edit >> "$(ls docs/*.md | sed -n "$(($0 + 1))p")"';
    const verify = 'grep -qx edit docs/*.md && node --require yaml --eval 0';
    const byHand = `git worktree add -q --detach "$HOME/tree-$0"; (cd "$HOME/tree-$0"; npm ci --offline --no-audit
      ${run}; ${verify}; git diff --binary > "$HOME/$0.patch"); git worktree remove --force "$HOME/tree-$0"`;
    const { shell, first, second } = compare(repo, rounds, { tasks: 8, run, verify, byHand, env });
    return [
      ratio('8 tasks that verify, over worktrees with npm ci', 0.25, first, shell),
      ratio('The second run', 0.12, second, shell),
    ];
  },
};
