import { isWithin } from './paths.ts';
import { scanWorkspace } from './scan.ts';
import { readSlotState, slotGit } from './slot.ts';
import type { Store } from './store.ts';

/**
 * The files that a task at work has changed so far, for show. Unlike a capture it commits nothing, and
 * passes over every file that setup wrote.
 */
export async function changedSoFar(store: Store, slot: string): Promise<string[]> {
  const state = readSlotState(store, slot);
  if (!state || state.idle) return [];
  const { start, copied, packages, setup } = state;
  const { tracked, untracked } = await scanWorkspace(store, slot, start);
  const bySetup =
    setup && setup.commit !== start
      ? await slotGit(store, slot).fields(['diff-tree', '-r', '-z', '--name-only', start, setup.commit])
      : [];
  const supplied = new Set([...copied, ...packages, ...(setup?.made ?? []), ...bySetup]);
  return [...tracked.keys(), ...untracked].filter((path) => !isWithin(supplied, path));
}
