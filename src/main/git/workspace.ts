import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { FanfoldError } from '../../shared/problem.ts';
import { GIT_DIR_LAYOUT, writeCloneGitDir } from './clone-git-dir.ts';
import { explainingDiskErrors, overwrite, readIfAny, removeAll, statIfAny } from './disk.ts';
import { removeAdditions } from './inventory.ts';
import { type Layout, layoutOf } from './layout.ts';
import { caseCollisions, ignoresCase } from './letter-case.ts';
import { mergeOver } from './merge.ts';
import { noiseRules } from './noise.ts';
import { holds } from './obstacles.ts';
import { asIgnorePattern, encode, parentsOf } from './paths.ts';
import { removeUntracked } from './remove-untracked.ts';
import {
  clearSlotState,
  privatePath,
  readSlotState,
  type SlotState,
  slotGit,
  workspaceDir,
  writeSlotState,
} from './slot.ts';
import { readSourceNotes } from './source-notes.ts';
import { pin, runRefs, type Store, storePath, storeScratch } from './store.ts';
import { copyIndex } from './temporary.ts';
import { commitTree } from './trees.ts';

interface Preparation {
  runId: string;
  start: string;
  /** Keep what `setup` made in this slot, if it was recorded under the same key. */
  keepSetup?: string;
  /** The folders that are for copies of the user's packages. They are left as they are, for `syncPackages`. */
  packages?: string[];
  /** See `SlotState`. */
  anchor?: string;
}

/** Removes what the last task added to what setup made. False if it changed or removed any of that. */
async function restoreSetup(store: Store, slot: string, made: string[]): Promise<boolean> {
  const inventory = new Map<string, string>(JSON.parse(readIfAny(privatePath(store, slot, 'inventory.json')) ?? ''));
  return (await removeAdditions(workspaceDir(store, slot), made, inventory)).size === 0;
}

function refuseCollisions(dir: string, { files }: Layout): void {
  const collisions = ignoresCase(dir) ? [...caseCollisions(files.keys())] : [];
  if (collisions.length === 0) return;
  throw new FanfoldError('conflict', {
    message: `${collisions.map((pair) => pair.join(' and ')).join(', ')} differ only in case, which this disk ignores.`,
    next: 'Have one of the tasks that made them choose another name.',
    files: collisions.flat(),
  });
}

/** A task that changed a lock file has probably installed something, which its successor must not inherit. */
async function changedDependencies(store: Store, slot: string, afterSetup: string): Promise<boolean> {
  const { manifests } = await layoutOf(store, afterSetup);
  for (const [path, blob] of manifests) if (!(await holds(workspaceDir(store, slot), path, blob))) return true;
  return false;
}

/** What setup made for the slot's last task, carried over to the new start, unless the two collide. */
async function carrySetup(
  store: Store,
  slot: string,
  last: SlotState,
  { runId, start, keepSetup }: Preparation,
  layout: Layout,
): Promise<SlotState['setup']> {
  const { setup } = last;
  if (!setup?.key || setup.key !== keepSetup) return undefined;
  // A setup that wrote nothing in the clone had its effect elsewhere. That cannot be checked, so it runs again.
  if (setup.made.length === 0 && setup.commit === last.start) return undefined;
  const isUnusable = (path: string) =>
    layout.folders.has(path) || [...parentsOf(path), path].some((part) => layout.files.has(part));
  if (setup.made.some(isUnusable)) return undefined;
  if (await changedDependencies(store, slot, setup.commit)) return undefined;
  if (!(await restoreSetup(store, slot, setup.made))) return undefined;
  if (setup.commit === last.start) return { ...setup, commit: start };

  const { tree, conflicts } = await mergeOver(store, last.start, start, setup.commit);
  if (conflicts.length > 0) return undefined;
  const commit = await commitTree(store, tree, [start], 'Setup');
  await pin(store, runRefs(runId), commit);
  return { ...setup, commit };
}

