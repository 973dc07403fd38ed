import { setTimeout as sleep } from 'node:timers/promises';
import { FanfoldError } from '../../shared/problem.ts';
import type { RunEvent } from '../../shared/run/events.ts';
import { abandoned, reduce } from '../../shared/run/reducer.ts';
import type { Run, TaskState } from '../../shared/run/state.ts';
import { type RunSummary, summarize } from '../../shared/run/summary.ts';
import { selectEvents } from '../journal/events.ts';
import { selectLease } from '../journal/leases.ts';
import { selectRunIds } from '../journal/runs.ts';
import { isAlive } from '../process/identity.ts';
import type { Engine } from './engine.ts';

const POLL_MS = 50;

export interface RunUpdate {
  events: RunEvent[];
  /** No living process owns the run. If its events say `running`, it was interrupted. */
  abandoned: boolean;
}

async function readAfter(engine: Engine, runId: string, after: number): Promise<RunUpdate & { position: number }> {
  // Liveness first: an owner that ends in between has written its last event by the time they are read.
  const before = await engine.journal.read((db) => selectLease(db, runId));
  const ownerless = !before.owner || !isAlive(before.owner);
  return engine.journal.read((db) => ({
    ...selectEvents(db, runId, after),
    abandoned: ownerless && selectLease(db, runId).epoch === before.epoch,
  }));
}

export async function readRun(engine: Engine, runId: string): Promise<Run> {
  const update = await readAfter(engine, runId, 0);
  const run = reduce(undefined, update.events);
  return update.abandoned ? abandoned(run) : run;
}

/** All events so far, then each change as it is committed, by whichever process, until the signal. */
export async function* followRun(engine: Engine, runId: string, signal?: AbortSignal): AsyncGenerator<RunUpdate> {
  let last = { position: 0, abandoned: false };
  while (!signal?.aborted) {
    const { events, ...now } = await readAfter(engine, runId, last.position);
    if (events.length > 0 || now.abandoned !== last.abandoned) yield { events, abandoned: now.abandoned };
    last = now;
    await sleep(POLL_MS, undefined, { signal }).catch(() => undefined);
  }
}

/** The run's state after each change. The last is the one in which nobody owns it any more. */
export async function* watchRun(engine: Engine, runId: string, signal?: AbortSignal): AsyncGenerator<Run> {
  let run: Run | undefined;
  for await (const update of followRun(engine, runId, signal)) {
    run = reduce(run, update.events);
    yield update.abandoned ? abandoned(run) : run;
    if (update.abandoned) return;
  }
}

/** Newest first. */
export async function listRuns(engine: Engine, filter: { project?: string; limit?: number }): Promise<RunSummary[]> {
  const ids = await engine.journal.read((db) => selectRunIds(db, { limit: 50, ...filter }));
  const summaries: RunSummary[] = [];
  for (const id of ids) summaries.push(summarize(await readRun(engine, id)));
  return summaries;
}

export async function hasRun(engine: Engine, project: string, runId: string): Promise<boolean> {
  return (await engine.journal.read((db) => selectRunIds(db, { project, prefix: runId }))).includes(runId);
}

/** `name` is an id, a unique prefix, or `last`: the newest run of the project, or of any if none is given. */
export async function findRunId(engine: Engine, name: string, project?: string, drafting?: boolean): Promise<string> {
  const filter = name === 'last' ? { project, limit: 1, drafting } : { prefix: name, limit: 5 };
  const [id, ...others] = name === '' ? [] : await engine.journal.read((db) => selectRunIds(db, filter));
  if (others.length > 0) {
    const message = `"${name}" begins more than one run id: ${[id, ...others].join(', ')}.`;
    throw new FanfoldError('bad_input', { message, next: 'Type more of the id.' });
  }
  if (id) return id;
  if (name !== 'last') {
    throw new FanfoldError('not_found', { message: `There is no run "${name}".`, next: '`fanfold runs` lists them.' });
  }
  throw new FanfoldError('not_found', {
    message: `${project ? `${project} has` : 'There are'} no runs ${drafting === false ? 'of a plan or script ' : ''}yet.`,
    next: 'Start one with `fanfold run FILE`, or list those of every repository with `fanfold runs --all`.',
  });
}

export function findTask(run: Run, taskId: string): TaskState {
  const task = run.tasks.get(taskId);
  if (task) return task;
  const ids = [...run.tasks.keys()];
  throw new FanfoldError('not_found', {
    message: `Run ${run.info.id} has no task "${taskId}".`,
    next:
      ids.length === 0
        ? 'It has no tasks.'
        : `Its tasks are: ${ids.slice(0, 20).join(', ')}${ids.length > 20 ? '…' : '.'}`,
  });
}
