import { posix } from 'node:path';
import type { Cautions, Tested } from '../../../shared/landing.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import type { LandedResult, LandingFact } from '../../../shared/run/model/events.ts';
import { combinedVerify } from '../../../shared/run/rules/added-tasks.ts';
import { quoted } from '../../../shared/shell-words.ts';
import { branchStart, commitBranch, planBranch, pushRemote, writeBranch } from '../../git/branch.ts';
import { asOnDisk, uncommittedAmong } from '../../git/normalise.ts';
import { isWithin } from '../../git/paths.ts';
import { originOfSnapshot } from '../../git/snapshot.ts';
import { pin, runRefs } from '../../git/store.ts';
import { changedPaths, diffWithRenames } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject } from '../../storage/project-store.ts';
import type { Selection } from '../results/selection.ts';
import { cautionsOf, readSettledRun, tickedTree } from '../results/selection.ts';
import { mergeResults } from '../results/task-code.ts';
import type { ApplyOptions } from './apply-run.ts';
import { openToLand } from './apply-run.ts';
import { commitMessage } from './commit-text.ts';
import { newApplyId, pastApplies } from './history.ts';
import type { Move } from './move.ts';
import { pathsNamed, planMove, withOnly } from './move.ts';
import { refusal, refuseFailed, taskConflicts } from './refusal.ts';
import { settleApplies, writeIntended } from './settle.ts';
import type { Listening } from './tested.ts';
import { testedOf, testTree } from './tested.ts';

export interface BranchOptions extends Listening {
  name: string;
  /** Add commits to this branch, instead of making it. */
  isOnto?: boolean;
  /** First commit the uncommitted files that the result changes, as they were when the run began. */
  withUncommitted?: boolean;
  /** Further such files or folders, from the top. */
  include?: string[];
}

export interface BranchOutcome {
  project: string;
  taskIds: string[];
  files: string[];
  cautions: Cautions;
  tested: Tested;
  name: string;
  /** Oldest first. With none, its start has it all already and nothing is written. */
  commits: { id: string; subject: string }[];
  /** The files of the user's that its first commit has. */
  uncommitted: string[];
  /** For the person to run: they push the branch and open a pull request. */
  commands: string[];
}

const HEADING = 'No commit was made';

/** Commits the selection to a branch, one commit a task, and leaves the working tree alone. */
export async function applyToBranch(
  engine: Engine,
  runId: string,
  options: ApplyOptions & BranchOptions,
): Promise<BranchOutcome | undefined> {
  const { name, isOnto, check, force } = options;
  const journaled = await readSettledRun(engine, runId);
  using selection = await openToLand(engine, journaled, options);
  if (!selection) return undefined;
  const { run, store, base, codes } = selection;

  const start = await branchStart(store, name, { isOnto, fromBase: run.info.settings.base && base });
  // A new branch may have the name of one that was deleted, and no branch has an empty name.
  const past = await pastApplies(engine, selection, isOnto ? name : '');
  const paths = await pathsNamed(selection, past, options.files);
  const move = await planMove(engine, selection, past, start ?? base, paths);
  const conflict = taskConflicts(HEADING, selection, move.conflicts, move.results);
  if (conflict) throw conflict;
  const uncommitted = await filesToCommit(selection, move, options);
  const stages = await stagesOf(engine, selection, move, paths);
  const plan = await planBranch(store, { base, name, start, isOnto, held: move.held, stages, uncommitted });
  if (plan.refusals.length > 0) {
    const elsewhere = 'The work is kept. Make a new branch instead, or name fewer tasks.';
    const next = plan.needsUncommitted
      ? ({ kind: 'commit_uncommitted' } as const)
      : isOnto
        ? elsewhere
        : ({ kind: 'redo', runId } as const);
    throw refusal(`${HEADING}:`, plan.refusals, next);
  }

  const taskIds = codes.map(({ task }) => task.id);
  const outcome = {
    project: store.top,
    taskIds,
    files: plan.files,
    cautions: await cautionsOf(selection, journaled),
    name,
    uncommitted,
  };
  const last = plan.commits.at(-1);
  if (!last) return { ...outcome, tested: { passed: null }, commits: [], commands: [] };
  await pin(store, runRefs(runId), move.target);
  const ids = await commitBranch(store, plan, !check);
  const tip = ids.at(-1) ?? '';
  await pin(store, runRefs(runId), tip);
  const count = (await diffWithRenames(store, move.held, move.target)).length + uncommitted.length;

  const tested = await testBranch(engine, selection, move, tip, options);
  if (!force) refuseFailed(HEADING, runId, tested, outcome.cautions);
  if (!check) {
    selection[Symbol.dispose]();
    using _lock = await lockProject(store);
    await settleApplies(engine, store, options.onRecovery);
    const landed = {
      applyId: newApplyId(runId),
      taskIds,
      files: plan.files,
      count,
      branch: name,
      base,
      results: move.results,
      tree: move.target,
    };
    const facts: LandingFact[] = [{ type: 'run.applied', ...landed }];
    await writeIntended(engine, store, { runId, goal: { branch: name, tip }, facts }, () =>
      writeBranch(store, plan, tip),
    );
  }
  const commands = [
    ['git', 'push', '-u', await pushRemote(store.top), name],
    ['gh', 'pr', 'create', '--head', name, '--fill'],
  ].map((words) => words.map(quoted).join(' '));
  const commits = plan.commits.map(({ message }, at) => ({
    id: ids[at] ?? '',
    subject: message.split('\n', 1).join(),
  }));
  return { ...outcome, tested, commits, commands };
}