/** Makes the slot hold exactly `start`. With `last`, it reuses the files of the task before. */
async function checkOut(store: Store, slot: string, preparation: Preparation, last?: SlotState): Promise<boolean> {
  const { runId, start, anchor, packages = [] } = preparation;
  const layout = await layoutOf(store, start);
  const setup = last && (await carrySetup(store, slot, last, preparation, layout));
  if (last) {
    await removeUntracked(store, slot, layout, setup?.made ?? packages, GIT_DIR_LAYOUT);
  } else {
    await removeWorkspace(store, slot);
    mkdirSync(workspaceDir(store, slot), { recursive: true });
    mkdirSync(privatePath(store, slot), { recursive: true });
  }

  const ofPackages = packages.map((path) => `${asIgnorePattern(path)}\n`).join('');
  const excludes = noiseRules(layout) + readSourceNotes(store, runId).excludes + ofPackages;
  const privateFiles = {
    commondir: `${relative(privatePath(store, slot), storePath(store))}\n`,
    HEAD: `${start}\n`,
    excludes,
  };
  for (const [name, text] of Object.entries(privateFiles)) overwrite(privatePath(store, slot, name), encode(text));
  const git = slotGit(store, slot).with({
    config: { 'checkout.workers': '0', 'checkout.thresholdForParallelism': '1000' },
  });
  await git.run(['read-tree', '--reset', '-u', start]);
  writeCloneGitDir(store, slot, runId, start, ofPackages);
  refuseCollisions(workspaceDir(store, slot), layout);

  if (setup && setup.commit !== start) {
    // On a copy, because the slot's index must go on describing `start`.
    await using scratch = storeScratch(store);
    const index = join(scratch.dir, 'index');
    copyIndex(privatePath(store, slot, 'index'), index);
    await git.withIndex(index).run(['read-tree', '--reset', '-u', setup.commit]);
  }
  writeSlotState(store, slot, { runId, start, anchor, copied: [], packages, setup });
  return setup !== undefined;
}

/** Makes the slot an independent clone at `start`: a new one, or the one that is there, made equal to a new one. */
export function prepareWorkspace(
  store: Store,
  slot: string,
  preparation: Preparation,
): Promise<{ keptSetup: boolean }> {
  return explainingDiskErrors(async () => {
    const last = readSlotState(store, slot);
    clearSlotState(store, slot);
    if (last && statIfAny(workspaceDir(store, slot))?.isDirectory()) {
      // A task can leave the folder in a state that cleaning cannot repair. Then a new clone is made below.
      const keptSetup = await checkOut(store, slot, preparation, last).catch(() => undefined);
      if (keptSetup !== undefined) return { keptSetup };
    }
    try {
      return { keptSetup: await checkOut(store, slot, preparation) };
    } catch (error) {
      // On a full disk, half a clone would take the room that other tasks need to save their work.
      await removeWorkspace(store, slot);
      throw error;
    }
  });
}

/** Readies a slot to wait for another run: only tracked files, packages and what setup made stay, and no copied file. */
export async function parkWorkspace(store: Store, slot: string): Promise<void> {
  const state = readSlotState(store, slot);
  const dir = workspaceDir(store, slot);
  if (!state || !statIfAny(dir)?.isDirectory()) return removeWorkspace(store, slot);
  try {
    const setup = state.setup?.key && (await restoreSetup(store, slot, state.setup.made)) ? state.setup : undefined;
    await removeUntracked(
      store,
      slot,
      await layoutOf(store, setup?.commit ?? state.start),
      setup?.made ?? state.packages,
    );
    writeSlotState(store, slot, { ...state, copied: [], setup, idle: true });
  } catch {
    await removeWorkspace(store, slot);
  }
}

export function removeWorkspace(store: Store, slot: string): Promise<void> {
  return explainingDiskErrors(async () => {
    // The state goes first, so that a half-removed workspace is never captured as a task's deletions.
    clearSlotState(store, slot);
    await removeAll(workspaceDir(store, slot));
    await removeAll(privatePath(store, slot));
  });
}
