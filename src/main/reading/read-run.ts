import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { FanfoldError } from '../../shared/problem.ts';
import { remedy } from '../../shared/remedy.ts';
import type { RunUpdate } from '../../shared/run/model/events.ts';
import { abandoned, reduce } from '../../shared/run/model/reducer.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { type RunSummary, summarize } from '../../shared/run/views/summary.ts';
import { selectEvents } from '../journal/events.ts';
import { selectOwnership, selectUnsettled } from '../journal/leases.ts';
import { selectRunIds } from '../journal/runs.ts';
import type { Engine } from '../storage/engine.ts';

const POLL_MS = 50;
const BATCH_CHARACTERS = 500_000;

/** The events after a position, a batch of bounded size at a time. */
async function readUpdate(engine: Engine, runId: string, after: number): Promise<RunUpdate> {
  // Liveness first: an owner that ends in between has written its last event by the time they are read.
  const before = await engine.journal.read((db) => selectOwnership(db, runId));
  return engine.journal.read((db) => ({
    ...selectEvents(db, runId, after, BATCH_CHARACTERS),
    hasNoOwner: before.owner !== 'alive' && selectOwnership(db, runId).epoch === before.epoch,
  }));
}

/** The next change that any process commits or, once the signal aborts, an update with no news. */
export async function awaitUpdate(
  engine: Engine,
  runId: string,
  known: Pick<RunUpdate, 'position' | 'hasNoOwner'>,
  signal?: AbortSignal,
): Promise<RunUpdate> {
  for (;;) {
    const update = await readUpdate(engine, runId, known.position);
    if (update.events.length > 0 || update.hasNoOwner !== known.hasNoOwner || signal?.aborted) return update;
    await sleep(POLL_MS, undefined, { signal }).catch(() => undefined);
  }
}

/** What a reader has folded of a run's events. */
export interface Reading extends Pick<RunUpdate, 'position' | 'hasNoOwner'> {
  journaled: Run;
}

/** Folds in the events that are new since the `earlier` reading. */
export async function readOn(engine: Engine, runId: string, earlier?: Reading): Promise<Reading> {
  const { events, more, ...now } = await readUpdate(engine, runId, earlier?.position ?? 0);
  const journaled = earlier && events.length === 0 ? earlier.journaled : reduce(earlier?.journaled, events);
  const reading = { ...now, journaled };
  if (!more) return reading;
  // A long run must not hold up the window.
  await setImmediate();
  return readOn(engine, runId, reading);
}

export function runOf(reading: Reading): Run {
  return reading.hasNoOwner ? abandoned(reading.journaled) : reading.journaled;
}

export async function readRun(engine: Engine, runId: string): Promise<Run> {
  return runOf(await readOn(engine, runId));
}

/** The run's state after each change. The last is the one in which nobody owns it any more. */
export async function* watchRun(
  engine: Engine,
  runId: string,
  signal?: AbortSignal,
  earlier?: Reading,
): AsyncGenerator<Run> {
  let last: Reading | undefined;
  while (!signal?.aborted) {
    const reading = await readOn(engine, runId, last ?? earlier);
    if (reading.position !== last?.position || reading.hasNoOwner) yield runOf(reading);
    if (reading.hasNoOwner) return;
    last = reading;
    await sleep(POLL_MS, undefined, { signal }).catch(() => undefined);
  }
}

/** Newest first. */
export async function listRuns(engine: Engine, filter: { project?: string; limit?: number }): Promise<RunSummary[]> {
  const ids = await engine.journal.read((db) => selectRunIds(db, { limit: 50, ...filter }));
  const summaries: RunSummary[] = [];
  for (const id of ids) summaries.push(summarize(await readRun(engine, id)));
  return summaries;
}

export async function hasRun(engine: Engine, project: string | undefined, runId: string): Promise<boolean> {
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
    throw new FanfoldError('not_found', { message: `There is no run "${name}".`, ...remedy({ kind: 'list_runs' }) });
  }
  throw new FanfoldError('not_found', {
    message: `${project ? `${project} has` : 'There are'} no runs ${drafting === false ? 'of a plan or script ' : ''}yet.`,
    next: 'Start one with `fanfold do` or `fanfold run`, or list those of every repository with `fanfold runs --all`.',
  });
}

/** The runs, of any project, that are running. */
export async function liveRunIds(engine: Engine): Promise<string[]> {
  const live: string[] = [];
  for (const { runId, owner } of await engine.journal.read(selectUnsettled)) {
    // An owner holds its lease for a moment after the run has ended.
    if (owner === 'alive' && (await readRun(engine, runId)).status === 'running') live.push(runId);
  }
  return live;
}
