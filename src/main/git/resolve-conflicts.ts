// Resolves the conflicts between tasks that need no judgement: `merge=union`, manifests and lock files.

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isRegular } from './line-diff.ts';
import type { Sides } from './manifests.ts';
import { changedSide, isManifest, mapSides, mergeManifest } from './manifests.ts';
import type { MergedPair, MergedTree } from './merge.ts';
import { decode, encode, joinFields } from './paths.ts';
import { Git } from './run-git.ts';
import type { Store } from './store.ts';
import { storeGit, storePath, storeScratch } from './store.ts';
import type { Blob } from './trees.ts';
import { editTree, readBlob, writeBlob } from './trees.ts';

/** A file that both sides changed. A side that has no such file is absent. */
export type Conflicted = Partial<Sides<Blob>>;

/** Has the package manager bring the lock file at `path` up to date with the rest of `tree`. Undefined if it cannot. */
export type Relock = (tree: string, path: string) => Promise<Blob | undefined>;

const LOCK_FILE = /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(yarn|uv|Cargo)\.lock|go\.sum)$/;

/** Those of `paths` that have `merge=union`, by the attributes in `tree` and the user's own. */
async function unionPaths(store: Store, tree: string, paths: string[]): Promise<Set<string>> {
  await using scratch = storeScratch(store);
  const index = join(scratch.dir, 'index');
  await storeGit(store).withIndex(index).run(['read-tree', tree]);
  // The store's own git is blind to attributes.
  const fields = await Git.user(store.top)
    .withIndex(index)
    .fields(['check-attr', '--cached', '-z', '--stdin', 'merge'], {
      input: joinFields(paths),
      env: { GIT_OBJECT_DIRECTORY: storePath(store, 'objects') },
      config: { 'core.sparseCheckout': 'false' },
    });
  return new Set(fields.filter((_, at) => at % 3 === 0 && fields[at + 2] === 'union'));
}

/** Undefined for a binary file. */
async function mergeFile(
  store: Store,
  sides: Sides<Buffer>,
  favouring: '--union' | '--ours',
): Promise<Buffer | undefined> {
  await using scratch = storeScratch(store);
  for (const [name, content] of Object.entries(sides)) await writeFile(join(scratch.dir, name), content);
  const args = ['merge-file', '-p', favouring, 'ours', 'base', 'theirs'];
  const { status, output } = await storeGit(store).run(args, { cwd: scratch.dir, allow: [255] });
  return status === 0 ? output : undefined;
}

export async function resolveConflicts(store: Store, merged: MergedPair, relock: Relock): Promise<MergedTree> {
  if (merged.conflicts.length === 0) return merged;
  const unions = await unionPaths(store, merged.tree, merged.conflicts);
  const [resolved, locks] = [new Map<string, Blob>(), new Map<string, Blob>()];
  for (const [path, { base, ours, theirs }] of merged.sides) {
    const isLock = LOCK_FILE.test(path);
    if (!isRegular(ours) || !isRegular(theirs) || !(isLock || isManifest(path) || unions.has(path))) continue;
    const sides = {
      base: base ? await readBlob(store, base.id) : Buffer.alloc(0),
      ours: await readBlob(store, ours.id),
      theirs: await readBlob(store, theirs.id),
    };
    const text = mergeManifest(path, mapSides(sides, decode));
    // A lock file keeps all that merges cleanly, so that a version which one task updated stays updated.
    const isUnion = unions.has(path) || path.endsWith('go.sum');
    const content =
      text !== undefined
        ? encode(text)
        : (isUnion || isLock) && (await mergeFile(store, sides, isUnion ? '--union' : '--ours'));
    if (!content) continue;
    const blob = {
      mode: changedSide({ base: base?.mode, ours: ours.mode, theirs: theirs.mode }, () => ours.mode) ?? ours.mode,
      id: await writeBlob(store, content),
    };
    (isLock && !unions.has(path) ? locks : resolved).set(path, blob);
  }
  const isOpen = (path: string): boolean => !resolved.has(path);
  // A package manager cannot read a manifest that has markers.
  for (const [path, draft] of merged.conflicts.filter(isOpen).some(isManifest) ? [] : locks) {
    const blob = await relock(await editTree(store, merged.tree, [...resolved, [path, draft]]), path);
    if (blob) resolved.set(path, blob);
  }
  if (resolved.size === 0) return merged;
  return { tree: await editTree(store, merged.tree, resolved), conflicts: merged.conflicts.filter(isOpen) };
}
