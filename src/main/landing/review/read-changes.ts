import { type LineCount, sumLines } from '../../../shared/changes.ts';
import { formatBytes } from '../../../shared/format.ts';
import { FanfoldError } from '../../../shared/problem.ts';
import { findTask } from '../../../shared/run/model/graph.ts';
import { asItStands } from '../../../shared/run/model/past-results.ts';
import { changeOf, leavesOf, startOf } from '../../../shared/run/model/select.ts';
import type { Run, TaskState } from '../../../shared/run/model/state.ts';
import { revisionsOf } from '../../../shared/run/rules/revisions.ts';
import type { FileDiff, ResultDiff } from '../../../shared/window/review.ts';
import { listChanges } from '../../git/patch.ts';
import { storeGit } from '../../git/store.ts';
import { readBlob } from '../../git/trees.ts';
import type { Engine } from '../../storage/engine.ts';
import { storeOf } from '../../storage/project-store.ts';
import { readFileDiffs } from '../results/file-diffs.ts';
import { protectedChanges } from '../results/protected-files.ts';
import type { Wanted } from '../results/selection.ts';
import { openSelection, shownStart } from '../results/selection.ts';

const MOST_BYTES_TO_SHOW = 20e6;
const MOST_COUNTS_KEPT = 10_000;

// A live run asks again whenever a task ends, and what lies between two commits never changes.
const counted = new Map<string, LineCount>();

/** All of the change, ticked or not. */
export async function readResult(
  engine: Engine,
  journaled: Run,
  wanted: Wanted,
  firstOnly?: boolean,
): Promise<ResultDiff> {
  using selection = await openSelection(engine, journaled, wanted);
  if (!selection) return { files: [], isWhole: true, conflicts: [], protectedFiles: [] };
  const { run, store, codes, merged: to, conflicts, named } = selection;
  const from = shownStart(selection);
  const diffs = await readFileDiffs(store, from, to, firstOnly);
  if (diffs.isWhole) counted.set(`${from} ${to}`, sumLines(diffs.files));
  const own = codes.filter(({ task }) => named.length !== 1 || named.includes(task.id));
  return {
    ...diffs,
    conflicts,
    range: { base: selection.base, from, to },
    protectedFiles: await protectedChanges(run, store, own),
  };
}

/** A revision against the start that it had or, with `since`, against another revision. */
export async function readRevision(
  engine: Engine,
  run: Run,
  { taskId, revision, since }: { taskId: string; revision: number; since?: number },
): Promise<FileDiff[]> {
  const task = findTask(run, taskId);
  const { project, start, commit } = revisionCode(run, task, revision);
  const from = since === undefined ? start : revisionCode(run, task, since).commit;
  return (await readFileDiffs(storeOf(engine, project), from, commit)).files;
}

function revisionCode(run: Run, task: TaskState, revision: number): { project: string; start: string; commit: string } {
  const change = revisionsOf(run, task)[revision - 1]?.change;
  // A task that ran again after it turned stale has had more than one start.
  const leaf = leavesOf(run, task).find(
    ({ start, attempts }) => start && attempts.some((each) => each.change === change),
  );
  if (change && leaf?.start) return { project: leaf.start.project, start: leaf.start.commit, commit: change.commit };
  throw new FanfoldError('not_found', { message: `Revision ${revision} of ${task.id} left no code.` });
}

/** One side of a changed file, from the repository that the task worked in. */
export async function readSide(engine: Engine, run: Run, taskId: string, blob: string): Promise<Uint8Array> {
  const store = storeOf(engine, startOf(run, findTask(run, taskId))?.project ?? run.info.project);
  const size = Number(await storeGit(store).text(['cat-file', '-s', blob]));
  if (size <= MOST_BYTES_TO_SHOW) return readBlob(store, blob);
  throw new FanfoldError('refused', { message: `At ${formatBytes(size)}, the file is too large to show.` });
}

/** The lines that each task's own change adds and removes. */
export async function countLines(engine: Engine, journaled: Run): Promise<Map<string, LineCount>> {
  const run = asItStands(journaled);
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

/** The selection together with the runs that it follows, and without the person's own edits between them. */
export async function readThreadDiff(engine: Engine, run: Run): Promise<FileDiff[]> {
  using selection = await openSelection(engine, run, {});
  if (!selection) return [];
  return (await readFileDiffs(selection.store, run.info.follows?.before ?? selection.base, selection.tree)).files;
}
