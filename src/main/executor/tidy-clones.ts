// The pool: a slot's clone outlives its run, so that the next one starts in a fraction of a clone's time.

import { listSlots } from '../git/clean-up.ts';
import { lastUseOf, readSlotState } from '../git/slot.ts';
import type { Store } from '../git/store.ts';
import { parkWorkspace, removeWorkspace } from '../git/workspace.ts';
import { freeBytes } from '../journal/reserve.ts';
import { claimSlot, releaseSlots } from '../journal/slots.ts';
import type { Engine } from '../storage/engine.ts';
import { listStores } from '../storage/project-store.ts';

/** One wide run must not leave dozens of clones behind. */
const POOLED_SLOTS = 8;
const LOW_DISK_BYTES = 2 ** 30;
const LONGEST_IDLE_MS = 14 * 24 * 3600 * 1000;

interface Chore {
  store: Store;
  slot: number;
  isPooled: boolean;
}

/** Scrubs or removes the clones that the run used last, and removes those that no run has used for a long time. */
export async function tidyClones(engine: Engine, runId: string, keep: string[]): Promise<void> {
  const chores = choresAfter(engine, runId);
  // A slot that another run has claimed since is that run's to tidy.
  const claimed = await engine.journal.write((db) => {
    releaseSlots(db, runId, keep);
    return [...new Set(chores.map(({ slot }) => slot))].filter((slot) => claimSlot(db, runId, slot));
  });
  await Promise.all(
    claimed.map(async (slot) => {
      for (const { store, isPooled } of chores.filter((each) => each.slot === slot)) {
        // A clone that will not go is only disk space, and the next use of the slot replaces it.
        await (isPooled ? parkWorkspace : removeWorkspace)(store, String(slot)).catch(() => undefined);
      }
    }),
  );
  if (claimed.length > 0) await engine.journal.writeUnsynced((db) => releaseSlots(db, runId, keep));
}

function choresAfter(engine: Engine, runId: string): Chore[] {
  const isRoomy = freeBytes(engine.home) >= LOW_DISK_BYTES;
  return listStores(engine).flatMap((store) =>
    listSlots(store).flatMap((name) => {
      if (!/^\d+$/.test(name)) return [];
      const slot = Number(name);
      // One with no state was being prepared when its owner died.
      const lastRunId = readSlotState(store, name)?.runId ?? runId;
      if (lastRunId === runId) return { store, slot, isPooled: isRoomy && slot < POOLED_SLOTS };
      const isLongIdle = Date.now() - (lastUseOf(store, name) ?? Date.now()) > LONGEST_IDLE_MS;
      return isLongIdle ? { store, slot, isPooled: false } : [];
    }),
  );
}
