import type { Cautions, Tested } from '../../../shared/landing.ts';
import type { LandingFact } from '../../../shared/run/model/events.ts';
import { quoted } from '../../../shared/shell-words.ts';
import { branchStart, commitBranch, planBranch, pushRemote, writeBranch } from '../../git/branch.ts';
import { pin, runRefs } from '../../git/store.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject } from '../../storage/project-store.ts';
import { cautionsOf, readSettledRun } from '../results/selection.ts';
import type { ApplyOptions } from './apply-run.ts';
import { openToLand } from './apply-run.ts';
import { filesToCommit, landedOn, stagesOf, testBranch } from './branch-steps.ts';
import { pastApplies } from './history.ts';
import { pathsNamed, planMove } from './move.ts';
import { refusal, refuseFailed, taskConflicts } from './refusal.ts';
import { settleApplies, writeIntended } from './settle.ts';
import type { Listening } from './tested.ts';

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
    const next =
      plan.lacking.length > 0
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
  const landed = await landedOn(selection, move, { branch: name, files: plan.files, uncommitted });

  const tested = await testBranch(engine, selection, move, tip, options);
  if (!force) refuseFailed(HEADING, runId, tested, outcome.cautions);
  if (!check) {
    selection[Symbol.dispose]();
    using _lock = await lockProject(store);
    await settleApplies(engine, store, options.onRecovery);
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
