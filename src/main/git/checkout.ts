import { randomUUID } from 'node:crypto';
import { rename } from 'node:fs/promises';
import { copyIntoWorkspace } from './copy.ts';
import { workspaceDir } from './slot.ts';
import type { Store } from './store.ts';
import { prepareWorkspace, removeWorkspace } from './workspace.ts';

/** Makes `dir` a clone at `commit` that no pool will ever reuse. Needs the project's lock, or gc could take it half made. */
export async function checkOutTo(
  store: Store,
  dir: string,
  { runId, commit, copies, packages }: { runId: string; commit: string; copies: string[]; packages: string[] },
): ReturnType<typeof copyIntoWorkspace> {
  const slot = `checkout-${randomUUID()}`;
  try {
    await prepareWorkspace(store, slot, { runId, start: commit, packages });
    const copied = await copyIntoWorkspace(store, slot, copies);
    await rename(workspaceDir(store, slot), dir);
    return copied;
  } finally {
    await removeWorkspace(store, slot);
  }
}
