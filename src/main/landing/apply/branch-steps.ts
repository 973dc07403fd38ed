// The steps that a local branch and a pushed one have in common.

import { posix } from 'node:path';
import type { Tested } from '../../../shared/landing.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { Landed, LandedResult } from '../../../shared/run/model/events.ts';
import { combinedVerify } from '../../../shared/run/rules/added-tasks.ts';
import type { Stage } from '../../git/branch.ts';
import { asOnDisk, uncommittedAmong } from '../../git/normalise.ts';
import { isWithin } from '../../git/paths.ts';
import { originOfSnapshot } from '../../git/snapshot.ts';
import { changedPaths, diffWithRenames } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import type { Selection } from '../results/selection.ts';
import { tickedTree } from '../results/selection.ts';
import { mergeResults } from '../results/task-code.ts';
import { commitMessage } from './commit-text.ts';
import { newApplyId } from './history.ts';
import type { Move } from './move.ts';
import { withOnly } from './move.ts';
import type { Listening } from './tested.ts';
import { testedOf, testTree } from './tested.ts';

export async function filesToCommit(
  { store, base }: Selection,
  { held, target }: Move,
  { withUncommitted, include = [] }: { withUncommitted?: boolean; include?: string[] },
): Promise<string[]> {
  const roots = include.map((path) => posix.normalize(path).replace(/\/$/, ''));
  const isIn = (root: string, path: string): boolean => root === '.' || isWithin(new Set([root]), path);
  // A branch that has the run's earlier version of a file has had the user's before that.
  const had = new Set(await changedPaths(store, base, held));
  const builtOn = new Set(withUncommitted ? await changedPaths(store, held, target) : []);
  const files = await uncommittedAmong(
    store,
    base,
    (path) => builtOn.has(path) || roots.some((root) => isIn(root, path)),
  );
  const missing = roots.find((root) => !files.some((path) => isIn(root, path)));
  if (missing === undefined) return files.filter((path) => !had.has(path));
  throw new FanfoldError('bad_input', {
    message: `${missing} had no uncommitted change when the run began, or git ignores it.`,
    next: 'Give its path from the top of the repository. A later change has to be committed first.',
  });
}

/** The run's work after each task that is new to the branch. One that conflicts shares a commit with the one that resolves it. */
export async function stagesOf(
  engine: Engine,
  selection: Selection,
  move: Move,
  paths?: ReadonlySet<string>,
): Promise<Stage[]> {
  const { run, store, codes } = selection;
  const isThere = (result: LandedResult): boolean =>
    move.had.some(({ commit, isPart }) => commit === result.commit && isPart === result.isPart);
  const kept = move.results.filter(isThere);
  const fresh = new Map(move.results.filter((result) => !isThere(result)).map((result) => [result.taskId, result]));
  const taskIds = kept.map(({ taskId }) => taskId);
  const stages: Stage[] = [];
  let taskId: string | undefined;
  let sofar = kept;
  let messages: string[] = [];
  for (const { task } of codes) {
    const result = fresh.get(task.id);
    if (!result) continue;
    messages.push(commitMessage(run, task, result.isPart ?? false));
    taskId = task.id;
    sofar = [...sofar, result];
    fresh.delete(task.id);
    if (fresh.size === 0) break;
    const { commit, conflicts } = await mergeResults(engine, run, store, sofar);
    taskIds.push(task.id);
    if (conflicts.length > 0) continue;
    const tree = await tickedTree(selection, commit, taskIds);
    stages.push({
      tree: paths ? await withOnly(store, move.held, tree, paths) : tree,
      message: messages.join('\n\n'),
      taskId,
    });
    [sofar, messages] = [[{ taskId: task.id, commit }], []];
  }
  const message =
    messages.join('\n\n') || `Bring the branch up to date with the selection\n\nFanfold-Run: ${run.info.id}`;
  return [...stages, { tree: move.target, message, taskId }];
}

/**
 * A branch lacks the user's other uncommitted files, and may have later commits, so what passed in the run says little of
 * it. It is tested with the plan's `verify`, or else the last one that a person ran. If it lacks files that the tasks' own
 * `verify` had, or is to be pushed, those commands will do.
 */
export async function testBranch(
  engine: Engine,
  selection: Selection,
  { target }: Move,
  tip: string,
  options: Listening & { check?: boolean; force?: boolean; isPublic?: boolean },
): Promise<Tested> {
  const { run, store, base, tasks } = selection;
  const { verify } = run.info.settings;
  const ofTasks = combinedVerify(run, tasks);
  if (!verify && !ofTasks && run.verdicts.length === 0) return testedOf(run, tip, tip);

  // In the form that files have on disk, which is the one that tests need and that evidence is kept by.
  const tree = await asOnDisk(store, tip, target);
  const known = await testedOf(run, tree, tree);
  const lacksFiles = (await originOfSnapshot(store, base)).uncommitted.length > 0 && tree !== target;
  const command = verify ?? run.verdicts.at(-1)?.command ?? (lacksFiles || options.isPublic ? ofTasks : undefined);
  if (known.passed !== null || !command || options.check || options.force) return known;
  return testTree(engine, selection, command, { tree, selection: tree, target }, options);
}

/** The record of a move that a branch receives. */
export async function landedOn(
  { run, store, base, codes }: Selection,
  { held, target, results }: Move,
  { branch, files, uncommitted }: { branch: string; files: string[]; uncommitted: string[] },
): Promise<Landed> {
  const count = (await diffWithRenames(store, held, target)).length + uncommitted.length;
  const taskIds = codes.map(({ task }) => task.id);
  return { applyId: newApplyId(run.info.id), taskIds, files, count, branch, base, results, tree: target };
}
