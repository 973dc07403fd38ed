import { agentsTrackedPaths, warnOfWorkLeftInGit } from './clone-git-dir.ts';
import { commitFiles } from './commit-files.ts';
import { explainingDiskErrors, statIfAny } from './disk.ts';
import { noteCapture } from './just-captured.ts';
import { layoutOf } from './layout.ts';
import { mergeOver } from './merge.ts';
import { isNoise } from './noise.ts';
import { isWithin } from './paths.ts';
import { type Scan, scanWorkspace } from './scan.ts';
import { takeInventory } from './setup-inventory.ts';
import { readSlotState, requireSlotState, type SlotState, workspaceDir, writeSlotState } from './slot.ts';
import { pin, runRefs, type Store } from './store.ts';
import { type Blob, commitTree, editTree, listTree } from './trees.ts';

const MESSAGE = 'Result of a task';

/** Spellings of `.git` that some file system honours. Git refuses to check them out. */
const RESERVED = /(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)/i;

/** Commits the workspace's files on the commit that was checked out, less the ignored ones and `copy`'s. */
async function commitWorkspace(
  store: Store,
  slot: string,
  { runId, start, copied, setup }: SlotState,
): Promise<Pick<Scan, 'ignored' | 'survey'> & { commit: string; warnings: string[] }> {
  const { tracked, untracked, ignored, survey } = await scanWorkspace(store, slot, start);
  const added = [...untracked];
  if (ignored.length > 0) {
    // `git add --force` is how an agent says that an ignored file belongs in the change.
    const [layout, staged] = await Promise.all([layoutOf(store, start), agentsTrackedPaths(store, slot)]);
    const roots = new Set(ignored);
    for (const path of staged) {
      if (!layout.files.has(path) && isWithin(roots, path) && !isNoise(layout, path)) added.push(path);
    }
  }

  const warnings: string[] = [];
  const paths = new Map<string, string | undefined>(tracked);
  const brought = new Set([...copied, ...(setup?.made ?? [])]);
  for (const path of added) {
    if (RESERVED.test(path)) warnings.push(`${path} is not in the patch, because git reserves that name.`);
    else if (!isWithin(brought, path)) paths.set(path, undefined);
  }
  const dir = workspaceDir(store, slot);
  return {
    commit: await commitFiles(store, { runId, parent: start, message: MESSAGE, dir, paths }),
    ignored,
    survey,
    warnings,
  };
}

/** The tree `start` with the change from `afterSetup` to `onDisk`, which is the agent's alone. */
async function withoutSetup(
  store: Store,
  start: string,
  afterSetup: string,
  onDisk: string,
): Promise<{ tree: string; warnings: string[] }> {
  const { tree, conflicts } = await mergeOver(store, afterSetup, start, onDisk);
  if (conflicts.length === 0) return { tree, warnings: [] };

  const [merged, before, prepared, now] = await Promise.all([
    listTree(store, tree),
    listTree(store, start),
    listTree(store, afterSetup),
    listTree(store, onDisk),
  ]);
  const invented = [...merged.keys()].filter((path) => !before.has(path) && !now.has(path));
  const edits = invented.map((path): [string, Blob | undefined] => [path, undefined]);
  const warnings = conflicts.map((path) => {
    const madeBySetup = prepared.has(path) && !before.has(path);
    edits.push([path, madeBySetup ? undefined : now.get(path)]);
    return madeBySetup
      ? `The task's edit of ${path} is not in the patch, because setup made that file.`
      : `Setup and the task changed the same part of ${path}, so the patch holds both changes.`;
  });
  return { tree: await editTree(store, tree, edits), warnings };
}

/**
 * Saves the files of a workspace as a commit whose one parent is `start`, or gives `start` if there is no change.
 * It writes nothing to the slot and takes no lock, so it can be repeated, from any process.
 */
export function captureWorkspace(
  store: Store,
  slot: string,
  { runId, start }: { runId: string; start: string },
): Promise<{ commit: string; warnings: string[] }> {
  return explainingDiskErrors(async () => {
    const state = readSlotState(store, slot);
    // No task of this run has worked in the slot since it was last released.
    if (state?.runId !== runId || state.idle) return { commit: start, warnings: [] };
    if (!statIfAny(workspaceDir(store, slot))?.isDirectory()) {
      return { commit: start, warnings: ['The workspace was deleted, so there are no changes to keep.'] };
    }

    const at = performance.now();
    const { commit: onDisk, warnings, survey } = await commitWorkspace(store, slot, state);
    if (survey) noteCapture(store, slot, { runId, survey, at });
    warnings.push(...(await warnOfWorkLeftInGit(store, slot, runId)));
    const afterSetup = state.setup?.commit ?? state.start;
    if (afterSetup === start && state.start === start) return { commit: onDisk, warnings };

    const own = afterSetup === state.start ? undefined : await withoutSetup(store, state.start, afterSetup, onDisk);
    const commit = await commitTree(store, own?.tree ?? onDisk, [start], MESSAGE);
    await pin(store, runRefs(runId), commit);
    return { commit, warnings: [...warnings, ...(own?.warnings ?? [])] };
  });
}

/**
 * Call before `setup`, and call what it returns once setup has succeeded. All that setup writes stays out of the
 * captures, also if it fails or crashes. `key` stands for all that it depends on; see `keepSetup` of
 * `prepareWorkspace`. With no key, what it made is never kept.
 */
export async function beginSetup(store: Store, slot: string): Promise<(key?: string) => Promise<void>> {
  const state = { ...requireSlotState(store, slot), setup: undefined };
  await explainingDiskErrors(async () => writeSlotState(store, slot, { ...state, idle: true }));
  return (key) =>
    explainingDiskErrors(async () => {
      const { commit, ignored } = await commitWorkspace(store, slot, state);
      const copied = new Set(state.copied);
      const made = ignored.filter((path) => !copied.has(path));
      await takeInventory(store, slot, made, copied);
      writeSlotState(store, slot, { ...state, setup: { key, commit, made } });
    });
}
