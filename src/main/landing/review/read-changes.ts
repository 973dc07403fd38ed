import { type LineCount, type SelectedFile, sumLines } from '../../../shared/changes.ts';
import { formatBytes } from '../../../shared/format.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { changeOf, leavesOf } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { revisionsOf } from '../../../shared/run/rules/revisions.ts';
import type { FileDiff, ResultDiff } from '../../../shared/window/review.ts';
import { listChanges, readPatch } from '../../git/patch.ts';
import { selectChanges } from '../../git/select-changes.ts';
import { storeGit } from '../../git/store.ts';
import { readBlob } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { lockProject, storeOf } from '../../storage/project-store.ts';
import { selectTasks, shownRange } from '../results/results.ts';
import { startOf } from '../results/task-code.ts';
import { readFileDiffs } from './file-diffs.ts';

const MOST_BYTES_TO_SHOW = 20e6;
const MOST_COUNTS_KEPT = 10_000;

// A live run asks again whenever a task ends, and what lies between two commits never changes.
const counted = new Map<string, LineCount>();

export async function readResult(
  engine: Engine,
  run: Run,
  taskIds: string[],
  firstOnly?: boolean,
): Promise<ResultDiff> {
  const selection = selectTasks(engine, run, taskIds);
  if (!selection) return { files: [], isWhole: true, conflicts: [] };
  using _lock = taskIds.length === 1 ? undefined : await lockProject(selection.store);
  const { from, to, conflicts } = await shownRange(run, selection, taskIds);
  const diffs = await readFileDiffs(selection.store, from, to, firstOnly);
  if (diffs.isWhole) counted.set(`${from} ${to}`, sumLines(diffs.files));
  return { ...diffs, conflicts };
}

/** A revision against the start that it had or, with `since`, against another revision. */
export async function readRevision(
  engine: Engine,
  run: Run,
  { taskId, revision, since }: { taskId: string; revision: number; since?: number },
): Promise<FileDiff[]> {
  const task = findTask(run, taskId);
  const { project, start, commit } = codeOf(run, task, revision);
  const from = since === undefined ? start : codeOf(run, task, since).commit;
  return (await readFileDiffs(storeOf(engine, project), from, commit)).files;
}

function codeOf(run: Run, task: TaskState, revision: number): { project: string; start: string; commit: string } {
  const change = revisionsOf(run, task)[revision - 1]?.change;
  // A task that ran again after it turned stale has had more than one start.
  const leaf = leavesOf(run, task).find(
    ({ start, attempts }) => start && attempts.some((each) => each.change === change),
  );
  if (change && leaf?.start) return { project: leaf.start.project, start: leaf.start.commit, commit: change.commit };
  throw new FanfoldError('not_found', { message: `Revision ${revision} of ${task.id} left no code.` });
}

/** Git's patch of what the result shows, or of the selected parts of it. */
export async function selectedPatch(
  engine: Engine,
  run: Run,
  taskIds: string[],
  only?: SelectedFile[],
): Promise<Uint8Array> {
  const selection = selectTasks(engine, run, taskIds);
  if (!selection) return new Uint8Array();
  using _lock = await lockProject(selection.store);
  const { from, to } = await shownRange(run, selection, taskIds);
  return await readPatch(selection.store, from, only ? await selectChanges(selection.store, from, to, only) : to);
}

/** One side of a changed file, from the repository that the task worked in. */
export async function readSide(engine: Engine, run: Run, taskId: string, blob: string): Promise<Uint8Array> {
  const store = storeOf(engine, startOf(run, findTask(run, taskId))?.project ?? run.info.project);
  const size = Number(await storeGit(store).text(['cat-file', '-s', blob]));
  if (size <= MOST_BYTES_TO_SHOW) return readBlob(store, blob);
  throw new FanfoldError('refused', { message: `At ${formatBytes(size)}, the file is too large to show.` });
}

/** The lines that each task's own change adds and removes. */
export async function countLines(engine: Engine, run: Run): Promise<Map<string, LineCount>> {
  if (counted.size > MOST_COUNTS_KEPT) counted.clear();
  const counts = new Map<string, LineCount>();
  for (const task of run.tasks.values()) {
    const [start, change] = [startOf(run, task), changeOf(run, task)];
    if (!start || !change?.patch) continue;
    const key = `${start.commit} ${change.commit}`;
    const count =
      counted.get(key) ?? sumLines(await listChanges(storeOf(engine, start.project), start.commit, change.commit));
    counted.set(key, count);
    counts.set(task.id, count);
  }
  return counts;
}
