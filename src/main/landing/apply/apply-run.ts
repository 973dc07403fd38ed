import type { ApplyPreview, Cautions } from '../../../shared/landing.ts';
import { FanfoldError, fromProblem, refused } from '../../../shared/problem.ts';
import type { Verdict } from '../../../shared/run/model/events.ts';
import { tasksOf } from '../../../shared/run/model/graph.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { codeOfAll, tasksAt } from '../../../shared/run/rules/selected-tasks.ts';
import { checkMayAsk } from '../../client/who-may-ask.ts';
import { readPatch } from '../../git/patch.ts';
import type { Engine } from '../../storage/engine.ts';
import type { Selection, Wanted } from '../results/selection.ts';
import { cautionsOf, openSelection, readSettledRun, uncommittedUnder } from '../results/selection.ts';
import { asResults, mergeResults } from '../results/task-code.ts';
import { refuseFailed, refuseUnfit, taskConflicts } from './refusal.ts';
import type { OnRecovery } from './settle.ts';
import { settleApplies } from './settle.ts';
import type { Listening } from './tested.ts';
import { testTree, verifyCommandOf } from './tested.ts';
import { planForWorkingTree, previewOf, writeToWorkingTree } from './to-working-tree.ts';

export interface ApplyOptions extends Wanted {
  /** Only these files of what `diffOf` gives for the same tasks. */
  files?: string[];
  /** Stop before writing. */
  check?: boolean;
  /** Also if the selection has failed `verify`. */
  force?: boolean;
  /** Refuse, instead of leaving stale tasks out. For a caller with nobody to read a warning. */
  refusesStale?: boolean;
  onRecovery?: OnRecovery;
}

/** The selection, once any apply that a crash cut short has been put back. */
export async function openToLand(
  engine: Engine,
  run: Run,
  options: ApplyOptions,
  act: 'apply' | 'verify' = 'apply',
): Promise<Selection | undefined> {
  await checkMayAsk(engine, act);
  const selection = await openSelection(engine, run, options);
  if (!selection) return undefined;
  try {
    await settleApplies(engine, selection.store, options.onRecovery);
    refuseUnfit(selection, options.refusesStale);
    return selection;
  } catch (error) {
    selection[Symbol.dispose]();
    throw error;
  }
}

/** What an apply would do to the working tree as it is now. Undefined, here and below, if no task has had a clone. */
export async function previewApply(
  engine: Engine,
  runId: string,
  options: ApplyOptions,
): Promise<ApplyPreview | undefined> {
  const run = await readSettledRun(engine, runId);
  using selection = await openToLand(engine, run, options);
  return selection && (await previewOf(selection, run, await planForWorkingTree(engine, selection, options.files)));
}

/** Moves the working tree to the selection, all or nothing. Throws `conflict` with the files if it cannot. */
export async function applyRun(
  engine: Engine,
  runId: string,
  options: ApplyOptions = {},
): Promise<ApplyPreview | undefined> {
  const run = await readSettledRun(engine, runId);
  using selection = await openToLand(engine, run, options);
  if (!selection) return undefined;
  const planned = await planForWorkingTree(engine, selection, options.files);
  if (planned.obstacle) throw planned.obstacle;
  const preview = await previewOf(selection, run, planned);
  if (!options.force && preview.files.length > 0)
    refuseFailed('Nothing was applied', runId, preview.tested, preview.cautions);
  if (!options.check) await writeToWorkingTree(engine, selection, planned, preview);
  return preview;
}

/** Runs a command on the working tree as an apply would leave it, in a clean clone. */
export async function verifyRun(
  engine: Engine,
  runId: string,
  options: ApplyOptions & Listening & { command?: string },
): Promise<Verdict & { taskIds: string[]; cautions: Cautions }> {
  const run = await readSettledRun(engine, runId);
  const command = options.command ?? (await verifyCommandOf(run));
  if (!command || [command].flat().join('').trim() === '') {
    throw new FanfoldError('bad_input', {
      message:
        options.command === undefined
          ? 'The plan has no `verify`, and no manifest of the project names a test command.'
          : 'The command is empty.',
      next: 'Give one with --command.',
    });
  }
  using selection = await openToLand(engine, run, options, 'verify');
  if (!selection)
    throw fromProblem(
      refused('There is nothing to test: no task of this run has had a clone.', { kind: 'see_tasks', runId }),
    );
  const { codes } = selection;
  const { move, plan, obstacle } = await planForWorkingTree(engine, selection, undefined, 'Nothing was tested');
  if (obstacle) throw obstacle;
  const cautions = await cautionsOf(selection, run);
  const verdict = await testTree(
    engine,
    selection,
    command,
    { tree: plan.after, selection: move.target, target: move.target },
    options,
  );
  return { ...verdict, taskIds: codes.map(({ task }) => task.id), cautions };
}

/** The patch from the snapshot to the selection, for someone who has none of the run. */
export async function exportPatch(
  engine: Engine,
  run: Run,
  wanted: Wanted,
): Promise<{ patch: Uint8Array; uncommitted: string[] }> {
  using selection = await openSelection(engine, run, wanted);
  if (!selection) return { patch: new Uint8Array(), uncommitted: [] };
  refuseUnfit(selection);
  const conflict = taskConflicts('Nothing was exported', selection, selection.conflicts);
  if (conflict) throw conflict;
  return {
    patch: await readPatch(selection.store, selection.base, selection.tree),
    uncommitted: await uncommittedUnder(selection),
  };
}

/** What an agent would have to do for the selection to apply. Throws if it applies as it is. */
export async function resolutionOf(
  engine: Engine,
  runId: string,
  wanted: Wanted,
): Promise<{ between: string[] } | 'redo'> {
  const run = await readSettledRun(engine, runId);
  using selection = await openToLand(engine, run, wanted);
  const planned = selection && (await planForWorkingTree(engine, selection));
  if (!selection || !planned?.obstacle)
    throw fromProblem(refused('There is no conflict to resolve.', 'The selection applies as it is.'));
  const { conflicts, results } = planned.move;
  // A script decides for itself which tasks its run has.
  if (conflicts.length === 0 || run.info.source.kind === 'script') return 'redo';
  const all = tasksOf(
    selection.run,
    new Set([...results.map(({ taskId }) => taskId), ...selection.codes.map(({ task }) => task.id)]),
  );
  const involved = tasksAt(selection.run, all, conflicts);
  const isEnough =
    (await mergeResults(engine, selection.run, selection.store, asResults(codeOfAll(selection.run, involved))))
      .conflicts.length >= conflicts.length;
  return { between: (isEnough ? involved : all).map(({ id }) => id) };
}
