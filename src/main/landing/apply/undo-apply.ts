import { FanfoldError } from '../../../shared/problem.ts';
import type { LandingFact } from '../../../shared/run/model/events.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { checkMayAsk } from '../../client/who-may-ask.ts';
import { listApplies } from '../../git/recover.ts';
import { diffWithRenames } from '../../git/trees.ts';
import { planUndo, writeUndo } from '../../git/undo.ts';
import { crashPoint } from '../../process/crash-point.ts';
import { followMove } from '../../project/repository/moved-project.ts';
import { readRun } from '../../reading/read-run.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';
import { runIdOf } from './history.ts';
import { refusal } from './refusal.ts';
import { type OnRecovery, settleApplies, writeIntended } from './settle.ts';

interface UndoOptions {
  /** The latest apply of this run. Default: of any. */
  runId?: string;
  /** Stop before writing. */
  check?: boolean;
  onRecovery?: OnRecovery;
}

export interface UndoOutcome {
  runId: string;
  taskIds: string[];
  /** What was put back or, for a check, would be. */
  files: string[];
  /** How many files that is, if a rename counts once. */
  count: number;
}

/** Takes the latest apply back out of a working tree. Throws `conflict` with the files if that would lose an edit. */
export async function undoApply(engine: Engine, project: string, options: UndoOptions = {}): Promise<UndoOutcome> {
  await checkMayAsk(engine, 'undo');
  await followMove(engine, project);
  const store = storeOf(engine, project);
  using _lock = await lockProject(store);
  await settleApplies(engine, store, options.onRecovery);
  const latest = listApplies(store).findLast(
    ({ applyId, state }) => state === 'applied' && (options.runId ?? runIdOf(applyId)) === runIdOf(applyId),
  );
  if (!latest) {
    throw new FanfoldError('refused', {
      message: `There is no apply ${options.runId ? `of run ${options.runId} ` : ''}to undo in ${project}.`,
      next: 'Undo is for the working tree. Remove a branch with `git branch -D NAME`.',
    });
  }

  const { applyId } = latest;
  const runId = runIdOf(applyId);
  const plan = await planUndo(store, applyId);
  if (plan.refusals.length > 0) {
    throw refusal('Nothing was undone:', plan.refusals, 'Put your later edits of those files aside, and undo again.');
  }
  const { applies } = await readRun(engine, runId);
  const position = applies.findIndex((each) => each.applyId === applyId);
  if (!options.check) {
    // Later applies that wrote nothing found their files in place because of this one.
    const empty = applies.slice(position + 1).filter(({ files, undone }) => files.length === 0 && !undone);
    const facts = [applyId, ...empty.map((each) => each.applyId)].map(
      (id): LandingFact => ({ type: 'run.undone', applyId: id }),
    );
    const intent = { runId, goal: { applyId, state: 'undone' as const }, facts };
    await writeIntended(engine, store, intent, () => writeUndo(store, plan, applyId, crashPoint));
  }
  return {
    runId,
    taskIds: applies[position]?.taskIds ?? [],
    files: plan.files,
    count: (await diffWithRenames(store, plan.before, plan.after)).length,
  };
}

/** A run can be named from anywhere, and a script's may have changed several repositories. */
export function projectToUndo(run: Run, here: string | undefined): string {
  return here !== undefined && run.bases.has(here) ? here : run.info.project;
}
