import { writeFileSync } from 'node:fs';
import type { Kept } from '../../shared/run/model/events.ts';
import { agentsTrackedPaths, keepAgentGit, readAgentGit } from './agent-git.ts';
import { commitFiles } from './commit-files.ts';
import { explainingDiskErrors, statIfAny } from './disk.ts';
import { keepIgnoredFiles } from './ignored-files.ts';
import { takeInventory } from './inventory.ts';
import { layoutOf } from './layout.ts';
import { mergeOver, treeOf } from './merge.ts';
import { replayOnAnchor } from './moved-head.ts';
import { isNoise } from './noise.ts';
import { isWithin, RESERVED_NAME } from './paths.ts';
import { scanWorkspace } from './scan.ts';
import { privatePath, readSlotState, requireSlotState, type SlotState, workspaceDir, writeSlotState } from './slot.ts';
import { pin, runRefs, type Store } from './store.ts';
import { type Blob, commitTree, editTree, listTree } from './trees.ts';

export interface Capture {
  commit: string;
  kept?: Kept;
  /** The files in which `commit` has markers, because the agent worked on another commit than it was given. */
  conflicts?: string[];
  /** The workspace has been deleted, and its work with it. */
  isGone?: true;
  warnings: string[];
}

const MESSAGE = 'Result of a task';
const MOVED =
  'The agent moved to another commit. Its patch has only what it changed there, so the work that it started from stays.';

/** Commits the workspace's files on the commit that was checked out, less the ignored ones and `copy`'s. */
async function commitWorkspace(
  store: Store,
  slot: string,
  { runId, start, copied, packages, setup }: SlotState,
): Promise<{ commit: string; ignored: string[]; known: Set<string>; warnings: string[] }> {
  const dir = workspaceDir(store, slot);
  const { tracked, untracked, ignored } = await scanWorkspace(store, slot, start);
  const supplied = new Set([...copied, ...packages, ...(setup?.made ?? [])]);
  const added = [...untracked];
  if (ignored.some((path) => !isWithin(supplied, path))) {
    // `git add --force` is how an agent says that an ignored file belongs in the change.
    const [layout, staged] = await Promise.all([layoutOf(store, start), agentsTrackedPaths(store, dir)]);
    const roots = new Set(ignored);
    for (const path of staged) {
      if (!layout.files.has(path) && isWithin(roots, path) && !isNoise(layout, path)) added.push(path);
    }
  }

  const warnings: string[] = [];
  const paths = new Map<string, string | undefined>(tracked);
  for (const path of added) {
    if (RESERVED_NAME.test(path)) warnings.push(`${path} is not in the patch, because git reserves that name.`);
    else if (!isWithin(supplied, path)) paths.set(path, undefined);
  }
  return {
    commit: await commitFiles(store, { runId, parent: start, message: MESSAGE, dir, paths }),
    ignored,
    known: new Set([...supplied, ...paths.keys()]),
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
): Promise<Capture> {
  return explainingDiskErrors(async () => {
    const state = readSlotState(store, slot);
    // No task of this run has worked in the slot since it was last released.
    if (state?.runId !== runId || state.idle) return { commit: start, warnings: [] };
    const dir = workspaceDir(store, slot);
    if (!statIfAny(dir)?.isDirectory()) return { commit: start, isGone: true, warnings: [] };
    const anchor = state.anchor ?? state.start;
    const [{ commit: onDisk, warnings, ...rest }, git, layout] = await Promise.all([
      commitWorkspace(store, slot, state),
      readAgentGit(store, dir, runId, anchor),
      layoutOf(store, state.start),
    ]);
    const ignored = await keepIgnoredFiles(store, { runId, dir, layout, ...rest });
    warnings.push(...ignored.warnings, ...(git?.warnings ?? []));
    async function save(tree: string): Promise<string> {
      const commit = await commitTree(store, tree, [start], MESSAGE);
      await pin(store, runRefs(runId), commit);
      return commit;
    }

    const afterSetup = state.setup?.commit ?? state.start;
    const own = afterSetup === state.start ? undefined : await withoutSetup(store, state.start, afterSetup, onDisk);
    warnings.push(...(own?.warnings ?? []));
    const files = own || state.start !== start ? await save(own?.tree ?? onDisk) : onDisk;
    if (!git) return { commit: files, warnings, ...(ignored.commit && { kept: { ignored: ignored.commit } }) };

    const replayed = git.movedTo && (await replayOnAnchor(store, { anchor, movedTo: git.movedTo, files }));
    const isReplayed = replayed && replayed.tree !== (await treeOf(store, files));
    if (isReplayed) warnings.push(MOVED);
    const conflicts = replayed && replayed.conflicts.length > 0 ? replayed.conflicts : undefined;
    // With conflicts, a resumed session must start from the files with the markers, not from those that it left.
    const keptGit = { dir: await keepAgentGit(store, dir, runId), ...(!conflicts && { left: { files, anchor } }) };
    return {
      commit: isReplayed ? await save(replayed.tree) : files,
      kept: { ignored: ignored.commit, git: keptGit },
      conflicts,
      warnings,
    };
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
      const packages = new Set(state.packages);
      const made = [...packages, ...ignored.filter((path) => !copied.has(path) && !isWithin(packages, path))];
      const inventory = key ? await takeInventory(workspaceDir(store, slot), made, copied) : [];
      writeFileSync(privatePath(store, slot, 'inventory.json'), JSON.stringify([...inventory]));
      writeSlotState(store, slot, { ...state, setup: { key, commit, made } });
    });
}
