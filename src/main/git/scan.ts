import { join } from 'node:path';
import { inspector } from './disk.ts';
import { type Layout, layoutOf } from './layout.ts';
import { folded, ignoresCase } from './letter-case.ts';
import { isWithin, parentsOf } from './paths.ts';
import { isLinkedWorktree } from './repository.ts';
import type { Git } from './run-git.ts';
import { privatePath, readSlotState, slotGit, workspaceDir } from './slot.ts';
import { type Store, storeScratch } from './store.ts';
import { copyIndex } from './temporary.ts';
import { editIndex, MODE, writeBlob } from './trees.ts';

/** How a workspace differs from what was checked out. */
export interface Scan {
  /** Changed files, with the mode they have now. */
  tracked: Map<string, string>;
  untracked: string[];
  /** Files and whole folders. */
  ignored: string[];
}

const PLACEHOLDER = '.fanfold-placeholder';

async function readStatus(git: Git): Promise<Scan & { repositories: string[] }> {
  const args = ['status', '--porcelain=v2', '-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
  const scan: Scan = { tracked: new Map(), untracked: [], ignored: [] };
  const repositories: string[] = [];
  for (const record of await git.fields(args)) {
    if (record.startsWith('! ')) scan.ignored.push(record.slice(2).replace(/\/$/, ''));
    else if (!record.startsWith('? ')) {
      const fields = record.split(' ');
      const path = fields.slice(8).join(' ');
      if (!path.endsWith(`/${PLACEHOLDER}`)) scan.tracked.set(path, fields[5] ?? MODE.none);
    } else if (record.endsWith('/')) repositories.push(record.slice(2, -1));
    else scan.untracked.push(record.slice(2));
  }
  return { ...scan, repositories };
}

/** Git finds a file under its old name too where case is ignored, so it misses that half of a rename. */
function withCaseRenames(scan: Scan, dir: string, layout: Layout): Scan {
  if (scan.untracked.length === 0 || !ignoresCase(dir)) return scan;
  const inspect = inspector(dir);
  const [files, folders] = [
    scan.untracked,
    scan.untracked.flatMap(parentsOf).filter((path) => !layout.folders.has(path)),
  ];
  const respelled = new Set([...files, ...folders].map(folded));
  for (const path of layout.files.keys()) {
    if (isWithin(respelled, folded(path)) && !inspect(path)) scan.tracked.set(path, MODE.none);
  }
  return scan;
}

export async function scanWorkspace(store: Store, slot: string, start: string): Promise<Scan> {
  return withCaseRenames(await scanFolder(store, slot), workspaceDir(store, slot), await layoutOf(store, start));
}

/** One walk of the folder, and one more for each level of repositories that the agent made inside it. */
async function scanFolder(store: Store, slot: string): Promise<Scan> {
  const inspect = inspector(workspaceDir(store, slot));
  const opened = new Set<string>();
  const unopened = ({ tracked, repositories }: Awaited<ReturnType<typeof readStatus>>) =>
    [...repositories, ...[...tracked.keys()].filter((path) => inspect(`${path}/.git`))].filter(
      (path) => !opened.has(path) && !isLinkedWorktree(join(workspaceDir(store, slot), path)),
    );

  let scan = await readStatus(slotGit(store, slot));
  if (unopened(scan).length === 0) return scan;

  // Git stops at a nested repository, unless the index has a file in it. Then the outer ignore rules hold there.
  await using scratch = storeScratch(store);
  const index = join(scratch.dir, 'index');
  copyIndex(privatePath(store, slot, 'index'), index);
  const git = slotGit(store, slot).withIndex(index);
  const empty = { mode: MODE.file, id: await writeBlob(store, Buffer.alloc(0)) };
  for (let folders = unopened(scan); folders.length > 0; folders = unopened(scan)) {
    for (const folder of folders) opened.add(folder);
    await editIndex(
      git,
      folders.map((folder) => [`${folder}/${PLACEHOLDER}`, empty]),
    );
    scan = await readStatus(git);
  }
  return scan;
}

/**
 * The files that a running task has changed so far, for display. Unlike a capture it commits nothing, and
 * skips every file that setup wrote.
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
