// The only code that writes to the user's working tree.

import { chmodSync, constants, mkdirSync, readFileSync, renameSync, rmdirSync, statSync } from 'node:fs';
import { open, rename, rm, symlink, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { FanfoldError } from '../../shared/problem.ts';
import type { WritePoint } from '../process/crash-point.ts';
import { attributeOptions } from '../process/platform.ts';
import { runTool } from '../process/run-program.ts';
import type { Rewrite, Step, Version } from './apply-record.ts';
import { blockingParent, flushFolder, forEachPaced, inspector, namesIn, statIfAny } from './disk.ts';
import { caseResolver } from './letter-case.ts';
import { contentsOf, holds } from './obstacles.ts';
import { isWithin, onDisk, parentsOf } from './paths.ts';
import { type Store, storeScratch } from './store.ts';
import { type Difference, MODE, writeOut } from './trees.ts';

export type OnPoint = (point: WritePoint, path?: string) => void;

type Folders = Map<string, number>;

/** The temporary name of the file being written. Files are written one at a time, so recovery has one name to find. */
function draftBeside(path: string): string {
  return `${path.slice(0, path.lastIndexOf('/') + 1)}.fanfold-apply.tmp`;
}

function withMode(permissions: number, mode: string): number {
  if (((permissions & 0o100) !== 0) === (mode === MODE.program)) return permissions;
  return mode === MODE.program ? permissions | 0o100 | ((permissions & 0o444) >> 2) : permissions & ~0o111;
}

/** Notes the permissions and folders that git's trees do not hold. A file keeps its permissions. */
export async function describeRewrite(
  top: string,
  { before, after }: Pick<Rewrite, 'before' | 'after'>,
  changes: Difference[],
): Promise<Rewrite> {
  const inspect = inspector(top);
  const folders: Folders = new Map();
  const steps: Step[] = [];
  await forEachPaced(changes, ({ path, from, to }) => {
    const stats = inspect(path);
    for (const folder of [...parentsOf(path), ...(stats?.isDirectory() ? contentsOf(top, path).folders : [])]) {
      const found = folders.has(folder) ? undefined : inspect(folder);
      if (found?.isDirectory()) folders.set(folder, found.mode & 0o7777);
    }
    const permissions = stats?.isFile() ? stats.mode & 0o7777 : undefined;
    const inherits = to && to.mode !== MODE.link && permissions !== undefined;
    steps.push({
      path,
      from: from && { ...from, permissions },
      to: inherits ? { ...to, permissions: withMode(permissions, to.mode) } : to,
    });
  });
  return { before, after, steps, folders: [...folders] };
}

function changedMeanwhile(path: string): FanfoldError {
  return new FanfoldError('conflict', {
    message: `${path} changed while files were being written, so they were all put back.`,
    next: 'Try again.',
    files: [path],
  });
}

function makeFolder(top: string, folder: string, known: Folders): void {
  if (statIfAny(onDisk(top, folder))) {
    // On a disk that ignores case, it may still have its old spelling.
    if (!inspector(top)(folder)) renameSync(onDisk(top, caseResolver(top)(folder)), onDisk(top, folder));
    return;
  }
  mkdirSync(onDisk(top, folder));
  const permissions = known.get(folder);
  if (permissions !== undefined) chmodSync(onDisk(top, folder), permissions);
}

/** Node can copy none of these. What this user may not set, such as another's ownership, must not stop the apply. */
async function copyAttributes(from: string | Buffer, to: string | Buffer): Promise<void> {
  if (!attributeOptions || typeof from !== 'string' || typeof to !== 'string' || !statIfAny(from)?.isFile()) return;
  await runTool('cp', [...attributeOptions, '--', from, to], '/', [1]);
}

async function writeDraft(
  draft: string | Buffer,
  source: string,
  { mode, permissions }: Version,
  replaced: string | Buffer,
): Promise<void> {
  await rm(draft, { force: true });
  if (mode === MODE.link) return symlink(readFileSync(source), draft);
  const wanted = permissions ?? withMode(statSync(source).mode & 0o777, mode);
  // Made empty and private first, so that a secret is never readable by others on its way.
  await using handle = await open(draft, constants.O_CREAT | constants.O_EXCL | constants.O_WRONLY, 0o600);
  await copyAttributes(replaced, draft);
  // On macOS that has copied the content too. This also makes the file's time the present.
  await handle.truncate();
  await using content = await open(source);
  for await (const chunk of content.createReadStream({ autoClose: false })) await handle.writeFile(chunk);
  await handle.chmod(wanted);
  await handle.sync();
}

/** Takes one step, or returns false if the path is not as the step expects. `blobs` holds the contents by id. */
async function takeStep(top: string, step: Step, blobs: string, known: Folders, onPoint?: OnPoint): Promise<boolean> {
  const { path, from, to } = step;
  if (!to) {
    if (!(await holds(top, path, from))) return false;
    await unlink(onDisk(top, path));
    onPoint?.('deleted', path);
    return true;
  }
  if (blockingParent(top, path)) return false;
  if (statIfAny(onDisk(top, path))?.isDirectory()) {
    const { folders, files } = contentsOf(top, path);
    if (files.length > 0) return false;
    for (const folder of folders.reverse()) rmdirSync(onDisk(top, folder));
  }
  for (const folder of parentsOf(path)) makeFolder(top, folder, known);
  const draft = onDisk(top, draftBeside(path));
  await writeDraft(draft, join(blobs, to.id), to, onDisk(top, path));
  onPoint?.('drafted', path);
  // Checked just before the write, so that an editor has the least time to save in between.
  if (!(await holds(top, path, from))) {
    await unlink(draft);
    return false;
  }
  await rename(draft, onDisk(top, path));
  onPoint?.('renamed', path);
  return true;
}

/** Takes the steps, deletions first, and calls `onBlocked` for each that cannot be taken. */
async function takeSteps(
  store: Store,
  steps: Step[],
  known: Folders,
  onBlocked: (path: string) => void,
  onPoint?: OnPoint,
): Promise<void> {
  await using blobs = storeScratch(store);
  const ids = new Set(steps.flatMap(({ to }) => to?.id ?? []));
  await writeOut(
    store,
    blobs.dir,
    [...ids].map((id) => [id, { mode: MODE.file, id }]),
  );
  for (const step of [...steps.filter(({ to }) => !to), ...steps.filter(({ to }) => to)]) {
    if (!(await takeStep(store.top, step, blobs.dir, known, onPoint))) onBlocked(step.path);
  }
}

/** Around `paths`, brings back the `known` folders, removes the other empty ones and flushes them all. */
async function settleFolders(top: string, paths: string[], known: Folders): Promise<void> {
  const parents = new Set(paths.flatMap(parentsOf));
  const isFolder = (folder: string) => inspector(top)(folder)?.isDirectory();
  for (const folder of [...parents].sort().reverse()) {
    const empty = isFolder(folder) && namesIn(onDisk(top, folder)).length === 0;
    if (empty && !known.has(folder)) rmdirSync(onDisk(top, folder));
  }
  const roots = new Set(paths);
  for (const folder of [...known.keys()].sort()) {
    const concerned = parents.has(folder) || isWithin(roots, folder);
    if (concerned && !blockingParent(top, folder)) makeFolder(top, folder, known);
  }
  for (const folder of ['.', ...parents]) if (isFolder(folder)) await flushFolder(onDisk(top, folder));
}

/** Makes the change. `restoring` names folders that must be there afterwards, even if empty. */
export async function rewrite(
  store: Store,
  { steps }: Rewrite,
  restoring: Rewrite['folders'],
  onPoint?: OnPoint,
): Promise<void> {
  const known = new Map(restoring);
  const stop = (path: string) => {
    throw changedMeanwhile(path);
  };
  await takeSteps(store, steps, known, stop, onPoint);
  await settleFolders(
    store.top,
    steps.map(({ path }) => path),
    known,
  );
  onPoint?.('written');
}

/** Takes back as much of the change as was made. Returns the files that someone has edited since, which stay. */
export async function rollBack(store: Store, { steps, folders }: Rewrite): Promise<string[]> {
  const { top } = store;
  const kept: string[] = [];
  const back: Step[] = [];
  for (const { path, from, to } of steps) {
    if (!blockingParent(top, path)) await rm(onDisk(top, draftBeside(path)), { force: true });
    if (await holds(top, path, from)) continue;
    if (await holds(top, path, to)) back.push({ path, from: to, to: from });
    else kept.push(path);
  }
  const known = new Map(folders);
  await takeSteps(store, back, known, (path) => kept.push(path));
  await settleFolders(
    top,
    steps.map(({ path }) => path),
    known,
  );
  return kept;
}
