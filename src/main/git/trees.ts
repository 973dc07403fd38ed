import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { globPathspecs, joinFields } from './paths.ts';
import type { Git } from './run-git.ts';
import { type Store, storeGit, storeScratch } from './store.ts';

export interface Blob {
  mode: string;
  id: string;
}

export const MODE = {
  none: '000000',
  file: '100644',
  program: '100755',
  link: '120000',
  submodule: '160000',
  folder: '040000',
};

export function modeOf(stats: Stats): string {
  return stats.isSymbolicLink() ? MODE.link : stats.mode & 0o100 ? MODE.program : MODE.file;
}

export function isSameBlob(a: Blob | undefined, b: Blob | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** A path that differs between two trees. A side is absent where there is no file. */
export interface Difference {
  path: string;
  from?: Blob;
  to?: Blob;
}

/** One record of `--raw -z` output. */
export interface RawChange extends Difference {
  oldPath?: string;
}

/** Reads the raw records of `fields` from `start` on, and says where they end. */
export function parseRaw(fields: string[], start = 0): { changes: RawChange[]; end: number } {
  const changes: RawChange[] = [];
  let at = start;
  for (let header = fields[at]; header?.startsWith(':'); header = fields[at]) {
    const [oldMode = '', newMode = '', oldId = '', newId = '', status = ''] = header.slice(1).split(' ');
    const renamed = status.startsWith('R');
    changes.push({
      path: fields[at + (renamed ? 2 : 1)] ?? '',
      ...(renamed && { oldPath: fields[at + 1] }),
      ...(oldMode !== MODE.none && { from: { mode: oldMode, id: oldId } }),
      ...(newMode !== MODE.none && { to: { mode: newMode, id: newId } }),
    });
    at += renamed ? 3 : 2;
  }
  return { changes, end: at };
}

/** With `globs`, only among the paths that match one. */
export async function diffTrees(
  store: Store,
  from: string,
  to: string,
  globs?: readonly string[],
): Promise<Difference[]> {
  if (from === to || globs?.length === 0) return [];
  const args = ['diff-tree', '-r', '-z', '--no-renames', from, to, '--', ...(globs ?? []).flatMap(globPathspecs)];
  return parseRaw(await storeGit(store).fields(args)).changes;
}

/** As a patch shows them: a rename is one change. */
export async function diffWithRenames(store: Store, from: string, to: string): Promise<RawChange[]> {
  return from === to ? [] : parseRaw(await storeGit(store).fields(['diff-tree', '-r', '-z', '-M', from, to])).changes;
}

/** The tree `to`, but with the paths that match `globs` as they are in `from`. */
export async function withPathsOf(store: Store, from: string, to: string, globs: readonly string[]): Promise<string> {
  const changes = await diffTrees(store, from, to, globs);
  return changes.length === 0
    ? to
    : editTree(
        store,
        to,
        changes.map((change) => [change.path, change.from]),
      );
}

export async function changedPaths(
  store: Store,
  from: string,
  to: string,
  globs?: readonly string[],
): Promise<string[]> {
  return (await diffTrees(store, from, to, globs)).map(({ path }) => path);
}

/** One record of `ls-tree -z`. */
export function parseEntry(record: string): [path: string, entry: Blob] {
  const tab = record.indexOf('\t');
  const [mode = '', , id = ''] = record.slice(0, tab).split(' ');
  return [record.slice(tab + 1), { mode, id }];
}

/** Every file, link and submodule of a tree. */
export async function listTree(store: Store, tree: string): Promise<Map<string, Blob>> {
  const records = await storeGit(store).fields(['ls-tree', '-r', '-z', tree]);
  return new Map(records.map(parseEntry));
}

/** One record of `ls-files -z --stage` with `-t` or `-v`. */
export function parseIndexEntry(record: string): Blob & { tag: string; path: string } {
  const tab = record.indexOf('\t');
  const [tag = '', mode = '', id = ''] = record.slice(0, tab).split(' ');
  return { tag, mode, id, path: record.slice(tab + 1) };
}

/** The files in the index of `git`, less those that it was told not to look at. */
export async function readIndex(git: Git): Promise<Map<string, Blob>> {
  const entries = (await git.fields(['ls-files', '-z', '--stage', '-v'])).map(parseIndexEntry);
  return new Map(entries.filter(({ tag }) => tag === 'H').map(({ path, mode, id }) => [path, { mode, id }]));
}

/** Puts blobs at paths in the index of `git`, and removes the paths that have none. */
export async function editIndex(git: Git, edits: Iterable<[string, Blob | undefined]>): Promise<void> {
  const removed: string[] = [];
  const added: string[] = [];
  for (const [path, blob] of edits) {
    if (blob) added.push(`${blob.mode} ${blob.id}\t${path}`);
    else removed.push(path);
  }
  if (removed.length > 0) {
    await git.run(['update-index', '-z', '--force-remove', '--stdin'], { input: joinFields(removed) });
  }
  if (added.length > 0) await git.run(['update-index', '-z', '--index-info'], { input: joinFields(added) });
}

/** `tree`, or an empty one, with those edits. */
export async function editTree(
  store: Store,
  tree: string | undefined,
  edits: Iterable<[string, Blob | undefined]>,
): Promise<string> {
  await using scratch = storeScratch(store);
  const git = storeGit(store).inFolder(scratch.dir).withIndex(join(scratch.dir, 'index'));
  if (tree) await git.run(['read-tree', tree]);
  await editIndex(git, edits);
  return await git.text(['write-tree']);
}

export function commitTree(
  store: Store,
  tree: string,
  parents: string[],
  message: string,
  env?: Record<string, string>,
): Promise<string> {
  const args = ['commit-tree', `${tree}^{tree}`, ...parents.flatMap((parent) => ['-p', parent])];
  return storeGit(store).text(args, { input: `${message}\n`, env });
}

/** Those of `ids` that the store has, in the same order. */
export async function presentObjects(store: Store, ids: readonly string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const input = ids.map((id) => `${id}\n`).join('');
  return (await storeGit(store).text(['cat-file', '--batch-check=%(objectname)'], { input })).match(/^\w+$/gm) ?? [];
}

export function readBlob(store: Store, id: string): Promise<Buffer> {
  return storeGit(store).bytes(['cat-file', 'blob', id]);
}

export function writeBlob(store: Store, content: Buffer): Promise<string> {
  return storeGit(store).text(['hash-object', '-w', '--stdin'], { input: content });
}

/** Writes blobs out as files under `dir`, over any that are there. */
export async function writeOut(store: Store, dir: string, files: Iterable<[string, Blob]>): Promise<void> {
  await using scratch = storeScratch(store);
  const git = storeGit(store).inFolder(dir).withIndex(join(scratch.dir, 'index'));
  await editIndex(git, files);
  await git.run(['checkout-index', '--all', '--force']);
}