async function filesToCommit(
  { store, base }: Selection,
  { held, target }: Move,
  { withUncommitted, include = [] }: BranchOptions,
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
async function stagesOf(
  engine: Engine,
  selection: Selection,
  move: Move,
  paths?: ReadonlySet<string>,
): Promise<{ tree: string; message: string }[]> {
  const { run, store, codes } = selection;
  const isThere = (result: LandedResult): boolean =>
    move.had.some(({ commit, isPart }) => commit === result.commit && isPart === result.isPart);
  const kept = move.results.filter(isThere);
  const fresh = new Map(move.results.filter((result) => !isThere(result)).map((result) => [result.taskId, result]));
  const taskIds = kept.map(({ taskId }) => taskId);
  const stages: { tree: string; message: string }[] = [];
  let sofar = kept;
  let messages: string[] = [];
  for (const { task } of codes) {
    const result = fresh.get(task.id);
    if (!result) continue;
    messages.push(commitMessage(run, task, result.isPart ?? false));
    sofar = [...sofar, result];
    fresh.delete(task.id);
    if (fresh.size === 0) break;
    const { commit, conflicts } = await mergeResults(engine, run, store, sofar);
    taskIds.push(task.id);
    if (conflicts.length > 0) continue;
    const tree = await tickedTree(selection, commit, taskIds);
    stages.push({ tree: paths ? await withOnly(store, move.held, tree, paths) : tree, message: messages.join('\n\n') });
    [sofar, messages] = [[{ taskId: task.id, commit }], []];
  }
  const message =
    messages.join('\n\n') || `Bring the branch up to date with the selection\n\nFanfold-Run: ${run.info.id}`;
  return [...stages, { tree: move.target, message }];
}

/**
 * A branch lacks the user's other uncommitted files, and may have later commits, so what passed in the run says little of
 * it. It is tested with the plan's `verify`, or else the last one that a person ran. If it lacks files that the tasks' own
 * `verify` had, those commands will do.
 */
async function testBranch(
  engine: Engine,
  selection: Selection,
  { target }: Move,
  tip: string,
  options: ApplyOptions & BranchOptions,
): Promise<Tested> {
  const { run, store, base, tasks } = selection;
  const { verify } = run.info.settings;
  const ofTasks = combinedVerify(run, tasks);
  if (!verify && !ofTasks && run.verdicts.length === 0) return testedOf(run, tip, tip);

  // In the form that files have on disk, which is the one that tests need and that evidence is kept by.
  const tree = await asOnDisk(store, tip, target);
  const known = await testedOf(run, tree, tree);
  const lacksFiles = (await originOfSnapshot(store, base)).uncommitted.length > 0 && tree !== target;
  const command = verify ?? run.verdicts.at(-1)?.command ?? (lacksFiles ? ofTasks : undefined);
  if (known.passed !== null || !command || options.check || options.force) return known;
  return testTree(engine, selection, command, { tree, selection: tree, target }, options);
}
