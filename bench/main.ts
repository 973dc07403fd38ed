import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { manyResults, manyTasks, statusCommand, taskGraph } from './engine.ts';
import { composer, homeView, liveEdit } from './everyday.ts';
import { largeHook, smallHook } from './hook.ts';
import { badTask, largeBinary, longBranch } from './landing.ts';
import { planEditor } from './plan-editor.ts';
import { longFile, manyFiles } from './review.ts';
import type { Row } from './row.ts';
import { gigabyte, longTranscript, manyAgents, poolOutput } from './run-view.ts';
import { poolAttempt, poolThroughput, poolTransfer, poolWide } from './workers.ts';
import { largeRepository, realProject, smallRepository } from './workspaces.ts';

const ROWS: Row[] = [
  smallRepository,
  largeRepository,
  realProject,
  taskGraph,
  manyTasks,
  manyResults,
  statusCommand,
  longBranch,
  largeBinary,
  badTask,
  smallHook,
  largeHook,
  planEditor,
  manyFiles,
  longFile,
  manyAgents,
  longTranscript,
  gigabyte,
  composer,
  homeView,
  liveEdit,
  poolThroughput,
  poolAttempt,
  poolOutput,
  poolTransfer,
  poolWide,
];

const { values, positionals: names } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '5' } },
});
const rounds = Number(values.rounds);
if (names.some((name) => !ROWS.some((row) => row.name === name)) || !Number.isInteger(rounds) || rounds < 1) {
  console.error(`Usage: npm run bench -- [--no-build] [--rounds N] [${ROWS.map(({ name }) => name).join(' | ')}]…`);
  process.exit(2);
}

const machine = [
  `${availableParallelism()} cores of ${cpus()[0]?.model}`,
  `${Math.round(totalmem() / 2 ** 30)} GB`,
  `${process.platform} ${process.arch}`,
  `Node ${process.versions.node}`,
  execFileSync('git', ['version']).toString().trim(),
];
console.log(machine.join(', '));

for (const row of ROWS.filter(({ name }) => names.length === 0 || names.includes(name))) {
  console.log(`\n${row.name} (rounds: ${rounds}, load beforehand: ${loadavg()[0]?.toFixed(2)})`);
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'fanfold-bench-')));
  try {
    for (const { what, value, target, detail } of await row.measure(dir, rounds)) {
      console.log(`  ${what}: ${value.toFixed(2)}, target ${target} ${value <= target ? 'met' : 'MISSED'}. ${detail}`);
    }
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
