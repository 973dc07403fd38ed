import type { SelectedFile } from '../../../shared/changes.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { checkMayAsk } from '../../client/who-may-ask.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';
import { readSettledRun, selectTasks, shownRange } from '../results/results.ts';
import { refuseStale, refuseTaskConflicts, refuseUndecided } from './refusal.ts';
import type { ApplyRequest } from './request.ts';
import { type OnRecovery, settleApplies } from './settle.ts';
import { applyToBranch, type BranchOutcome } from './to-branch.ts';
import { applyToWorkingTree } from './to-working-tree.ts';

interface ApplyOptions {
  /** These and their ancestors. Default: every finished task. */
  taskIds?: readonly string[];
  /** Only these files or hunks of what `diffOf` gives for the same `taskIds`. */
  only?: SelectedFile[];
  /** Make this new branch from HEAD, and leave the working tree alone. */
  branch?: string;
  /** On that branch, first commit the uncommitted work that the run started from. */
  withUncommitted?: boolean;
  /** Stop before writing. */
  check?: boolean;
  onRecovery?: OnRecovery;
}

export interface ApplyOutcome {
  /** The repository that the tasks changed. */
  project: string;
  /** The selected tasks and their ancestors, as far as they changed files. */
  taskIds: string[];
  /** What was written or, for a check, would be. Empty if it is all there already. */
  files: string[];
  branch?: BranchOutcome;
}

/**
 * Merges tasks' results into the working tree as it is now, or onto a new branch, all or nothing.
 * Throws `conflict` with the files if it cannot.
 */
export async function applyRun(engine: Engine, runId: string, options: ApplyOptions = {}): Promise<ApplyOutcome> {
  const { taskIds: named = [], only: files, branch: name, withUncommitted = false, check = false } = options;
  if (withUncommitted && name === undefined) {
    throw new FanfoldError('bad_input', {
      message: '--with-uncommitted is for a branch. The working tree has your uncommitted work already.',
      next: 'Add --branch NAME, or leave it out.',
    });
  }
  await checkMayAsk(engine, 'apply');
  const settled = await readSettledRun(engine, runId);
  refuseUndecided(settled, named);
  const selection = selectTasks(engine, settled, named);
  const store = selection?.store ?? storeOf(engine, settled.info.project);
  using _lock = await lockProject(store);
  await settleApplies(engine, store, options.onRecovery);
  if (!selection) return { project: store.top, taskIds: [], files: [] };

  // Read again, since another process may have applied it while this one waited for the lock.
  const run = await readRun(engine, runId);
  refuseStale(run, selection);
  const request: ApplyRequest = { ...selection, run, isWhole: named.length === 0, check };
  if (files) {
    const { from, to, conflicts } = await shownRange(run, selection, named);
    refuseTaskConflicts(conflicts.filter((file) => files.some(({ path }) => path === file)));
    request.only = { from, to, files };
  }
  const outcome = { project: store.top, taskIds: selection.tasks.map(({ task }) => task.id) };
  if (name === undefined) return { ...outcome, files: await applyToWorkingTree(engine, request) };
  return { ...outcome, ...(await applyToBranch(engine, request, { name, withUncommitted })) };
}
