import { removeWorkspace } from '../../git/workspace.ts';
import { claimSlot, releaseSlot } from '../../journal/slots.ts';
import type { Engine } from '../engine.ts';
import { storeOf } from '../project-store.ts';
import type { Recorder } from './recorder.ts';

/** Removes the clones that the run used. One that another run has claimed since is that run's to tidy. */
export async function tidyWorkspaces(engine: Engine, recorder: Recorder): Promise<void> {
  const { info, leaves } = recorder.run;
  const projectsBySlot = new Map<number, Set<string>>();
  for (const { start, attempts } of leaves.values()) {
    if (!start) continue;
    for (const { slot } of attempts) projectsBySlot.set(slot, new Set(projectsBySlot.get(slot)).add(start.project));
  }
  await Promise.all(
    [...projectsBySlot].map(async ([slot, projects]) => {
      if (!(await engine.journal.write((db) => claimSlot(db, info.id, slot)))) return;
      // A clone that will not go is only disk space, and the next use of the slot replaces it.
      await Promise.allSettled([...projects].map((project) => removeWorkspace(storeOf(engine, project), String(slot))));
      await engine.journal.write((db) => releaseSlot(db, info.id, slot));
    }),
  );
}
