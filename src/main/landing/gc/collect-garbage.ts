import { join, sep } from 'node:path';
import { describeProblem, toProblem } from '../../../shared/problem.ts';
import type { Run } from '../../../shared/run/model/state.ts';
import { recoverCrashed } from '../../client/send.ts';
import { checkMayAsk } from '../../client/who-may-ask.ts';
import { compactStore, listSlots } from '../../git/clean-up.ts';
import { namesIn, removeAll, statIfAny } from '../../git/disk.ts';
import type { Store } from '../../git/store.ts';
import { removeWorkspace } from '../../git/workspace.ts';
import { selectUnsettled } from '../../journal/leases.ts';
import { selectRunIds } from '../../journal/runs.ts';
import { selectSlots } from '../../journal/slots.ts';
import { readRun } from '../../reading/read-run.ts';
import { demosDir, projectDir } from '../../storage/data-folder.ts';
import type { Engine } from '../../storage/engine.ts';
import { listStores, lockProject, projectsOf, storeOf } from '../../storage/project-store.ts';
import { type OnRecovery, settleApplies } from '../apply/settle.ts';
import { diskUse } from './disk-use.ts';
import { removeFromExchanges } from './exchanges.ts';
import { hasEditedCheckout, hasUnappliedWork, lastTouched, removeRun } from './old-runs.ts';

const DAY_MS = 24 * 3600 * 1000;

interface GcOptions {
  olderThanDays: number;
  /** Also remove old runs whose work was never applied. */
  force?: boolean;
  /** Only this repository. */
  project?: string;
  onRecovery?: OnRecovery;
}

export interface GcOutcome {
  bytes: number;
  workspaces: number;
  runs: string[];
  demos: number;
  /** Old runs that stay for their unapplied work. */
  unapplied: string[];
  /** Live runs, whose projects were left alone. */
  live: string[];
  /** What could not be freed, and why. */
  problems: string[];
}

interface Collection extends GcOptions {
  engine: Engine;
  cutoff: number;
  outcome: GcOutcome;
}

/** Frees pooled workspaces, old runs and old demos. Trouble with one of them does not stop the others. */
export async function collectGarbage(engine: Engine, options: GcOptions): Promise<GcOutcome> {
  const outcome: GcOutcome = { bytes: 0, workspaces: 0, runs: [], demos: 0, unapplied: [], live: [], problems: [] };
  const gc: Collection = { ...options, engine, cutoff: Date.now() - options.olderThanDays * DAY_MS, outcome };
  const noting = (step: Promise<void>): Promise<unknown> =>
    step.catch((error) => outcome.problems.push(describeProblem(toProblem(error))));

  await checkMayAsk(engine, 'gc');
  await noting(recoverCrashed(engine));
  const projects = new Set<string>();
  for (const id of await engine.journal.read((db) => selectRunIds(db, {}))) {
    const collect = async (): Promise<void> => {
      const run = await readIfPresent(engine, id);
      if (!run || (gc.project !== undefined && !projectsOf(run).includes(gc.project))) return;
      for (const project of projectsOf(run)) projects.add(project);
      if (lastTouched(run) <= gc.cutoff) await collectRun(gc, id, projectsOf(run));
    };
    await noting(collect());
  }
  const known = new Map([...projects].map((top) => [projectDir(engine.home, top), top]));
  for (const store of listStores(engine)) {
    const { dir } = store;
    if (gc.project !== undefined && dir !== projectDir(engine.home, gc.project)) continue;
    await noting(collectStore(gc, { ...store, top: known.get(dir) ?? '' }));
  }
  if (gc.project === undefined) await noting(collectDemos(gc));
  return { ...outcome, live: [...new Set(outcome.live)] };
}

/** Another gc may have removed it. */
function readIfPresent(engine: Engine, runId: string): Promise<Run | undefined> {
  return readRun(engine, runId).catch((error) => {
    if (toProblem(error).code === 'not_found') return undefined;
    throw error;
  });
}

/** The runs that have an owner or hold a slot, in this store's project. */
async function usersOf(engine: Engine, store: Store): Promise<{ live: string[]; slots: Set<string> }> {
  const users = { live: [] as string[], slots: new Set<string>() };
  for (const { runId, owner } of await engine.journal.read(selectUnsettled)) {
    const run = await readIfPresent(engine, runId);
    if (!run || !projectsOf(run).some((top) => projectDir(engine.home, top) === store.dir)) continue;
    if (owner === 'alive') users.live.push(runId);
    for (const slot of await engine.journal.read((db) => selectSlots(db, runId))) users.slots.add(String(slot.number));
  }
  return users;
}

/** Takes each project's lock in turn, and with all of them held decides on the run as it is then. */
async function collectRun(gc: Collection, runId: string, [project, ...others]: string[]): Promise<void> {
  const { engine, outcome } = gc;
  if (project !== undefined) {
    const store = storeOf(engine, project);
    using _lock = await lockProject(store);
    await settleApplies(engine, store, gc.onRecovery);
    if ((await usersOf(engine, store)).live.length === 0) await collectRun(gc, runId, others);
    return;
  }
  const run = await readIfPresent(engine, runId);
  if (!run || lastTouched(run) > gc.cutoff) return;
  if (!gc.force && (run.inFlight.size > 0 || hasUnappliedWork(engine, run) || (await hasEditedCheckout(engine, run))))
    return void outcome.unapplied.push(runId);
  await removeFromExchanges(engine, run);
  const bytes = await removeRun(engine, run);
  if (bytes === undefined) return;
  outcome.bytes += bytes;
  outcome.runs.push(runId);
}

async function collectStore({ engine, outcome, onRecovery }: Collection, store: Store): Promise<void> {
  using _lock = await lockProject(store);
  if (store.top) await settleApplies(engine, store, onRecovery);
  // A run that is taken up after this waits for the lock before it touches a workspace.
  const { live, slots } = await usersOf(engine, store);
  outcome.live.push(...live);
  if (live.length > 0) return;

  const used = async (): Promise<number> =>
    (await diskUse(store.dir)) + (store.clones ? await diskUse(store.clones) : 0);
  const before = await used();
  try {
    for (const slot of listSlots(store).filter((each) => !slots.has(each))) {
      await removeWorkspace(store, slot);
      outcome.workspaces += 1;
    }
    await compactStore(store);
  } finally {
    outcome.bytes += Math.max(0, before - (await used()));
  }
}

/** A demo's repository goes once its runs have. */
async function collectDemos({ engine, outcome, cutoff }: Collection): Promise<void> {
  const demos = demosDir(engine.home);
  for (const dir of namesIn(demos).map((name) => join(demos, name))) {
    const inUse = await engine.journal.read((db) =>
      namesIn(dir).some((name) => selectRunIds(db, { project: dir + sep + name, limit: 1 }).length > 0),
    );
    if (inUse || (statIfAny(dir)?.mtimeMs ?? Infinity) > cutoff) continue;
    outcome.bytes += await diskUse(dir);
    await removeAll(dir);
    outcome.demos += 1;
  }
}
