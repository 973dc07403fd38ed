// A slot is a workspace and, outside it, a private git folder with an index of the files as they were checked out.
// Nothing in the workspace's own `.git` is trusted, since the agent may do anything to it.
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { FanfoldError, ignoringErrors } from '../../shared/problem.ts';
import { statIfAny } from './disk.ts';
import { safeName } from './paths.ts';
import { Git } from './run-git.ts';
import type { Store } from './store.ts';

const SlotState = z.object({
  runId: z.string(),
  /** The commit that was checked out. */
  start: z.string(),
  /** Set while the files hold no work of a task: during setup, and in the pool. */
  idle: z.boolean().optional(),
  /** The commit that the agent's branch began on, if its session goes on with the `.git` that it left. */
  anchor: z.string().optional(),
  /** The files that `copy` supplied. */
  copied: z.array(z.string()),
  /** The folders that are copies of the user's packages. */
  packages: z.array(z.string()).default([]),
  setup: z
    .object({
      key: z.string().optional(),
      /** `start` with what setup wrote, as far as git sees it. */
      commit: z.string(),
      /** The ignored files and folders that setup made. */
      made: z.array(z.string()),
    })
    .optional(),
});
export type SlotState = z.output<typeof SlotState>;

export function clonesDir(store: Store): string {
  return store.clones ?? join(store.dir, 'workspaces');
}

export function workspaceDir(store: Store, slot: string): string {
  return join(clonesDir(store), safeName(slot));
}

export function privatePath(store: Store, slot: string, name = ''): string {
  return join(store.dir, 'slots', safeName(slot), name);
}

export function slotGit(store: Store, slot: string): Git {
  return Git.sealed(privatePath(store, slot))
    .inFolder(workspaceDir(store, slot))
    .with({ config: { 'core.excludesFile': privatePath(store, slot, 'excludes') } });
}

/** Absent unless the workspace was prepared to the end. */
export function readSlotState(store: Store, slot: string): SlotState | undefined {
  return ignoringErrors(() =>
    SlotState.parse(JSON.parse(readFileSync(privatePath(store, slot, 'state.json'), 'utf8'))),
  );
}

/** In milliseconds since 1970. */
export function lastUseOf(store: Store, slot: string): number | undefined {
  return statIfAny(privatePath(store, slot))?.mtimeMs;
}

export function requireSlotState(store: Store, slot: string): SlotState {
  const state = readSlotState(store, slot);
  if (state) return state;
  throw new FanfoldError('workspace', {
    message: `The workspace ${workspaceDir(store, slot)} is not ready.`,
    next: 'Run the task again.',
  });
}

export function writeSlotState(store: Store, slot: string, state: SlotState): void {
  const file = privatePath(store, slot, 'state.json');
  // Removed first: a file that is overwritten in place could have its old content after a power cut.
  rmSync(`${file}.new`, { force: true });
  writeFileSync(`${file}.new`, JSON.stringify(state));
  renameSync(`${file}.new`, file);
}

export function clearSlotState(store: Store, slot: string): void {
  rmSync(privatePath(store, slot, 'state.json'), { force: true });
}
