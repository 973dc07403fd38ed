import type { FileChange } from '../../shared/changes.ts';
import { FanfoldError } from '../../shared/problem.ts';
import { changeOf } from '../../shared/run/select.ts';
import type { Run } from '../../shared/run/state.ts';
import { listChanges, readPatch } from '../git/patch.ts';
import type { Store } from '../git/store.ts';
import type { Engine } from './engine.ts';
import { recoverAbandoned } from './owner/recover.ts';
import { storeOf } from './project-store.ts';
import { findTask, readRun } from './read-run.ts';
import { ancestorIds, baseOf, combineCode, startOf } from './task-code.ts';

/** A choice of tasks as one commit. */
export interface Result {
  store: Store;
  base: string;
  commit: string;
  /** The chosen tasks and their ancestors, as far as they changed files. */
  taskIds: string[];
  /** Files in which the tasks conflict with each other. The commit holds markers there. */
  conflicts: string[];
}

export interface Diff {
  files: FileChange[];
  patch: Uint8Array;
  conflicts: string[];
}

/** The run, with the partial patches of attempts that a crash cut short. */
export async function readSettledRun(engine: Engine, runId: string): Promise<Run> {
  await recoverAbandoned(engine, runId);
  return readRun(engine, runId);
}

/** Merges the chosen tasks with their ancestors; with none chosen, every finished task. Absent if none changed a file. */
export async function resultOf(engine: Engine, run: Run, chosen: readonly string[]): Promise<Result | undefined> {
  const picked = chosen.map((id) => findTask(run, id));
  const partial = new Set(picked.flatMap(({ id, stage }) => (stage === 'done' ? [] : id)));
  const wanted = new Set([...chosen, ...ancestorIds(run, chosen)]);
  const tasks = [...run.tasks.values()].filter(
    (task) =>
      (chosen.length === 0 || wanted.has(task.id)) &&
      (task.stage === 'done' || partial.has(task.id)) &&
      changeOf(run, task)?.patch,
  );
  const [project, ...others] = new Set(tasks.flatMap((task) => startOf(run, task)?.project ?? []));
  if (!project) return undefined;
  if (others.length > 0) {
    throw new FanfoldError('refused', {
      message: `These tasks changed more than one repository: ${[project, ...others].join(', ')}.`,
      next: 'Name the tasks of one repository at a time.',
    });
  }
  const taskIds = tasks.map(({ id }) => id);
  const merged = await combineCode(engine, run, project, taskIds, partial);
  return { store: storeOf(engine, project), base: baseOf(run, project), taskIds, ...merged };
}

/** For one task, its own change. For several, or none, what applying them would bring. */
export async function diffOf(engine: Engine, run: Run, taskIds: readonly string[]): Promise<Diff> {
  const [only, ...more] = taskIds;
  const range =
    only !== undefined && more.length === 0 ? ownChange(engine, run, only) : await resultOf(engine, run, taskIds);
  if (!range) return { files: [], patch: new Uint8Array(), conflicts: [] };
  const { store, base, commit, conflicts } = range;
  const [files, patch] = await Promise.all([listChanges(store, base, commit), readPatch(store, base, commit)]);
  return { files, patch, conflicts };
}

function ownChange(engine: Engine, run: Run, taskId: string): Omit<Result, 'taskIds'> | undefined {
  const task = findTask(run, taskId);
  const [start, change] = [startOf(run, task), changeOf(run, task)];
  if (!start || !change) return undefined;
  return { store: storeOf(engine, start.project), base: start.commit, commit: change.commit, conflicts: [] };
}
