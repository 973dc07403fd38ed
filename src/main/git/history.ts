import { constants, linkSync, mkdirSync, realpathSync } from 'node:fs';
import { copyFile, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { hasCode } from '../../shared/problem.ts';
import { forEachPaced, namesIn, readIfAny } from './disk.ts';
import { commonDirOf } from './repository.ts';
import { Git } from './run-git.ts';
import { type Store, storeGit, storePath, storeScratch } from './store.ts';
import { presentObjects } from './trees.ts';

function linesOf(file: string): string[] {
  return (readIfAny(file) ?? '').split('\n').filter((line) => line && !line.startsWith('#'));
}

/** An object folder and, recursively, its alternates. */
function withAlternates(objects: string): Set<string> {
  const folders = new Set([objects]);
  for (const folder of folders) {
    for (const alternate of linesOf(join(folder, 'info', 'alternates'))) folders.add(resolve(folder, alternate));
  }
  return folders;
}

/** Links what the store lacks, or copies it from another disk. False if the source was repacked meanwhile. */
async function importObjects(store: Store, source: string): Promise<boolean> {
  const toCopy: [string, string][] = [];
  let isUnchanged = true;
  const take = (folder: string, names: string[]) => {
    const target = storePath(store, 'objects', folder);
    mkdirSync(target, { recursive: true });
    const held = new Set(namesIn(target));
    for (const name of names.filter((each) => !held.has(each))) {
      try {
        linkSync(join(source, folder, name), join(target, name));
      } catch (error) {
        if (hasCode(error, 'ENOENT')) isUnchanged = false;
        else if (!hasCode(error, 'EEXIST')) toCopy.push([join(source, folder, name), join(target, name)]);
      }
    }
  };
  const matching = (folder: string, pattern: RegExp) => namesIn(join(source, folder)).filter((n) => pattern.test(n));

  // Loose objects first: a repack writes its pack before it deletes them.
  await forEachPaced(matching('', /^[0-9a-f]{2}$/), (folder) => take(folder, matching(folder, /^[0-9a-f]+$/)));
  // A pack goes before its index, which is what makes git look for it.
  const indexes = matching('pack', /^[^.].*\.idx$/);
  const packs = new Set(matching('pack', /\.pack$/));
  const pairs = indexes.map((index) => [index.replace(/idx$/, 'pack'), index]);
  take('pack', pairs.filter(([pack = '']) => packs.has(pack)).flat());
  if (toCopy.length === 0) return isUnchanged;

  await using scratch = storeScratch(store);
  const draft = join(scratch.dir, 'object');
  for (const [from, to] of toCopy) {
    try {
      await copyFile(from, draft, constants.COPYFILE_FICLONE);
      await rename(draft, to);
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return false;
      throw error;
    }
  }
  return isUnchanged;
}

/**
 * Copies the source's list of shallow commits. Earlier runs may need an entry that the source has since dropped, so
 * one stays until the store has its parents.
 */
async function importShallowBoundary(store: Store, commonDir: string): Promise<void> {
  const file = storePath(store, 'shallow');
  const shallow = new Set(linesOf(join(commonDir, 'shallow')));
  for (const id of linesOf(file).filter((each) => !shallow.has(each))) {
    const commit = await storeGit(store).text(['cat-file', 'commit', id], { allow: [128] });
    const parents = commit.split('\n\n', 1)[0]?.match(/(?<=^parent )\w+$/gm) ?? [];
    if ((await presentObjects(store, parents)).length < parents.length) shallow.add(id);
  }
  if (shallow.size === 0) await rm(file, { force: true });
  else await writeFileAtomic(file, `${[...shallow].join('\n')}\n`);
}

/**
 * Hard-links or copies the source's objects into the store, so that nothing done to the source can break a run.
 * `complete` is false for a partial clone, whose history has holes that only its server can fill.
 */
export async function importHistory(store: Store): Promise<{ complete: boolean }> {
  const promised = '^(remote\\..*\\.promisor|extensions\\.partialclone)$';
  const [commonDir, promises] = await Promise.all([
    commonDirOf(store.top),
    Git.user(store.top).text(['config', '--get-regexp', promised], { allow: [1] }),
  ]);
  for (const folder of withAlternates(realpathSync(join(commonDir, 'objects')))) {
    for (let tries = 0; tries < 5; tries++) if (await importObjects(store, folder)) break;
  }
  await importShallowBoundary(store, commonDir);
  return { complete: promises.split('\n').every((line) => !line || line.endsWith(' false')) };
}
