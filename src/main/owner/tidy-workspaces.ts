// The pool: a slot's clone outlives its run, so that the next one starts in a fraction of a clone's time.
import { unsavedAttempts } from '../../shared/run/model/select.ts';
import type { Run } from '../../shared/run/model/state.ts';
import { listSlots } from '../git/clean-up.ts';
import { lastUseOf } from '../git/slot.ts';
import type { Store } from '../git/store.ts';
import { parkWorkspace, removeWorkspace } from '../git/workspace.ts';
import type { Db } from '../journal/journal.ts';
import type { Recorder } from '../journal/recorder.ts';
import { freeBytes } from '../journal/reserve.ts';
import { claimSlot, releaseSlot, selectSlots } from '../journal/slots.ts';
import type { Engine } from '../storage/engine.ts';
import { listStores, storeOf } from '../storage/project-store.ts';

/** One wide run must not leave dozens of clones behind. */
const POOLED_SLOTS = 8;
const LOW_DISK_BYTES = 2 ** 30;
const LONGEST_IDLE_MS = 14 * 24 * 3600 * 1000;

interface Chore {
  store: Store;
  slot: number;
  keep: boolean;
}

/** Scrubs or removes the clones that the run used, and removes those that no run has used for a long time. */
export async function tidyWorkspaces(engine: Engine, recorder: Recorder): Promise<void> {
  // After a failed write the state may lack an attempt's end, and its clone then holds the only copy of its work.
  recorder.failure.throwIfAborted();
  const { run } = recorder;
  const chores = [...usedBy(engine, run), ...longIdle(engine)];
  if (chores.length === 0) return;
  // A slot that another run has claimed since is that run's to tidy.
  const claimed = await engine.journal.write((db) => {
    releaseIdleSlots(db, run);
    return [...new Set(chores.map(({ slot }) => slot))].filter((slot) => claimSlot(db, run.info.id, slot));
  });
  await Promise.all(
    claimed.map(async (slot) => {
      // A clone that will not go is only disk space, and the next use of the slot replaces it.
      for (const chore of chores.filter((each) => each.slot === slot)) await carryOut(chore).catch(() => undefined);
    }),
  );
  await engine.journal.write((db) => releaseIdleSlots(db, run));
}

/** For a run with no attempt under way: frees all its slots but those that hold unsaved work. */
export function releaseIdleSlots(db: Db, run: Run): void {
  const held = new Set(unsavedAttempts(run).map(({ attempt }) => attempt.slot));
  for (const slot of selectSlots(db, run.info.id)) if (!held.has(slot)) releaseSlot(db, run.info.id, slot);
}

function usedBy(engine: Engine, run: Run): Chore[] {
  const roomy = freeBytes(engine.home) >= LOW_DISK_BYTES;
  const starts = [...run.leaves.values()].flatMap(({ start, attempts }) => (start ? { ...start, attempts } : []));
  return [...Map.groupBy(starts, ({ project }) => project)].flatMap(([project, leaves]) => {
    const slots = new Set(leaves.flatMap(({ attempts }) => attempts.map(({ slot }) => slot)));
    return [...slots].map((slot) => ({ store: storeOf(engine, project), slot, keep: roomy && slot < POOLED_SLOTS }));
  });
}

function longIdle(engine: Engine): Chore[] {
  return listStores(engine).flatMap((store) =>
    listSlots(store)
      .filter((slot) => /^\d+$/.test(slot) && Date.now() - (lastUseOf(store, slot) ?? Date.now()) > LONGEST_IDLE_MS)
      .map((slot) => ({ store, slot: Number(slot), keep: false })),
  );
}

function carryOut({ store, slot, keep }: Chore): Promise<void> {
  return (keep ? parkWorkspace : removeWorkspace)(store, String(slot));
}
