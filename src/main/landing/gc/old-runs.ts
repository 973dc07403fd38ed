import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import { asIfChosen, changeOf, unsavedAttempts } from '../../../shared/run/model/select.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { agentNameOf } from '../../../shared/run/model/task.ts';
import { appliedTaskIds } from '../../../shared/run/views/summary.ts';
import { deleteRunRefs } from '../../git/clean-up.ts';
import { namesIn, readIfAny, removeAll } from '../../git/disk.ts';
import { forgetApply, listApplies } from '../../git/recover.ts';
import { Git } from '../../git/run-git.ts';
import { selectOwnership } from '../../journal/leases.ts';
import { deleteRun } from '../../journal/runs.ts';
import { DEMO_AGENT } from '../../project/starters/demo.ts';
import { isWatched } from '../../reading/watch-lock.ts';
import { checkoutsDir, demosDir, runDir, summariesFile } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';
import { storeOf } from '../../storage/project-store.ts';
import { runIdOf } from '../apply/history.ts';
import { diskUse } from './disk-use.ts';

/** An apply counts, so that it can be undone for as long as a run is kept. */
export function lastTouched(run: Run): number {
  return Math.max(run.updatedAt, run.pull?.updatedAt ?? 0, ...run.applies.map(({ at }) => at));
}

/** Whether it has a patch, finished or partial, that never reached the repository. */
export function hasUnappliedWork(engine: Engine, journaled: Run): boolean {
  const run = asItStands(journaled);
  const tasks = [...run.tasks.values()];
  const isDemo = run.info.project.startsWith(join(demosDir(engine.home), 'demo-'));
  if (isDemo && tasks.every((task) => (agentNameOf(task) ?? DEMO_AGENT) === DEMO_AGENT)) return false;
  const applied = appliedTaskIds(run);
  // Until there is a winner, any candidate may become the result.
  const results = tasks.flatMap((task) =>
    task.candidates && !task.choice ? task.candidates.map((_, index) => asIfChosen(run, task, index + 1)) : task,
  );
  return unsavedAttempts(run).length > 0 || results.some((task) => changeOf(run, task)?.patch && !applied.has(task.id));
}

/** Whether the person has changed or committed anything in one of its checkouts. */
export async function hasEditedCheckout(engine: Engine, run: Run): Promise<boolean> {
  const inside = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  for (const dir of inside(checkoutsDir(engine.work, run.info.id)).flatMap(inside)) {
    const gitDir = join(dir, '.git');
    if (!existsSync(gitDir)) continue;
    if (/\tcommit/.test(readIfAny(join(gitDir, 'logs', 'HEAD')) ?? '') || existsSync(join(gitDir, 'refs', 'stash')))
      return true;
    if (
      await Git.sealed(gitDir)
        .inFolder(dir)
        .text(['status', '--porcelain'], { allow: [128] })
    )
      return true;
  }
  return false;
}

/** Needs the locks of its projects. Returns the bytes of its folder, or nothing if a process has just taken it up. */
export async function removeRun(engine: Engine, run: Run): Promise<number | undefined> {
  const { id } = run.info;
  // The journal first: a crash then leaves stray files, and never a run that lacks some of its own.
  const removed = await engine.journal.write((db) => {
    if (selectOwnership(db, id).owner === 'alive' || isWatched(engine.home, id)) return false;
    deleteRun(db, id);
    return true;
  });
  if (!removed) return undefined;
  await rm(summariesFile(engine.home), { force: true });
  for (const project of run.bases.keys()) {
    const store = storeOf(engine, project);
    for (const { applyId } of listApplies(store)) if (runIdOf(applyId) === id) await forgetApply(store, applyId);
    await deleteRunRefs(store, id);
  }
  let bytes = 0;
  for (const dir of new Set([runDir(engine.home, id), runDir(engine.work, id)])) {
    bytes += await diskUse(dir);
    await removeAll(dir);
  }
  return bytes;
}
