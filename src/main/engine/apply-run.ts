import { randomUUID } from 'node:crypto';
import { plural } from '../../shared/format.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { changeOf } from '../../shared/run/select.ts';
import type { Run } from '../../shared/run/state.ts';
import { appliedTaskIds } from '../../shared/run/summary.ts';
import { planApply, writeApply } from '../git/apply.ts';
import { insertEvents } from '../journal/events.ts';
import type { Engine } from './engine.ts';
import { stamp } from './owner/recorder.ts';
import { lockProject } from './project-store.ts';
import { findTask, readRun } from './read-run.ts';
import { readSettledRun, resultOf } from './results.ts';
import { startOf } from './task-code.ts';

export interface ApplyOutcome {
  /** The repository that the tasks changed. */
  project: string;
  /** The chosen tasks and their ancestors, as far as they changed files. */
  taskIds: string[];
  /** What was written or, for a check, would be. Empty if the working tree has it all already. */
  files: string[];
}

/**
 * Merges tasks' results into the working tree as it is now, all or nothing; with no tasks named, every
 * finished one. Throws `conflict` with the files if it cannot. `check` stops before writing.
 */
export async function applyRun(
  engine: Engine,
  runId: string,
  { taskIds: chosen = [], check = false }: { taskIds?: readonly string[]; check?: boolean } = {},
): Promise<ApplyOutcome> {
  const run = await readSettledRun(engine, runId);
  const result = await resultOf(engine, run, chosen);
  if (!result) return { project: run.info.project, taskIds: [], files: [] };
  const { store, base, commit, taskIds, conflicts } = result;
  if (conflicts.length > 0) {
    throw new FanfoldError('conflict', {
      message: `Nothing was applied, because the tasks conflict with each other in:\n${indented(conflicts)}`,
      next: 'Apply some of the tasks by name, or add a task that depends on the others and resolves this.',
      files: conflicts,
    });
  }

  using _lock = await lockProject(store);
  const alreadyApplied = appliedCommits(await readRun(engine, runId), store.top);
  const plan = await planApply(store, { base, result: commit, alreadyApplied });
  if (plan.refusals.length > 0) {
    const reasons = indented(plan.refusals.map(({ path, reason }) => `${path} ${reason}`));
    throw new FanfoldError('conflict', {
      message: `Nothing was applied, because of ${plural(plan.refusals.length, 'file')} in your working tree:\n${reasons}`,
      next: 'The work is kept. Put your own changes to those files aside, and apply again.',
      files: plan.refusals.map(({ path }) => path),
    });
  }
  const outcome = { project: store.top, taskIds, files: plan.files };
  if (check || plan.files.length === 0) return outcome;

  const applyId = randomUUID();
  await writeApply(store, plan, applyId);
  // The project's lock orders applies, so this needs no lease and works while the run is live.
  const events = stamp([{ type: 'run.applied', applyId, taskIds, files: plan.files }]);
  await engine.journal.write((db) => insertEvents(db, runId, events));
  return outcome;
}

function appliedCommits(run: Run, project: string): string[] {
  return [...appliedTaskIds(run)].flatMap((id) => {
    const task = findTask(run, id);
    return startOf(run, task)?.project === project ? (changeOf(run, task)?.commit ?? []) : [];
  });
}

function indented(lines: string[]): string {
  return lines.map((line) => `  ${line}`).join('\n');
}
