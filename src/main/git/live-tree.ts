import { existsSync, lstatSync, readFileSync, readlinkSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { hasCode, messageOf, toProblem } from '../../shared/problem.ts';
import { forEachPaced, inspector, isFileOrLink } from './disk.ts';
import { caseResolver, ignoresCase } from './letter-case.ts';
import { withoutPackages } from './packages.ts';
import { asIgnorePattern, joinFields, onDisk } from './paths.ts';
import { isLinkedWorktree, readOnlyGit } from './repository.ts';
import type { Git } from './run-git.ts';
import { type Store, storeGit, storeScratch } from './store.ts';
import { copyIndex } from './temporary.ts';
import { type Blob, editIndex, MODE, modeOf, parseIndexEntry, presentObjects, writeBlob } from './trees.ts';

/** The user's working tree, as a tree in the store. */
export interface LiveTree {
  tree: string;
  /** Files of the tree that a sparse checkout keeps off the disk. */
  sparse: Map<string, Blob>;
  warnings: string[];
}

interface Listing {
  paths: Set<string>;
  /** Entries that git was told not to look for on disk. */
  skipped: Map<string, Blob>;
  warnings: string[];
}

const JUST_WRITTEN_MS = 1000;

export function liveIndexPath(store: Store): string {
  return join(store.dir, 'live.index');
}

/** A repository such as a home folder can hold Fanfold's own data, which must not snapshot itself. */
function ownDataExclusion(store: Store): string[] {
  const dir = realpathSync(store.dir);
  const candidates = basename(dirname(dir)) === 'projects' ? [dirname(dirname(dir)), dir] : [dir];
  const inside = candidates
    .map((folder) => relative(store.top, folder))
    .find((path) => path && path.split(sep)[0] !== '..' && !isAbsolute(path));
  return inside ? ['-x', asIgnorePattern(inside.replaceAll(sep, '/'))] : [];
}

/** Adds the tracked and the unignored files of the repository at `prefix`, and of those inside it. */
async function listRepository(store: Store, prefix: string, listing: Listing): Promise<void> {
  await using scratch = storeScratch(store);
  const git = await readOnlyGit(join(store.top, prefix), scratch.dir);
  const [tracked, untracked] = await Promise.all([
    git.fields(['ls-files', '-z', '--stage', '-t']),
    git.fields(['ls-files', '-z', '--others', '--exclude-standard', ...(prefix ? [] : ownDataExclusion(store))]),
  ]);

  const nested = new Set<string>();
  for (const { tag, path: name, mode, id } of tracked.map(parseIndexEntry)) {
    const path = prefix + name;
    if (mode === MODE.submodule) nested.add(path);
    else if (tag === 'S' && !prefix) listing.skipped.set(path, { mode, id });
    listing.paths.add(path);
  }
  const others = withoutPackages(
    store.top,
    untracked.map((path) => prefix + path),
    listing.paths,
  );
  for (const path of others) {
    if (!path.endsWith('/')) listing.paths.add(path);
    else if (!isLinkedWorktree(join(store.top, path))) nested.add(path.slice(0, -1));
  }

  const inspect = inspector(store.top);
  for (const path of nested) {
    if (!inspect(`${path}/.git`)) {
      listing.warnings.push(
        `The submodule ${path} is not checked out, so tasks do not see its files. Run \`git submodule update --init\` if they need them.`,
      );
      continue;
    }
    await listRepository(store, `${path}/`, listing).catch((error: unknown) => {
      listing.warnings.push(`Tasks do not see the repository inside ${path}: ${messageOf(error)}`);
    });
  }
}

/**
 * Git maps a file into memory, and dies if that is cut short meanwhile, as a dev server does to its output all the
 * time. So after a failure, the files that have just been written are read here, each in whatever state it is.
 */
async function addFiles(store: Store, git: Git, index: string, paths: string[], triesLeft = 5): Promise<void> {
  if (paths.length === 0) return;
  const since = Date.now() - JUST_WRITTEN_MS;
  try {
    await git.run(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], { input: joinFields(paths) });
  } catch (error) {
    const inspect = inspector(store.top);
    const busy = new Set(paths.filter((path) => (inspect(path)?.ctimeMs ?? since) >= since));
    if (busy.size === 0 || triesLeft === 0 || toProblem(error).code !== 'git') throw error;
    rmSync(`${index}.lock`, { force: true });
    const quiet = paths.filter((path) => !busy.has(path));
    await addFiles(store, git, index, quiet, triesLeft - 1);
    const blobs: [string, Blob | undefined][] = [];
    for (const path of busy) blobs.push([path, await readAsItIs(store, path)]);
    await editIndex(git, blobs);
  }
}

async function readAsItIs(store: Store, path: string): Promise<Blob | undefined> {
  const file = onDisk(store.top, path);
  try {
    const stats = lstatSync(file);
    const content = stats.isSymbolicLink() ? readlinkSync(file, 'buffer') : readFileSync(file);
    return { mode: modeOf(stats), id: await writeBlob(store, content) };
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR')) return undefined;
    throw error;
  }
}

/**
 * Reads the bytes on disk. `alsoWanted` names files to take even if they are ignored.
 * The index is ours and lasts between calls: the user's hides some edits and holds normalised blobs.
 */
export async function readLiveTree(store: Store, alsoWanted: string[] = []): Promise<LiveTree> {
  // Working on a copy leaves no lock behind after a crash, and lets a preview run beside a snapshot.
  await using scratch = storeScratch(store);
  const index = join(scratch.dir, 'index');
  const hasIndex = existsSync(liveIndexPath(store));
  if (hasIndex) copyIndex(liveIndexPath(store), index);
  const git = storeGit(store).inFolder(store.top).withIndex(index);

  const listing: Listing = { paths: new Set(alsoWanted), skipped: new Map(), warnings: [] };
  const indexed = async (...args: string[]) => new Set(hasIndex ? await git.fields(args) : []);
  const [known, dirty] = await Promise.all([
    indexed('ls-files', '-z'),
    indexed('diff-files', '-z', '--name-only'),
    listRepository(store, '', listing),
  ]);

  // After a rename that changed only the case, the user's index may still have the old spelling.
  if (ignoresCase(store.top)) listing.paths = new Set([...listing.paths].map(caseResolver(store.top)));
  const inspect = inspector(store.top);
  const gone = [...known].filter((path) => !listing.paths.has(path));
  const changed: string[] = [];
  const sparse = new Map<string, Blob>();
  await forEachPaced(listing.paths, (path) => {
    if (known.has(path) && !dirty.has(path)) return;
    const stats = inspect(path);
    const skipped = listing.skipped.get(path);
    if (isFileOrLink(stats)) changed.push(path);
    else if (known.has(path)) gone.push(path);
    if (!stats && skipped) sparse.set(path, skipped);
  });

  // A partial clone may never have downloaded them.
  const sparseIds = [...sparse.values()].map(({ id }) => id);
  const present = new Set(await presentObjects(store, sparseIds));
  const available = [...sparse].filter(([, { id }]) => present.has(id));
  await editIndex(git, [...gone.map((path): [string, undefined] => [path, undefined]), ...available]);
  await addFiles(store, git, index, changed);
  const tree = await git.text(['write-tree']);
  if (existsSync(index)) renameSync(index, liveIndexPath(store));
  return { tree, sparse, warnings: listing.warnings };
}
