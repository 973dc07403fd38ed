import { existsSync, realpathSync, renameSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { messageOf } from '../../shared/problem.ts';
import { forEachPaced, inspector, isFileOrLink } from './disk.ts';
import { asIgnorePattern, joinFields } from './paths.ts';
import { readOnlyGit } from './repository.ts';
import type { Git } from './run-git.ts';
import { type Store, storeGit, storeScratch } from './store.ts';
import { copyIndex } from './temporary.ts';
import { type Blob, editIndex, MODE } from './trees.ts';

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
  for (const record of tracked) {
    const tab = record.indexOf('\t');
    const [tag, mode = '', id = ''] = record.slice(0, tab).split(' ');
    const path = prefix + record.slice(tab + 1);
    if (mode === MODE.submodule) nested.add(path);
    else if (tag === 'S' && !prefix) listing.skipped.set(path, { mode, id });
    listing.paths.add(path);
  }
  for (const path of untracked) {
    if (path.endsWith('/')) nested.add(prefix + path.slice(0, -1));
    else listing.paths.add(prefix + path);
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

/** Drops the blobs that the store lacks, as after a partial clone. */
async function keepAvailable(git: Git, blobs: Map<string, Blob>): Promise<void> {
  if (blobs.size === 0) return;
  const input = [...blobs.values()].map(({ id }) => `${id}\n`).join('');
  const missing = new Set((await git.text(['cat-file', '--batch-check'], { input })).match(/^\w+(?= missing$)/gm));
  for (const [path, { id }] of blobs) if (missing.has(id)) blobs.delete(path);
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

  const available = new Map(sparse);
  await keepAvailable(git, available);
  await editIndex(git, [...gone.map((path): [string, undefined] => [path, undefined]), ...available]);
  if (changed.length > 0) {
    await git.run(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], { input: joinFields(changed) });
  }
  const tree = await git.text(['write-tree']);
  if (existsSync(index)) renameSync(index, liveIndexPath(store));
  return { tree, sparse, warnings: listing.warnings };
}
