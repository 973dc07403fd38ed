// What it costs to take a large result somewhere.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commands, openProject } from './engine.ts';
import { timedFanfold } from './processes.ts';
import { pathOf } from './repository.ts';
import { type Row, ratio, type Samples } from './row.ts';

export const longBranch: Row = {
  name: 'long-branch',
  async measure(dir, rounds) {
    const { repo, home, run } = openProject(dir, 300);
    function branchOf(count: number): Samples {
      const tasks = Array.from({ length: count }, (_, at) => ({
        id: `t${at}`,
        run: `echo edit >> ${pathOf(at)}`,
        depends_on: at > 0 ? [`t${at - 1}`] : [],
      }));
      run({ tasks });
      return Array.from({ length: rounds }, (_, round) => {
        const { seconds, stdout } = timedFanfold(['apply', 'last', '--branch', `of-${count}-${round}`], repo, home);
        assert.match(stdout, new RegExp(`with ${count} commits`));
        return seconds;
      });
    }
    return [ratio('`--branch` of a chain of 300 tasks, over one of 30', 12, branchOf(300), branchOf(30))];
  },
};

export const largeBinary: Row = {
  name: 'large-binary',
  async measure(dir, rounds) {
    const { repo, home, run } = openProject(dir);
    run(commands(1, () => 'head -c 200000000 /dev/urandom > large.bin'));
    const [preload, peakFile] = [join(dir, 'peak.cjs'), join(dir, 'peak')];
    const report = `require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS))`;
    writeFileSync(preload, `process.on('exit', () => ${report});`);
    const peaks = Array.from({ length: rounds }, () => {
      const env = { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` };
      assert.match(timedFanfold(['diff', 'last', '--stat'], repo, home, env).stdout, /large\.bin +binary/);
      return Number(readFileSync(peakFile, 'utf8')) / 1024;
    });
    const detail = `Rounds: ${peaks.map(Math.round).join(', ')}`;
    return [{ what: 'Peak memory of `diff --stat` on 200 MB, in MB', value: Math.max(...peaks), target: 200, detail }];
  },
};

export const badTask: Row = {
  name: 'bad-task',
  async measure(dir, rounds) {
    const { repo, home } = openProject(dir);
    const counts = Array.from({ length: rounds }, (_, round) => {
      const [file, bad] = [join(dir, 'whole.json'), (31 + round * 11) % 32];
      writeFileSync(
        file,
        JSON.stringify({ verify: `test ! -e new-${bad}`, ...commands(32, (at) => `touch new-${at}`) }),
      );
      assert.throws(() => timedFanfold(['run', file], repo, home));
      assert.match(timedFanfold(['status', 'last', '--json'], repo, home).stdout, new RegExp(`t${bad} breaks it`));
      return timedFanfold(['trace', 'last', '--json'], repo, home).stdout.split('"purpose": "verify"').length - 1;
    });
    const detail = `Rounds: ${counts.join(', ')}`;
    return [{ what: 'Runs of `verify` to find one bad task among 32', value: Math.max(...counts), target: 8, detail }];
  },
};
