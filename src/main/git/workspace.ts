import { mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { readCheckedOut } from './checked-out.ts';
import { GIT_DIR_LAYOUT, writeCloneGitDir } from './clone-git-dir.ts';
import { explainingDiskErrors, overwrite, removeAll, statIfAny } from './disk.ts';
import { type Survey, takeSurvey } from './just-captured.ts';
import { type Layout, layoutOf } from './layout.ts';
import { mergeOver } from './merge.ts';
import { noiseRules } from './noise.ts';
import { holds } from './obstacles.ts';
import { encode, parentsOf } from './paths.ts';
import { restoreFiles } from './restore.ts';
import { removeStrays } from './scrub.ts';
import { restoreInventory } from './setup-inventory.ts';
import { isDependencyFile } from './setup-key.ts';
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
import { commitTree, listTree } from './trees.ts';

interface Preparation {
  runId: string;
  start: string;
  /** Keep what `setup` made in this slot, if it was recorded under the same key. */
  keepSetup?: string;
}

/** A task that changed a lock file has probably installed something, which its successor must not inherit. */
async function changedDependencies(store: Store, slot: string, afterSetup: string): Promise<boolean> {
  const files = [...(await listTree(store, afterSetup))].filter(([path]) => isDependencyFile(path));
  for (const [path, blob] of files) if (!(await holds(workspaceDir(store, slot), path, blob))) return true;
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
  // It left nothing here, so its effect is elsewhere, where nothing shows whether that has lasted.
  if (setup.made.length === 0 && setup.commit === last.start) return undefined;
  const isUnusable = (path: string) =>
    layout.folders.has(path) || [...parentsOf(path), path].some((part) => layout.files.has(part));
  if (setup.made.some(isUnusable)) return undefined;
  if (await changedDependencies(store, slot, setup.commit)) return undefined;
  if (!(await restoreInventory(store, slot, setup.made))) return undefined;
  if (setup.commit === last.start) return { ...setup, commit: start };

  const { tree, conflicts } = await mergeOver(store, last.start, start, setup.commit);
  if (conflicts.length > 0) return undefined;
  const commit = await commitTree(store, tree, [start], 'Setup');
  await pin(store, runRefs(runId), commit);
  return { ...setup, commit };
}

/** What is known of the files that a slot's last task left. */
interface Leftovers extends SlotState {
  survey?: Survey;
}

/** Removes what the last task left. True if the files are then those of `start`, with no need for git. */
async function reuseFiles(
  store: Store,
  slot: string,
  last: Leftovers,
  start: string,
  keep: string[],
): Promise<boolean> {
  const checkedOut = readCheckedOut(store, slot, last.start);
  const reuse = { rewritten: GIT_DIR_LAYOUT, checkedOut, survey: last.survey };
  const intact = await removeStrays(store, slot, await layoutOf(store, start), keep, reuse);
  if (!checkedOut) return false;
  if (start === last.start && (await restoreFiles(store, slot, checkedOut, intact))) return true;
  // All that is left is known to be untouched. Git takes that on trust from an index that is a second newer.
  const later = Date.now() / 1000 + 1;
  utimesSync(privatePath(store, slot, 'index'), later, later);
  return false;
}

/** Makes the slot hold exactly `start`. With `last`, it reuses the files of the task before. */
async function checkOut(store: Store, slot: string, preparation: Preparation, last?: Leftovers): Promise<boolean> {
  const { runId, start } = preparation;
  const layout = await layoutOf(store, start);
  const setup = last && (await carrySetup(store, slot, last, preparation, layout));
  let isRestored = false;
  if (last) {
    isRestored = await reuseFiles(store, slot, last, start, setup?.made ?? []);
  } else {
    await removeWorkspace(store, slot);
    mkdirSync(workspaceDir(store, slot), { recursive: true });
    mkdirSync(privatePath(store, slot), { recursive: true });
  }

  const excludes = noiseRules(layout) + readSourceNotes(store, runId).excludes;
  const privateFiles = { commondir: `${storePath(store)}\n`, HEAD: `${start}\n`, excludes };
  for (const [name, text] of Object.entries(privateFiles)) overwrite(privatePath(store, slot, name), encode(text));
  const git = slotGit(store, slot).with({
    config: { 'checkout.workers': '0', 'checkout.thresholdForParallelism': '1000' },
  });
  if (!isRestored) await git.run(['read-tree', '--reset', '-u', start]);
  writeCloneGitDir(store, slot, runId, start);

  if (setup && setup.commit !== start) {
    // On a copy, because the slot's index must go on describing `start`.
    await using scratch = storeScratch(store);
    const index = join(scratch.dir, 'index');
    copyIndex(privatePath(store, slot, 'index'), index);
    await git.withIndex(index).run(['read-tree', '--reset', '-u', setup.commit]);
  }
  writeSlotState(store, slot, { runId, start, copied: [], setup });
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
    const survey = takeSurvey(store, slot, last);
    clearSlotState(store, slot);
    if (last && statIfAny(workspaceDir(store, slot))?.isDirectory()) {
      // A task can leave a folder in a state that no scrub mends, and a new clone mends all of them.
      const keptSetup = await checkOut(store, slot, preparation, { ...last, survey }).catch(() => undefined);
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

/** Readies a slot to wait for another run: only tracked files and what setup made stay, and nothing that was copied. */
export async function parkWorkspace(store: Store, slot: string): Promise<void> {
  const state = readSlotState(store, slot);
  const dir = workspaceDir(store, slot);
  if (!state || !statIfAny(dir)?.isDirectory()) return removeWorkspace(store, slot);
  try {
    const setup = state.setup?.key && (await restoreInventory(store, slot, state.setup.made)) ? state.setup : undefined;
    await removeStrays(store, slot, await layoutOf(store, setup?.commit ?? state.start), setup?.made ?? []);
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
